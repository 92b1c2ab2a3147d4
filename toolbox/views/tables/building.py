"""From collected runs to the model of a table."""

import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from toolbox.errors import InputError
from toolbox.notes import Note
from toolbox.results.collection import Collection
from toolbox.results.native import Run
from toolbox.results.scores import Scores
from toolbox.results.writing import PathLike
from toolbox.views.tables import choosing
from toolbox.views.tables.about import About, Description, read_about
from toolbox.views.tables.cells import Entry, ranked
from toolbox.views.tables.model import (
    DAGGER,
    PLACE_COLOURS,
    Block,
    Cell,
    Row,
    Section,
    Table,
)

AS_REPORTED = "as reported"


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


@dataclass(frozen=True)
class _Part:
    """A section, with each method's scores on its images."""

    section: Section
    dataset: str
    scores: Mapping[str, Scores]


def build(runs: Collection, options: Options) -> Table:
    """The table of those runs."""
    about = read_about(options.about) if options.about else About()
    chosen = choosing.choose_columns(runs, options.metrics, options.preset, options.digits)
    parts = [
        _Part(
            Section(dataset, choosing.for_dataset(chosen, runs, dataset, options.averaged_over)),
            dataset,
            {method: run.scores for method, run in runs.on(dataset).items()},
        )
        for dataset in runs.datasets
    ]
    names = list(runs.methods)
    described = {
        name: about.describe([name, *(run.method for run in _runs_of(runs, name))])
        for name in names
    }
    in_file_order = sorted(names, key=lambda name: described[name].position)
    if options.sort:
        names.sort(key=lambda name: _standing(runs, name, options))
    blocks = []
    for title in dict.fromkeys(described[name].group for name in in_file_order):
        members = [name for name in names if described[name].group == title]
        cells = _cells(runs, members, parts, options.top)
        rows = [_row(runs, name, described[name], cells[name]) for name in members]
        blocks.append(Block(title, rows))
    signatures = [run.scores.signature for run in runs.runs.values() if not run.reported]
    return Table(
        about=about.titles,
        sections=[part.section for part in parts],
        blocks=blocks,
        notes=list(_notes(runs, parts)),
        signatures=list(dict.fromkeys(signatures)),
        top=options.top,
    )


def _runs_of(runs: Collection, name: str) -> list[Run]:
    return [run for (method, _), run in runs.runs.items() if method == name]


def _entry(runs: Collection, name: str, dataset: str, scores: Mapping[str, Scores]) -> Entry:
    if name not in scores:
        return Entry()
    run = runs.runs[name, dataset]
    signature = (
        run.scores.signature
        if len(runs.signatures) > 1 + any(r.reported for r in runs.runs.values())
        else None
    )
    return Entry(
        [scores[name]], (signature, tuple(run.scores.noted[Note.MISSING_MAPS])), run.reported
    )


def _cells(
    runs: Collection, names: Sequence[str], parts: Sequence[_Part], top: int
) -> dict[str, list[Cell]]:
    """The cells of rows that are ranked together."""
    cells: dict[str, list[Cell]] = {name: [] for name in names}
    for part in parts:
        entries = [_entry(runs, name, part.dataset, part.scores) for name in names]
        for column in part.section.columns:
            for name, cell in zip(names, ranked(entries, column, top), strict=True):
                cells[name].append(cell)
    return cells


def _standing(runs: Collection, name: str, options: Options) -> tuple[int, float]:
    """Sorts by a score's mean over the data sets, the best first.

    A mean over fewer data sets, or fewer images, is not comparable, so such a row comes later.
    """
    assert options.sort
    wanted = choosing.column_for(choosing.checked(options.sort, runs))
    values, complete = [], 0
    for dataset in runs.datasets:
        (column,) = choosing.for_dataset([wanted], runs, dataset, options.averaged_over)
        scores = {method: run.scores for method, run in runs.on(dataset).items()}
        entry = _entry(runs, name, dataset, scores)
        if (value := entry.cell(column).value) is not None:
            values.append(value if column.lower_is_better else -value)
            complete += not any(one.noted[Note.MISSING_MAPS] for one in entry.scores)
    return -complete, statistics.fmean(values) if values else float("inf")


def _row(runs: Collection, name: str, described: Description, cells: list[Cell]) -> Row:
    own = _runs_of(runs, name)
    reported = any(run.reported for run in own)
    signatures = (AS_REPORTED if run.reported else run.scores.signature for run in own)
    return Row(
        method=name,
        suffix=DAGGER * reported + runs.label(name).removeprefix(name),
        latex=described.latex,
        reported=reported,
        signature=", ".join(dict.fromkeys(signatures)),
        about=described.texts,
        cells=cells,
    )


def _notes(runs: Collection, parts: Sequence[_Part]) -> Iterator[str]:
    if any(run.reported for run in runs.runs.values()):
        yield f"{DAGGER} Numbers as reported by the authors."
    columns = [column for part in parts for column in part.section.columns]
    if percent := dict.fromkeys(column.title for column in columns if column.percent):
        yield f"In percent: {', '.join(percent)}."
    videos: dict[str, dict[str, None]] = {}
    for part in parts:
        if any(run.scores.noted.sequences for run in runs.on(part.dataset).values()):
            videos.setdefault(_video_means(part.section), {})[part.dataset] = None
    for means, datasets in videos.items():
        yield f"Means on {', '.join(datasets)} are over {means}."


def _video_means(section: Section) -> str:
    if all(column.over_sequences for column in section.columns):
        return "sequences"
    if any(column.qualifier for column in section.columns):
        return "frames, or over sequences where marked seq"
    return "frames"
