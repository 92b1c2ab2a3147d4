"""Score folders of label maps: what `seg` does."""

import dataclasses
import logging
import os
from collections.abc import Callable, Iterable, Sequence

from toolbox.errors import InputError, listing
from toolbox.inputs.decoding import read_labels
from toolbox.inputs.layout import Location
from toolbox.inputs.pairing import pair_up
from toolbox.inputs.plan import Plan
from toolbox.jobs import headers, resources, threads
from toolbox.jobs import workers as pool
from toolbox.jobs.evaluation import Execution
from toolbox.jobs.segmentation_meter import SegmentationMeter, StrayLabelError
from toolbox.notes import Notes
from toolbox.protocols import Protocol
from toolbox.results.segmentation import SegmentationScores
from toolbox.results.writing import PathLike

log = logging.getLogger("toolbox")

PAIRS_PER_TASK = 8
#: A worker's peak, per pixel of a pair.
PAIR_BYTES_PER_PIXEL = 12


def evaluate_segmentation(
    *,
    pred: PathLike | Iterable[PathLike],
    gt: PathLike,
    num_classes: int,
    ignore: int | Iterable[int] | None = None,
    class_names: Sequence[str] | None = None,
    methods: Sequence[str] | None = None,
    datasets: Sequence[str] | None = None,
    images: PathLike | Iterable[str] | None = None,
    allow_missing: bool = False,
    layout: str | None = None,
    mask_folder: str | None = None,
    video: bool = False,
    name: str | None = None,
    backend: str = "auto",
    device: str = "auto",
    workers: int | None = None,
) -> SegmentationScores:
    """Score a folder of label maps against a folder of true ones, as `seg` does.

    Args:
        pred: The predicted label maps: a folder, a tree of folders, or a pattern.
        gt: The true label maps, likewise. Together they must give one method on one data set.
        num_classes: Labels run from 0 to one less than this.
        ignore: The true labels whose pixels are left out. By default that is 255.
        class_names: A name for each class, in the order of their labels.
        methods, datasets, images, allow_missing, layout, mask_folder, video, name: They choose
            the files, as in `evaluate`.
        backend, device, workers: How to run, as in `evaluate`. They change no result.
    """
    plan = pair_up(
        Location(gt, pred, layout, mask_folder, video, name),
        Protocol(),
        methods=methods,
        datasets=datasets,
        images=images,
        allow_missing=allow_missing,
    )
    return segment_plan(plan, num_classes, ignore, class_names, Execution(backend, device, workers))


def segment_plan(
    plan: Plan,
    num_classes: int,
    ignore: int | Iterable[int] | None,
    class_names: Sequence[str] | None,
    execution: Execution,
) -> SegmentationScores:
    if len(plan.runs) > 1:
        heading = "seg scores one method on one data set; choose with --methods and --datasets:"
        raise InputError(listing(heading, (f"{method} on {name}" for method, name in plan.runs)))
    backend = execution.choose_backend()
    ignore = tuple(ignore) if isinstance(ignore, Iterable) else ignore

    def new_meter() -> SegmentationMeter:
        return SegmentationMeter(
            num_classes,
            ignore=ignore,
            class_names=class_names,
            backend=backend.name,
            device=backend.device,
        )

    def score_share() -> tuple[SegmentationMeter, list[str]]:
        items = headers.read_headers(
            plan, execution.ranks, resources.worker_count(execution.workers)
        )
        largest = max((item.pixels for item in items), default=0) * PAIR_BYTES_PER_PIXEL
        tasks = headers.in_pieces(items, PAIRS_PER_TASK)
        workers = max(1, min(resources.worker_count(execution.workers, largest), len(tasks)))
        log.info(f"backend: {backend}, workers: {workers}")
        share, faults = new_meter(), []
        with pool.run(
            lambda task: _score_files(plan, task, new_meter),
            tasks,
            workers,
            fork=backend.name == "numpy",
        ) as outcomes:
            for done, (meter, more) in enumerate(outcomes, 1):
                share.merge(meter)
                faults += more
                if execution.progress:
                    execution.progress(min(done * PAIRS_PER_TASK, len(items)), len(items))
        return share, faults

    total = new_meter()
    with threads.one_per_worker():
        shares = execution.ranks.gather(score_share)
    headers.refuse_unreadable([fault for _, faults in shares for fault in faults])
    for share, _ in shares:
        total.merge(share)
    (planned,) = plan.runs.values()
    try:
        scores = total.compute(sync=False)
    except InputError as fault:
        raise InputError(f"{plan.location.gt}: {fault}") from None
    return dataclasses.replace(scores, noted=Notes(planned.notes), source=folders_of(plan))


def folders_of(plan: Plan) -> dict[str, str]:
    """Where the labels of a plan's one run are."""
    (((_, dataset), planned),) = plan.runs.items()
    pred = os.path.join(planned.folder, planned.selection)
    return {"gt": os.path.abspath(plan.mask_folders[dataset]), "pred": os.path.abspath(pred)}


def _score_files(
    plan: Plan, items: Sequence[headers.Item], new_meter: Callable[[], SegmentationMeter]
) -> tuple[SegmentationMeter, list[str]]:
    meter, faults = new_meter(), []
    for item in items:
        group = plan.groups[item.group]
        (prediction,) = group.map_paths(item.index).values()
        paths = {"prediction": prediction, "truth": group.mask_path(item.index)}
        images = []
        for path in paths.values():
            try:
                images.append(read_labels(path))
            except InputError as fault:
                faults.append(str(fault))
        if len(images) == len(paths):
            try:
                # Merging checks at once, while it is still known which files are at fault.
                one = new_meter()
                one.update(*images)
                meter.merge(one)
            except StrayLabelError as error:
                faults += [f"{paths[side]}: {fault}" for side, fault in error.faults.items()]
            except InputError as fault:
                faults.append(f"{prediction}: {fault}")
    return meter, faults
