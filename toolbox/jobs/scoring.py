"""A worker's task: decode a few masks with their maps, once, and tally them under every recipe."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from toolbox.errors import InputError
from toolbox.inputs import decoding
from toolbox.inputs.pairing import Plan
from toolbox.jobs.headers import Item
from toolbox.measures import oddities
from toolbox.notes import Note
from toolbox.pixels.arrays import Levels
from toolbox.pixels.backends import Backend
from toolbox.pixels.levels import foreground
from toolbox.pixels.resize import resize
from toolbox.pixels.statistics import Stack
from toolbox.results.on_pixels import on_pixels
from toolbox.results.recipe import Recipe
from toolbox.results.rows import Rows
from toolbox.results.tally import Tally

#: A task is large enough to spread the cost of the formulas and of sending its tallies back,
#: and small enough to bound the memory.
TASK_PAIRS, TASK_PIXELS = 64, 2**24
#: Less work than this does not repay starting a worker.
LEAST_PIXELS = 2**21
#: Maps share a mask's preparation up to this many pixels. Beyond it they go to another task.
SHARED_PIXELS = 2**26
#: Statistics of 16-bit maps take a megabyte a pair.
DEEP_PAIRS = 4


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


@dataclass
class TaskResult:
    pairs: int
    faults: list[str] = field(default_factory=list)
    #: By (recipe's position, method, group).
    tallies: dict[tuple[int, str, int], Tally] = field(default_factory=dict)


def make_tasks(plan: Plan, items: Sequence[Item], worker_count: int) -> list[Task]:
    """Largest first, and ever smaller towards the end, so that all workers finish together."""
    shares = []
    for item in items:
        methods = list(plan.groups[item.group].map_paths(item.index))
        step = max(1, SHARED_PIXELS // item.pixels)
        shares += [(item, methods[at : at + step]) for at in range(0, len(methods), step)]
    left = sum(item.pixels * len(methods) for item, methods in shares)
    tasks: list[Task] = []
    for item, methods in shares:
        work, pixels = [(item.index, methods)], item.pixels * len(methods)
        budget = min(TASK_PIXELS, max(LEAST_PIXELS, left // (4 * worker_count)))
        left -= pixels
        last = tasks[-1] if tasks else None
        if (
            last
            and last.group == item.group
            and last.pairs < TASK_PAIRS
            and last.pixels + pixels <= budget
        ):
            tasks[-1] = Task(item.group, last.work + work, last.pixels + pixels)
        else:
            tasks.append(Task(item.group, work, pixels))
    return sorted(tasks, key=lambda task: -task.pixels)


@dataclass(frozen=True)
class _Scene:
    number: int
    mask: Levels
    maps: dict[str, Levels]


@dataclass(frozen=True)
class Scorer:
    plan: Plan
    recipes: Sequence[Recipe]
    backend: Backend
    #: Per data set, the level of white in its masks: 1 or 255.
    whites: dict[str, int]

    def __call__(self, task: Task) -> TaskResult:
        outcome = TaskResult(task.pairs)
        scenes = self._decode(task, outcome.faults)
        if outcome.faults or task.check_only:
            return outcome
        white = self.whites[self.plan.groups[task.group].dataset]
        for position, recipe in enumerate(self.recipes):
            for method in {method for scene in scenes for method in scene.maps}:
                outcome.tallies[position, method, task.group] = Tally(recipe)
        # Recipes that differ only in which images count share their rows.
        for recipe, same in groupby(enumerate(self.recipes), lambda one: _counting_all(one[1])):
            positions = [position for position, _ in same]
            for rows, owners in self._measure(scenes, recipe, white):
                methods, numbers = (np.array(column) for column in zip(*owners, strict=True))
                for method in {method for method, _ in owners}:
                    chosen = np.flatnonzero(methods == method)
                    for position in positions:
                        tally = outcome.tallies[position, method, task.group]
                        tally.add(rows, numbers[chosen], chosen)
        for scene in scenes:
            of_mask = _mask_oddities(scene.mask, white)
            for method, levels in scene.maps.items():
                for kind in of_mask + oddities.in_shapes(levels.shape, scene.mask.shape):
                    for position in range(len(self.recipes)):
                        outcome.tallies[position, method, task.group].note(kind, [scene.number])
        return outcome

    def _decode(self, task: Task, faults: list[str]) -> list[_Scene]:
        group, scenes = self.plan.groups[task.group], []
        for index, methods in task.work:
            paths = group.map_paths(index)
            files = [(decoding.read_mask, group.mask_path(index))]
            images = []
            for read, path in files + [(decoding.read_map, paths[method]) for method in methods]:
                try:
                    images.append(read(path))
                except InputError as fault:
                    faults.append(str(fault))
            if not faults:
                maps = dict(zip(methods, images[1:], strict=True))
                scenes.append(_Scene(group.first + index, images[0], maps))
        return scenes

    def _measure(
        self, scenes: list[_Scene], recipe: Recipe, white: int
    ) -> Iterator[tuple[Rows, list[tuple[str, int]]]]:
        """Rows in batches of one depth, with the method and image number of each."""
        protocol = recipe.protocol
        waiting: dict[int, tuple[list[Stack], list[tuple[str, int]]]] = {}
        for scene in scenes:
            mask = foreground(scene.mask, protocol.mask_threshold, white)[None]
            maps = {m: resize(one[None], mask.shape[1:], protocol) for m, one in scene.maps.items()}
            for depth in {levels.itemsize for levels in maps.values()}:
                alike = {method: one for method, one in maps.items() if one.itemsize == depth}
                stacks, owners = waiting.setdefault(depth, ([], []))
                parts = list(alike.values())
                stacks.append(Stack(np.concatenate(parts) if len(parts) > 1 else parts[0], mask))
                owners += [(method, scene.number) for method in alike]
                if depth == 2 and len(owners) >= DEEP_PAIRS:
                    yield self._rows(stacks, recipe), waiting.pop(depth)[1]
        for stacks, owners in waiting.values():
            yield self._rows(stacks, recipe), owners

    def _rows(self, stacks: list[Stack], recipe: Recipe) -> Rows:
        pending = self.backend.statistics(stacks, recipe.protocol, recipe.weighted)
        from_pixels = on_pixels(stacks, recipe)
        return Rows.from_kernels(pending.result(), from_pixels, recipe)


def _counting_all(recipe: Recipe) -> Recipe:
    protocol = dataclasses.replace(recipe.protocol, skip_empty=False)
    return dataclasses.replace(recipe, protocol=protocol)


def _mask_oddities(mask: Levels, white: int) -> list[Note]:
    if white == 1:
        return []
    if mask.max() == 1:
        return [Note.FAINT_MASKS]
    # Adding 1 takes white to 0 and black to 1.
    return [Note.GREY_MASKS] if (mask + 1).max() > 1 else []
