"""The parts of a table, side by side: whole data sets, or with `--by` groups of their images."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from toolbox.errors import InputError
from toolbox.jobs import resources, workers
from toolbox.notes import Note
from toolbox.results.collection import Collection, Key
from toolbox.results.writing import PathLike
from toolbox.views.tables.groups import find_groups

#: Starting a worker costs about as much as the formulas on this many images.
IMAGES_PER_WORKER = 5_000


@dataclass(frozen=True)
class Part:
    title: str
    dataset: str
    #: By method, the value of each score.
    values: Mapping[str, Mapping[str, float]]


def whole(runs: Collection, dataset: str) -> Part:
    return Part(dataset, dataset, {method: run.scores for method, run in runs.on(dataset).items()})


def broken_down(runs: Collection, by: PathLike, metrics: Sequence[str]) -> list[Part]:
    """A part for each group that has images, from the runs' saved statistics."""
    scored = {key: run for key, run in runs.runs.items() if not run.reported}
    if not scored:
        raise InputError("reported numbers cannot be broken down; --by needs what `eval` saved")
    images = {dataset: _images(runs, dataset) for dataset in runs.datasets}
    names: dict[str, dict[str, list[str]]] = {dataset: {} for dataset in runs.datasets}
    for group, members in find_groups(by, images).items():
        for dataset, name in members:
            names[dataset].setdefault(group, []).append(name)

    def split(key: Key) -> tuple[Key, dict[str, dict[str, float]]]:
        groups = scored[key].split(names[key[1]], metrics)
        return key, {group: scores.as_dict() for group, scores in groups.items()}

    keys = [key for key in scored if names[key[1]]]
    worthwhile = sum(scored[key].images or 0 for key in keys) // IMAGES_PER_WORKER
    with workers.run(split, keys, min(resources.worker_count(None), worthwhile)) as done:
        values = dict(done)
    return [
        Part(
            f"{dataset} {group} ({len(members)})".lstrip(),
            dataset,
            {m: own[group] for (m, d), own in values.items() if d == dataset and group in own},
        )
        for dataset, groups in names.items()
        for group, members in groups.items()
    ]


def _images(runs: Collection, dataset: str) -> dict[str, tuple[int, int, int]]:
    """The images of a data set, with their sizes. Like runs have the same, so one is asked."""
    scored = {method: run for method, run in runs.on(dataset).items() if not run.reported}
    sizes: dict[str, tuple[int, int, int]] = {}
    for run in {runs.contests[method, dataset]: run for method, run in scored.items()}.values():
        skipped = set(run.scores.noted[Note.SKIPPED_EMPTY_MASKS])
        sizes |= {name: size for name, size in run.image_sizes().items() if name not in skipped}
    return sizes
