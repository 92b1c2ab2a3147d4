"""Score whole folders: what `eval` does."""

import dataclasses
import hashlib
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Unpack

from toolbox.errors import InputError, listing
from toolbox.inputs.layout import Location
from toolbox.inputs.pairing import pair_up
from toolbox.inputs.photos import with_photos
from toolbox.inputs.plan import Plan
from toolbox.jobs import headers, resources
from toolbox.jobs import workers as pool
from toolbox.jobs.distributed import Ranks
from toolbox.jobs.scoring import Scorer, TaskResult, make_tasks
from toolbox.jobs.whites import Whites, guess_whites
from toolbox.measures import registry
from toolbox.notes import Note, Notes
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
    pred: PathLike | Iterable[PathLike],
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
    name: str | Sequence[str] | None = None,
    photos: PathLike | None = None,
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
    recipe = Recipe(
        resolve(protocol, **settings),
        registry.select(metrics, photos=photos is not None),
        mask_threshold_given=settings.get("mask_threshold") is not None,
    )
    location = Location(gt, pred, layout, mask_folder, video, name, photos)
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
        notes = {run: planned.notes for run, planned in plans[0].runs.items()}
        return hashlib.sha256(ascii((plans[0].names, notes)).encode()).digest()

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

    def look() -> Whites:
        nonlocal plan
        execution.choose_backend()
        if any(recipe.needs_photos for recipe in recipes):
            plan = with_photos(plan)
        items.extend(headers.read_headers(plan, ranks, resources.worker_count(execution.workers)))
        return guess_whites(plan)

    def score(runs: Plan, whites: Whites) -> TaskResult:
        total, *others = ranks.gather(lambda: _score_items(runs, items, recipes, whites, execution))
        for other in others:
            _absorb(total, other)
        headers.refuse_unreadable(total.faults)
        return total

    with headers.reading_many():
        guessed = ranks.gather(look)[0]
        total = score(plan, guessed)
        total.facts.check_masks(plan, recipes[0])
        whites = total.facts.whites(plan)
        if again := whites.differing_runs(guessed):
            total.tallies |= score(plan.only(again), whites).tallies

    level_notes = total.facts.notes(plan)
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
                run = method, dataset
                scores = _summarise(parts, plan, level_notes[run], plan.runs[run].notes)
                runs.append(Run(method, dataset, scores))
        results.append(Results(recipe.protocol, runs, source))
    return results


def _score_items(
    plan: Plan,
    items: list[headers.Item],
    recipes: Sequence[Recipe],
    whites: Whites,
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
    total.facts.merge(part.facts)
    for key, tally in part.tallies.items():
        if total.tallies.setdefault(key, tally) is not tally:
            total.tallies[key].merge(tally)


def _summarise(
    parts: dict[str, Tally], plan: Plan, of_levels: Notes, of_pairing: dict[Note, list[str]]
) -> Scores:
    """A data set's scores, from the tallies of its sequences."""
    scores, _ = summarise(parts, plan.names.__getitem__)
    scores.noted = dataclasses.replace(
        scores.noted.with_images(of_pairing).with_images(of_levels.images),
        zero_one_masks=of_levels.zero_one_masks,
        map_white=of_levels.map_white,
    )
    return scores
