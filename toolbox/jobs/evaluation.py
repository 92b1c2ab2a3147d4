"""Score whole folders: what `eval` does."""

import dataclasses
import hashlib
import logging
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Unpack

from toolbox.errors import InputError, listing
from toolbox.inputs.layout import Location
from toolbox.inputs.pairing import Plan, pair_up
from toolbox.jobs import headers, resources
from toolbox.jobs import workers as pool
from toolbox.jobs.distributed import Ranks
from toolbox.jobs.scoring import Scorer, TaskResult, make_tasks
from toolbox.measures import registry
from toolbox.notes import Note
from toolbox.pixels.backends import Backend, choose_backend
from toolbox.protocols import Protocol, Settings, resolve
from toolbox.results.native import Results, Run
from toolbox.results.scores import Scores
from toolbox.results.tally import Recipe, Tally, summarise
from toolbox.results.writing import PathLike

log = logging.getLogger("toolbox")

#: What a GPU would save a worker per pixel, and what importing torch and starting CUDA cost.
KERNEL_SECONDS_PER_PIXEL, GPU_START_SECONDS = 1e-8, 6.0
#: A worker's peak, per pixel of its task. The scores on pixels reach it.
TASK_BYTES_PER_PIXEL = 24


@dataclass(frozen=True)
class Execution:
    """How to run. None of it changes a result."""

    backend: str = "auto"
    device: str = "auto"
    workers: int | None = None
    ranks: Ranks = dataclasses.field(default_factory=Ranks)
    #: Called with the pairs done and their total.
    progress: Callable[[int, int], None] | None = None

    def choose_backend(self, gpu_pays: bool = False) -> Backend:
        return choose_backend(
            self.backend, self.device, gpu_pays=gpu_pays, local_rank=self.ranks.local
        )


def evaluate(
    *,
    pred: PathLike,
    gt: PathLike,
    protocol: str | Protocol = "codtoolbox",
    metrics: str | Iterable[str] | None = None,
    methods: Sequence[str] | None = None,
    datasets: Sequence[str] | None = None,
    images: PathLike | Iterable[str] | None = None,
    allow_missing: bool = False,
    layout: str | None = None,
    mask_folder: str | None = None,
    video: bool = False,
    backend: str = "auto",
    device: str = "auto",
    workers: int | None = None,
    distributed: bool = False,
    progress: Callable[[int, int], None] | None = None,
    **settings: Unpack[Settings],
) -> Results:
    """Score two folders of images, or two trees of them. The options are those of `eval`.

    With `distributed`, every rank of the process group must make this call. They share out the
    images, and all return the whole result.
    """
    recipe = Recipe(resolve(protocol, **settings), registry.select(metrics))
    location = Location(os.fspath(gt), os.fspath(pred), layout, mask_folder, video)
    ranks = Ranks.current() if distributed else Ranks()
    plan = agreed_plan(
        ranks,
        lambda: pair_up(
            location,
            recipe.protocol,
            methods=methods,
            datasets=datasets,
            images=images,
            allow_missing=allow_missing,
        ),
    )
    return score_plan(plan, recipe, Execution(backend, device, workers, ranks, progress))


def agreed_plan(ranks: Ranks, make: Callable[[], Plan]) -> Plan:
    """Ranks share out images by their number, so all must have found the same ones."""
    if ranks.count == 1:
        return make()
    plans = []

    def fingerprint() -> bytes:
        plans.append(make())
        return hashlib.sha256(ascii((plans[0].names, plans[0].runs)).encode()).digest()

    if len(set(ranks.gather(fingerprint))) > 1:
        raise InputError("the machines see different files; give each the same masks and maps")
    return plans[0]


def score_plan(plan: Plan, recipe: Recipe, execution: Execution) -> Results:
    (results,) = score_variants(plan, [recipe], execution)
    scored = {(run.method, run.dataset) for run in results.runs}
    if unscored := [f"{run[0]} on {run[1]}" for run in plan.runs if run not in scored]:
        raise InputError(
            listing("every mask is empty, so --skip-empty leaves nothing of:", unscored)
        )
    return results


