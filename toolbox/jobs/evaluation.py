"""Score the pairs of a plan, on all workers and ranks."""

import dataclasses
import hashlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from toolbox.errors import InputError, listing
from toolbox.inputs.photos import with_photos
from toolbox.inputs.plan import Plan
from toolbox.jobs import assembling, headers, resources, threads
from toolbox.jobs import workers as pool
from toolbox.jobs.distributed import Ranks
from toolbox.jobs.scoring import Scorer, TaskResult
from toolbox.jobs.tasks import make_tasks
from toolbox.jobs.whites import Whites, guess_whites
from toolbox.pixels.backends import Backend, choose_backend
from toolbox.results.recipe import Recipe
from toolbox.results.runs import Results

log = logging.getLogger("toolbox")

#: What a GPU would save a worker per pixel, and what importing torch and starting CUDA cost.
KERNEL_SECONDS_PER_PIXEL, GPU_START_SECONDS = 1e-8, 6.0
#: With less work than this for one core, threads finish before new processes would.
SPAWN_SECONDS = 0.6
#: What a pair costs however small it is.
SECONDS_PER_PAIR = 5e-4
#: A worker's peak, per pixel of its task. The scores on pixels reach it.
TASK_BYTES_PER_PIXEL = 40


@dataclass(frozen=True)
class Execution:
    """How to run. None of it changes a result."""

    backend: str = "auto"
    device: str = "auto"
    workers: int | None = None
    ranks: Ranks = dataclasses.field(default_factory=Ranks)
    #: Called with the pairs done and their total.
    progress: Callable[[int, int], None] | None = None
    #: Where workers cannot be forked they may be new processes, which import the main module.
    may_spawn: bool = False

    def choose_backend(self, gpu_pays: bool = False) -> Backend:
        return choose_backend(
            self.backend, self.device, gpu_pays=gpu_pays, local_rank=self.ranks.local
        )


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


def for_plan(recipe: Recipe, plan: Plan) -> Recipe:
    """With the plan's list of images in its signature."""
    return replace(recipe, protocol=replace(recipe.protocol, subset=plan.subset))


def source_of(plan: Plan) -> dict[str, Any]:
    """As JSON will give it back."""
    location = dataclasses.asdict(plan.location.absolute())
    return {key: list(one) if isinstance(one, tuple) else one for key, one in location.items()}


def score_variants(plan: Plan, recipes: Sequence[Recipe], execution: Execution) -> list[Results]:
    """One result per recipe, from one decoding of each image."""
    recipes = [for_plan(recipe, plan) for recipe in recipes]
    distinct = list(dict.fromkeys(recipes))
    with threads.one_per_worker():
        scored = _score(plan, distinct, execution)
    found = {one: assembling.results_of(plan, one, scored, source_of(plan)) for one in distinct}
    return [found[recipe] for recipe in recipes]


def _score(plan: Plan, recipes: Sequence[Recipe], execution: Execution) -> TaskResult:
    ranks = execution.ranks
    items: list[headers.Item] = []

    def look() -> Whites:
        nonlocal plan
        execution.choose_backend()
        if any(recipe.needs_photos for recipe in recipes):
            plan = with_photos(plan)
        # A mask without a map is still part of what identifies the data set.
        count, unpaired = resources.worker_count(execution.workers), recipes[0].keep_statistics
        items.extend(headers.read_headers(plan, ranks, count, unpaired=unpaired))
        return guess_whites(plan)

    def score_on_all_ranks(runs: Plan, whites: Whites) -> TaskResult:
        total, *others = ranks.gather(lambda: _score_items(runs, items, recipes, whites, execution))
        for other in others:
            total.merge(other)
        headers.refuse_unreadable(total.faults)
        return total

    guessed = ranks.gather(look)[0]
    total = score_on_all_ranks(plan, guessed)
    total.facts.check_masks(plan, recipes[0])
    whites = total.facts.whites(plan)
    if wrong := whites.differing_runs(guessed):
        again = score_on_all_ranks(plan.only(wrong), whites)
        total.fingerprints.merge(again.fingerprints)
        for recipe, tallies in again.tallies.items():
            for method, groups in tallies.items():
                total.tallies[recipe][method] |= groups
    return total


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
    seconds = sum(task.pixels for task in tasks) * len(recipes) * KERNEL_SECONDS_PER_PIXEL
    backend = execution.choose_backend(gpu_pays=seconds / workers > GPU_START_SECONDS)
    log.info(f"backend: {backend}, workers: {workers}")

    total, pairs = TaskResult(), sum(task.pairs for task in tasks)
    queue = (replace(task, check_only=bool(total.faults)) for task in tasks)
    scorer = Scorer(plan, recipes, backend, whites)
    # torch needs threads: it cannot be forked, and so decoding overlaps with the device's work.
    fork = backend.name == "numpy"
    spawn = fork and execution.may_spawn and seconds + pairs * SECONDS_PER_PAIR > SPAWN_SECONDS
    with pool.run(scorer, queue, workers, fork=fork, spawn=spawn) as results:
        for result in results:
            total.merge(result)
            if execution.progress:
                execution.progress(total.pairs, pairs)
    return total
