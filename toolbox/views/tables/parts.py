"""The parts of a table, side by side: whole data sets, or with `--by` groups of their images."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from toolbox.errors import InputError
from toolbox.jobs import resources, workers
from toolbox.notes import Note
from toolbox.results.collection import Collection, Key
from toolbox.results.runs import Run
from toolbox.results.writing import PathLike
from toolbox.views.tables.choosing import has_score
from toolbox.views.tables.groups import find_groups

Result = TypeVar("Result")

#: Starting a worker costs about as much as the formulas on this many images.
IMAGES_PER_WORKER = 5_000


@dataclass(frozen=True)
class Part:
    title: str
    dataset: str
    #: By method, the value of each score.
    values: Mapping[str, Mapping[str, float]]


def whole(runs: Collection, metrics: Sequence[str]) -> list[Part]:
    """A part for each data set. Scores that a run lacks come from its saved statistics."""

    def completed(run: Run, _: str) -> dict[str, float]:
        # The collection's own run would keep its statistics in memory.
        passing = replace(run, details=run.statistics().for_one_pass())
        return passing.with_scores(metrics).scores.as_dict()

    lacking = {
        key: run
        for key, run in runs.runs.items()
        if any(name not in run.scores and has_score(run, name) for name in metrics)
    }
    more = _of_each(lacking, completed)
    return [
        Part(
            dataset,
            dataset,
            {m: more.get((m, dataset), run.scores) for m, run in runs.on(dataset).items()},
        )
        for dataset in runs.datasets
    ]


def broken_down(runs: Collection, by: PathLike, metrics: Sequence[str]) -> list[Part]:
    """A part for each group that has images, from the runs' saved statistics."""
    scored = {key: run for key, run in runs.runs.items() if not run.reported}
    if not scored:
        raise InputError("reported numbers cannot be broken down; --by needs what `eval` saved")
    shown_as = {runs.saved_name(dataset): dataset for dataset in runs.datasets}
    images = {
        saved: _images(runs, shown_as[saved]) if saved in shown_as else {}
        for saved in runs.all_datasets
    }
    names: dict[str, dict[str, list[str]]] = {dataset: {} for dataset in runs.datasets}
    for group, members in find_groups(by, images).items():
        for saved, name in members:
            names[shown_as[saved]].setdefault(group, []).append(name)

    def split(run: Run, dataset: str) -> dict[str, dict[str, float]]:
        return {group: one.as_dict() for group, one in run.split(names[dataset], metrics).items()}

    values = _of_each({key: run for key, run in scored.items() if names[key[1]]}, split)
    return [
        Part(
            f"{dataset} {group} ({len(members)})".lstrip(),
            dataset,
            {m: own[group] for (m, d), own in values.items() if d == dataset and group in own},
        )
        for dataset, groups in names.items()
        for group, members in groups.items()
    ]


def _of_each(runs: Mapping[Key, Run], function: Callable[[Run, str], Result]) -> dict[Key, Result]:
    """The function of each run and its data set's name, on several cores if that is faster."""
    worthwhile = sum(run.images or 0 for run in runs.values()) // IMAGES_PER_WORKER
    count = min(resources.worker_count(None), worthwhile)
    with workers.run(lambda key: (key, function(runs[key], key[1])), list(runs), count) as done:
        return dict(done)


def _images(runs: Collection, dataset: str) -> dict[str, tuple[int, int, int]]:
    """The images of a data set, with their sizes. Like runs have the same, so one is asked."""
    scored = {method: run for method, run in runs.on(dataset).items() if not run.reported}
    sizes: dict[str, tuple[int, int, int]] = {}
    for run in {runs.contests[method, dataset]: run for method, run in scored.items()}.values():
        skipped = set(run.scores.noted[Note.SKIPPED_EMPTY_MASKS])
        sizes |= {name: size for name, size in run.image_sizes().items() if name not in skipped}
    return sizes
