"""A worker's task: decode a few masks with their maps, once, and tally them under every recipe."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import TypeVar

import numpy as np

from toolbox.errors import InputError
from toolbox.inputs import decoding, rasters
from toolbox.inputs.plan import Plan
from toolbox.jobs.headers import Item
from toolbox.jobs.whites import Facts, Whites
from toolbox.measures import oddities
from toolbox.pixels.arrays import Levels
from toolbox.pixels.backends import Backend
from toolbox.pixels.levels import foreground
from toolbox.pixels.resize import resize
from toolbox.pixels.statistics import Stack
from toolbox.results.on_pixels import on_pixels
from toolbox.results.recipe import Recipe
from toolbox.results.rows import Rows
from toolbox.results.tally import Tally

T = TypeVar("T")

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
    facts: Facts = field(default_factory=Facts)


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
    photo: Levels | None


@dataclass(frozen=True)
class Scorer:
    plan: Plan
    recipes: Sequence[Recipe]
    backend: Backend
    whites: Whites

    def __call__(self, task: Task) -> TaskResult:
        outcome = TaskResult(task.pairs)
        scenes = self._decode(task, outcome)
        if outcome.faults or task.check_only:
            return outcome
        white = self.whites.masks[self.plan.groups[task.group].dataset]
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
            for method, levels in scene.maps.items():
                for kind in oddities.in_shapes(levels.shape, scene.mask.shape):
                    for position in range(len(self.recipes)):
                        outcome.tallies[position, method, task.group].note(kind, [scene.number])
        return outcome

    def _decode(self, task: Task, outcome: TaskResult) -> list[_Scene]:
        """The task's images. Their facts, and the faults of all its files, go into `outcome`."""

        def read(decode: Callable[[str, bytes], T], path: str) -> T | None:
            try:
                return decode(path, rasters.read_bytes(path))
            except InputError as fault:
                outcome.faults.append(str(fault))
                return None

        group, scenes = self.plan.groups[task.group], []
        for index, methods in task.work:
            number, paths, maps = group.first + index, group.map_paths(index), {}
            mask = read(decoding.decode_mask, group.mask_path(index))
            for method in methods:
                if decoded := read(decoding.decode_map, paths[method]):
                    outcome.facts.maps.setdefault((method, group.dataset), set()).add(decoded.facts)
                    maps[method] = decoded.with_white(self.whites.maps[method, group.dataset])
            if mask is not None:
                outcome.facts.masks.setdefault(group.dataset, {})[number] = mask.facts
                path = self.plan.photos.get(number)
                read_photo = partial(decoding.read_photo, shape=mask.levels.shape)
                scenes.append(
                    _Scene(number, mask.levels, maps, read(read_photo, path) if path else None)
                )
        return scenes

    def _measure(
        self, scenes: list[_Scene], recipe: Recipe, white: int
    ) -> Iterator[tuple[Rows, list[tuple[str, int]]]]:
        """Rows in batches of one depth, with the method and image number of each."""
        protocol = recipe.protocol
        waiting: dict[int, tuple[list[Stack], list[Levels | None], list[tuple[str, int]]]] = {}
        for scene in scenes:
            mask = foreground(scene.mask, protocol.mask_threshold, white)[None]
            maps = {m: resize(one[None], mask.shape[1:], protocol) for m, one in scene.maps.items()}
            for depth in {levels.itemsize for levels in maps.values()}:
                alike = {method: one for method, one in maps.items() if one.itemsize == depth}
                stacks, photos, owners = waiting.setdefault(depth, ([], [], []))
                parts = list(alike.values())
                stacks.append(Stack(np.concatenate(parts) if len(parts) > 1 else parts[0], mask))
                photos.append(scene.photo)
                owners += [(method, scene.number) for method in alike]
                if depth == 2 and len(owners) >= DEEP_PAIRS:
                    yield self._rows(stacks, photos, recipe), waiting.pop(depth)[2]
        for stacks, photos, owners in waiting.values():
            yield self._rows(stacks, photos, recipe), owners

    def _rows(self, stacks: list[Stack], photos: list[Levels | None], recipe: Recipe) -> Rows:
        pending = self.backend.statistics(stacks, recipe.protocol, recipe.weighted)
        from_pixels = on_pixels(stacks, recipe, photos)
        return Rows.from_kernels(pending.result(), from_pixels, recipe)


def _counting_all(recipe: Recipe) -> Recipe:
    protocol = dataclasses.replace(recipe.protocol, skip_empty=False)
    return dataclasses.replace(recipe, protocol=protocol)
