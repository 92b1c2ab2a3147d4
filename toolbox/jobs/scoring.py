"""A worker's task: decode a few masks with their maps, once, and tally them under every recipe."""

import dataclasses
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import TypeVar

import numpy as np

from toolbox.errors import InputError
from toolbox.inputs import decoding, rasters
from toolbox.inputs.plan import Plan
from toolbox.jobs.fingerprints import Fingerprints, Shape
from toolbox.jobs.tasks import Task
from toolbox.jobs.whites import Facts, Whites
from toolbox.measures import oddities
from toolbox.pixels.arrays import Flags, Levels
from toolbox.pixels.backends import Backend
from toolbox.pixels.levels import foreground
from toolbox.pixels.resize import resize
from toolbox.pixels.statistics import Stack
from toolbox.results import digests
from toolbox.results.on_pixels import on_pixels
from toolbox.results.recipe import Recipe
from toolbox.results.rows import Rows
from toolbox.results.tally import Tally

T = TypeVar("T")

#: Statistics of 16-bit maps take a megabyte a pair.
DEEP_PAIRS = 4
#: Where a mask's maps have fewer pixels than this, NumPy's calls are so short that threads lose
#: more in handing over the interpreter than they gain. They then take turns, while others decode.
SMALL_PIXELS = 2**18
_turn = threading.Lock()

#: By method, and then by the number of the plan's group.
Tallies = dict[str, dict[int, Tally]]
#: Some rows, with the method and the image number of each.
_Measured = tuple[Rows, list[tuple[str, int]]]


@dataclass
class TaskResult:
    pairs: int = 0
    faults: list[str] = field(default_factory=list)
    tallies: dict[Recipe, Tallies] = field(default_factory=dict)
    facts: Facts = field(default_factory=Facts)
    fingerprints: Fingerprints = field(default_factory=Fingerprints)

    def merge(self, other: "TaskResult") -> None:
        self.pairs += other.pairs
        self.faults += other.faults
        self.facts.merge(other.facts)
        self.fingerprints.merge(other.fingerprints)
        for recipe, tallies in other.tallies.items():
            _merge_tallies(self.tallies.setdefault(recipe, {}), tallies)


def _merge_tallies(total: Tallies, more: Tallies) -> None:
    for method, groups in more.items():
        for group, tally in groups.items():
            if (own := total.setdefault(method, {}).setdefault(group, tally)) is not tally:
                own.merge(tally)


@dataclass(frozen=True)
class _Scene:
    number: int
    mask: Levels
    white: int
    maps: dict[str, Levels]
    photo: Levels | None

    def foreground(self, recipe: Recipe) -> Flags:
        return np.asarray(foreground(self.mask, recipe.protocol.mask_threshold, self.white))


@dataclass(frozen=True)
class Scorer:
    plan: Plan
    recipes: Sequence[Recipe]
    backend: Backend
    whites: Whites

    def __call__(self, task: Task) -> TaskResult:
        result = TaskResult(task.pairs)
        scenes = self._decode(task, result)
        if result.faults or task.check_only:
            return result
        if self.recipes[0].keep_statistics:
            shapes = {one.number: Shape.of(one.foreground(self.recipes[0])) for one in scenes}
            result.fingerprints.shapes = shapes
        # Neighbouring recipes that differ only in which images count share their rows.
        measured = lru_cache(1)(lambda recipe: list(self._measure(scenes, recipe)))
        small = self.backend.name == "numpy" and task.pixels < SMALL_PIXELS * len(task.work)
        with _turn if small else nullcontext():
            for recipe in self.recipes:
                tallies = _tally(scenes, measured(_counting_all(recipe)), recipe)
                result.tallies[recipe] = {name: {task.group: one} for name, one in tallies.items()}
        return result

    def _decode(self, task: Task, result: TaskResult) -> list[_Scene]:
        """The task's images. Their facts, digests and faults go into `result`."""
        group, scenes, known = self.plan.groups[task.group], [], result.fingerprints

        def read(
            decode: Callable[[str, bytes], T], path: str, digest_of: dict[int, int]
        ) -> T | None:
            try:
                content = rasters.read_bytes(path)
                digest_of[number] = digests.of_bytes(content)
                return decode(path, content)
            except InputError as fault:
                result.faults.append(str(fault))
                return None

        for index, methods in task.work:
            number, paths, maps = group.first + index, group.map_paths(index), {}
            mask = read(decoding.decode_mask, group.mask_path(index), known.masks)
            for method in methods:
                run = method, group.dataset
                if one := read(
                    decoding.decode_map, paths[method], known.maps.setdefault(method, {})
                ):
                    result.facts.maps.setdefault(run, set()).add(one.facts)
                    maps[method] = one.with_white(self.whites.maps[run])
            if mask is not None:
                result.facts.masks.setdefault(group.dataset, {})[number] = mask.facts
                path = self.plan.photos.get(number)
                read_photo = partial(decoding.read_photo, shape=mask.levels.shape)
                photo = read(read_photo, path, known.photos) if path else None
                white = self.whites.masks[group.dataset]
                scenes.append(_Scene(number, mask.levels, white, maps, photo))
        return scenes

    def _measure(self, scenes: list[_Scene], recipe: Recipe) -> Iterator[_Measured]:
        """In batches of one depth."""
        protocol = recipe.protocol
        waiting: dict[int, tuple[list[Stack], list[Levels | None], list[tuple[str, int]]]] = {}
        for scene in scenes:
            mask = scene.foreground(recipe)[None]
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


def _tally(scenes: list[_Scene], measured: list[_Measured], recipe: Recipe) -> dict[str, Tally]:
    """By method."""
    tallies: dict[str, Tally] = defaultdict(lambda: Tally(recipe))
    for rows, owners in measured:
        methods, numbers = (np.array(column) for column in zip(*owners, strict=True))
        for method in {method for method, _ in owners}:
            chosen = np.flatnonzero(methods == method)
            tallies[method].add(rows, numbers[chosen], chosen)
    for scene in scenes:
        for method, levels in scene.maps.items():
            for kind in oddities.in_shapes(levels.shape, scene.mask.shape):
                tallies[method].note(kind, [scene.number])
    return tallies


def _counting_all(recipe: Recipe) -> Recipe:
    if not recipe.protocol.skip_empty:
        return recipe
    protocol = dataclasses.replace(recipe.protocol, skip_empty=False)
    return dataclasses.replace(recipe, protocol=protocol)
