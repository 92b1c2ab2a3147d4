"""From collected runs to the model of a table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from toolbox.errors import InputError
from toolbox.results.collection import Collection
from toolbox.results.writing import PathLike
from toolbox.views.tables import choosing
from toolbox.views.tables.about import About, Description, read_about
from toolbox.views.tables.cells import ranked
from toolbox.views.tables.model import PLACE_COLOURS, Block, Cell, Row, Section, Table
from toolbox.views.tables.notes import notes
from toolbox.views.tables.parts import Part, broken_down, whole
from toolbox.views.tables.rows import Competitor, competitors


@dataclass(frozen=True)
class Options:
    """What a table shows. `toolbox.table` explains each field."""

    metrics: str | Iterable[str] | None = None
    preset: str | None = None
    digits: int | None = None
    about: PathLike | None = None
    top: int = 2
    sort: str | None = None
    video_means: str | None = None
    by: PathLike | None = None

    def __post_init__(self) -> None:
        if self.top not in range(len(PLACE_COLOURS) + 1):
            raise InputError(f"--top marks 0 to {len(PLACE_COLOURS)} places, not {self.top}")
        if self.video_means not in (None, *choosing.VIDEO_MEANS):
            raise InputError(
                f"a video's means are over frames or sequences, not {self.video_means}"
            )

    @property
    def averaged_over(self) -> str | None:
        """What a video set's means are over. None shows each score as it is named."""
        usual = "sequences" if self.preset in choosing.OVER_SEQUENCES else None
        return self.video_means or usual


def build(runs: Collection, options: Options) -> Table:
    """The table of those runs. Scores that they lack are computed from their saved statistics."""
    about = read_about(options.about) if options.about else About()
    sections = _sections(runs, options)
    rows = competitors(runs)
    described = {
        row: about.describe([row.name, runs.names[row.methods[0]].original]) for row in rows
    }
    in_file_order = sorted(rows, key=lambda row: described[row].position)
    rows = _sorted(rows if runs.ordered else in_file_order, runs, options)
    blocks = []
    for title in dict.fromkeys(described[row].group for row in in_file_order):
        members = [row for row in rows if described[row].group == title]
        cells = _cells(members, sections, options.top)
        blocks.append(Block(title, [_row(row, described[row], cells[row]) for row in members]))
    return Table(
        about=about.titles,
        sections=[section for _, section in sections],
        blocks=blocks,
        notes=list(notes(runs, rows, sections, options.by)),
        signatures=runs.signatures,
        top=options.top,
    )


def _sections(runs: Collection, options: Options) -> list[tuple[Part, Section]]:
    chosen = choosing.choose_columns(runs, options.metrics, options.preset, options.digits)
    # Within one sequence, the two kinds of mean are the same.
    means = "frames" if options.by == "sequence" else options.averaged_over
    columns = {one: choosing.for_dataset(chosen, runs, one, means) for one in runs.datasets}
    names = list(dict.fromkeys(column.score for own in columns.values() for column in own))
    parts = broken_down(runs, options.by, names) if options.by else whole(runs, names)
    return [(part, Section(part.title, columns[part.dataset])) for part in parts]


def _sorted(rows: list[Competitor], runs: Collection, options: Options) -> list[Competitor]:
    if options.sort is None:
        return rows
    wanted = [choosing.column_for(choosing.checked(options.sort, runs))]
    columns = [
        (part, column)
        for part in whole(runs, [options.sort])
        for column in choosing.for_dataset(wanted, runs, part.dataset, options.averaged_over)
    ]
    rows = sorted(rows, key=lambda row: row.standing(columns))
    # In a breakdown, a reported row has only dashes.
    return sorted(rows, key=lambda row: row.runs[0].reported) if options.by else rows


def _cells(
    rows: Sequence[Competitor], sections: Sequence[tuple[Part, Section]], top: int
) -> dict[Competitor, list[Cell]]:
    """The cells of rows that are ranked together."""
    cells: dict[Competitor, list[Cell]] = {row: [] for row in rows}
    for part, section in sections:
        entries = [row.entry(part) for row in rows]
        for column in section.columns:
            for row, cell in zip(rows, ranked(entries, column, top), strict=True):
                cells[row].append(cell)
    return cells


def _row(row: Competitor, described: Description, cells: list[Cell]) -> Row:
    run = row.runs[0]
    return Row(
        method=row.methods[0],
        name=row.name,
        suffix=row.collection.suffix(row.methods),
        latex=described.latex,
        reported=run.reported,
        signature="as reported" if run.reported else run.scores.signature,
        about=described.texts,
        cells=cells,
    )
