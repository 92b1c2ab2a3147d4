"""The sentences under a table: what a reader must know to read its numbers."""

from collections.abc import Iterator, Sequence

from toolbox.errors import counted
from toolbox.results.collection import DAGGER, Collection
from toolbox.results.writing import PathLike
from toolbox.views.tables.groups import LARGE, SMALL
from toolbox.views.tables.model import Section
from toolbox.views.tables.parts import Part
from toolbox.views.tables.rows import Competitor


def notes(
    runs: Collection,
    rows: Sequence[Competitor],
    sections: Sequence[tuple[Part, Section]],
    by: PathLike | None,
) -> Iterator[str]:
    if any(run.reported for run in runs.runs.values()):
        yield f"{DAGGER} Numbers as reported{', which cannot be broken down' if by else ''}."
    if by:
        yield "Each group has its number of images in brackets."
    if by == "size":
        yield f"Small objects cover under {SMALL:.0%} of the image, large ones over {LARGE:.0%}."
    if seeds := [_seeds(row) for row in rows if runs.names[row.methods[0]].family]:
        yield f"Mean ± sample standard deviation: {'; '.join(seeds)}."
    columns = [column for _, section in sections for column in section.columns]
    shown = {column.score: column.title for column in columns}
    for score, title in shown.items():
        if old := [row.name for row in rows if any(score in run.outdated for run in row.runs)]:
            yield f"The {title} of {', '.join(old)} has an earlier definition; evaluate again."
    if percent := dict.fromkeys(column.title for column in columns if column.percent):
        yield f"In percent: {', '.join(percent)}."
    videos: dict[str, dict[str, None]] = {}
    for part, section in sections:
        if any(run.scores.noted.sequences for run in runs.on(part.dataset).values()):
            videos.setdefault(_video_means(section), {})[part.dataset] = None
    for means, datasets in videos.items():
        yield f"Means on {', '.join(datasets)} are over {means}."


def _seeds(row: Competitor) -> str:
    """Such as "Ours over 3 runs (2 on CAMO)"."""
    runs = row.collection
    counts = {one: len(runs.on(one).keys() & row.methods) for one in runs.datasets}
    fewer = [f"{count} on {one}" for one, count in counts.items() if 0 < count < len(row.methods)]
    exceptions = f" ({', '.join(fewer)})" if fewer else ""
    return f"{row.name} over {counted(len(row.methods), 'run')}{exceptions}"


def _video_means(section: Section) -> str:
    if all(column.over_sequences for column in section.columns):
        return "sequences"
    if any(column.qualifier for column in section.columns):
        return "frames, or over sequences where marked seq"
    return "frames"