def score_variants(plan: Plan, recipes: Sequence[Recipe], execution: Execution) -> list[Results]:
    """One result per recipe, from one decoding of each image."""
    recipes = [
        dataclasses.replace(one, protocol=dataclasses.replace(one.protocol, subset=plan.subset))
        for one in recipes
    ]
    ranks = execution.ranks
    items: list[headers.Item] = []

    def look() -> dict[str, int]:
        execution.choose_backend()
        items.extend(headers.read_headers(plan, ranks, resources.worker_count(execution.workers)))
        largest = max((item.pixels for item in items), default=0) * TASK_BYTES_PER_PIXEL
        return headers.mask_peaks(plan, items, resources.worker_count(execution.workers, largest))

    with headers.reading_many():
        peaks = ranks.gather(look)
        whites = {name: 1 if max(one[name] for one in peaks) == 1 else 255 for name in peaks[0]}
        total, *others = ranks.gather(lambda: _score_items(plan, items, recipes, whites, execution))
    for other in others:
        _absorb(total, other)
    headers.refuse_unreadable(total.faults)

    source = dataclasses.asdict(plan.location.absolute())
    results = []
    for position, recipe in enumerate(recipes):
        runs = []
        for method, dataset in plan.runs:
            parts = {
                group.sequence: total.tallies.pop((position, method, number))
                for number, group in enumerate(plan.groups)
                if group.dataset == dataset and (position, method, number) in total.tallies
            }
            if any(map(len, parts.values())):
                scores = _summarise(parts, recipe, plan, plan.runs[method, dataset])
                if whites[dataset] == 1:
                    scores.noted = dataclasses.replace(scores.noted, zero_one_masks=True)
                runs.append(Run(method, dataset, scores))
        results.append(Results(recipe.protocol, runs, source))
    for run in results[0].runs:
        _check_mask_scale(run, results[0].protocol)
    return results


def _score_items(
    plan: Plan,
    items: list[headers.Item],
    recipes: Sequence[Recipe],
    whites: dict[str, int],
    execution: Execution,
) -> TaskResult:
    tasks = make_tasks(plan, items, resources.worker_count(execution.workers))
    largest = tasks[0].pixels * TASK_BYTES_PER_PIXEL if tasks else 0
    workers = max(1, min(resources.worker_count(execution.workers, largest), len(tasks)))
    saved = sum(task.pixels for task in tasks) * len(recipes) * KERNEL_SECONDS_PER_PIXEL / workers
    backend = execution.choose_backend(gpu_pays=saved > GPU_START_SECONDS)
    log.info(f"backend: {backend}, workers: {workers}")

    total, pairs = TaskResult(0), sum(task.pairs for task in tasks)
    queue = (dataclasses.replace(task, check_only=bool(total.faults)) for task in tasks)
    scorer = Scorer(plan, recipes, backend, whites)
    # torch cannot be forked. In threads, decoding overlaps with the device's work.
    with pool.run(scorer, queue, workers, fork=backend.name == "numpy") as outcomes:
        for outcome in outcomes:
            _absorb(total, outcome)
            if execution.progress:
                execution.progress(total.pairs, pairs)
    return total


def _absorb(total: TaskResult, part: TaskResult) -> None:
    total.pairs += part.pairs
    total.faults += part.faults
    for key, tally in part.tallies.items():
        if total.tallies.setdefault(key, tally) is not tally:
            total.tallies[key].merge(tally)


def _summarise(
    parts: dict[str, Tally], recipe: Recipe, plan: Plan, noted: dict[Note, list[str]]
) -> Scores:
    """A data set's scores, from the tallies of its sequences."""
    scores, _ = summarise(parts, plan.names.__getitem__)
    scores.noted = scores.noted.with_images(noted)
    return scores


def _check_mask_scale(run: Run, protocol: Protocol) -> None:
    """Refuse masks that are on another scale than the one they were read on."""
    empty, faint, grey = (
        run.scores.noted[kind] for kind in (Note.EMPTY_MASKS, Note.FAINT_MASKS, Note.GREY_MASKS)
    )
    with_object = (run.images or 0) - len(empty)
    if protocol.mask_threshold > 0 and len(faint) > max(1, with_object / 10):
        raise InputError(
            listing(
                f"{run.dataset} mixes masks of 0/1 with masks of 0/255. Save them alike, or pass "
                "--mask-threshold 0 to take every level above 0 as foreground. These are 0/1:",
                faint,
            )
        )
    if grey and not with_object:
        raise InputError(
            f"no mask of {run.dataset} has a level above {protocol.mask_threshold}, though some "
            f"are not black ({grey[0]}). If they hold labels or dark colours, pass "
            "--mask-threshold 0"
        )
