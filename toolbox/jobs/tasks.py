"""Share out the images among the workers."""

from collections.abc import Sequence
from dataclasses import dataclass

from toolbox.inputs.plan import Plan
from toolbox.jobs.headers import Item

#: A task is large enough to spread the cost of the formulas and of sending its tallies back,
#: and small enough to bound the memory.
TASK_PAIRS, TASK_PIXELS = 64, 2**24
#: Less work than this does not repay starting a worker.
LEAST_PIXELS = 2**21
#: Maps share a mask's preparation up to this many pixels. Beyond it they go to another task.
SHARED_PIXELS = 2**26


@dataclass(frozen=True)
class Task:
    group: int
    #: Masks by their index in the group, each with the methods to score on it.
    work: list[tuple[int, list[str]]]
    pixels: int
    #: Once a file has been refused, the rest are only decoded, to list every offender.
    check_only: bool = False

    @property
    def pairs(self) -> int:
        return sum(len(methods) for _, methods in self.work)


def make_tasks(plan: Plan, items: Sequence[Item], worker_count: int) -> list[Task]:
    """Largest first, and ever smaller towards the end, so that all workers finish together."""
    shares = []
    for item in items:
        methods = list(plan.groups[item.group].map_paths(item.index))
        step = max(1, SHARED_PIXELS // item.pixels)
        if plan.groups[item.group].maps:
            shares += [(item, methods[at : at + step]) for at in range(0, len(methods) or 1, step)]
    left = sum(item.pixels * (len(methods) or 1) for item, methods in shares)
    tasks: list[Task] = []
    for item, methods in shares:
        work, pixels = [(item.index, methods)], item.pixels * (len(methods) or 1)
        budget = min(TASK_PIXELS, max(LEAST_PIXELS, left // (4 * worker_count)))
        left -= pixels
        last = tasks[-1] if tasks else None
        if (
            last
            and last.group == item.group
            and max(last.pairs, len(last.work)) < TASK_PAIRS
            and last.pixels + pixels <= budget
        ):
            tasks[-1] = Task(item.group, last.work + work, last.pixels + pixels)
        else:
            tasks.append(Task(item.group, work, pixels))
    return sorted(tasks, key=lambda task: -task.pixels)
