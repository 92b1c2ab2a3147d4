"""Scores of arrays and tensors: one pair, or batch after batch inside a training loop."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from toolbox.errors import InputError
from toolbox.inputs.tensors import paired_batches, placed, single_image
from toolbox.jobs.distributed import Quota, Ranks
from toolbox.measures import oddities, registry
from toolbox.notes import Note
from toolbox.pixels.arrays import Array, is_tensor
from toolbox.pixels.backends import Backend, fetch
from toolbox.pixels.levels import Range, map_levels, mask_foreground
from toolbox.pixels.resize import resize
from toolbox.pixels.statistics import Pending, Stack, Statistics
from toolbox.protocols import Protocol, Settings, resolve
from toolbox.results.scores import Scores
from toolbox.results.tally import Recipe, Rows, Tally, on_pixels

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

#: The formulas cost nearly as much for one pair as for many, so statistics wait for company.
#: This counts levels: 32 pairs of 8 bits, or one of 16.
WAITING_LEVELS = 32 * 256


@dataclass(frozen=True)
class _Prepared:
    """A batch that is ready for the kernels."""

    backend: Backend
    stack: Stack
    #: Ranges that are still on a GPU.
    unchecked: list[Range]
    oddities: list[Note]


@dataclass(frozen=True)
class _Started:
    """Pairs of one depth whose kernels have been started."""

    first: int
    pairs: int
    levels: int
    statistics: Pending[Statistics]
    ranges: list[tuple[Range, Pending[Any]]]
    from_pixels: list[dict[str, Any]]


class SaliencyMeter:
    """Exact scores over any number of batches, equal to `eval` on the same maps saved as PNG.

    >>> import numpy as np
    >>> masks = np.zeros((2, 32, 32), bool)
    >>> masks[:, 8:24, 8:24] = True
    >>> meter = SaliencyMeter()
    >>> meter.update(np.where(masks, 0.9, 0.2), masks)
    >>> meter.compute().max_f
    1.0

    Tensors on a GPU are scored there, and all else by NumPy, unless `backend` or `device` say
    otherwise. With a `DistributedSampler`, give `dataset_size=len(dataset)` and the images that
    it repeats as padding are left out.
    """

    def __init__(
        self,
        protocol: str | Protocol = "codtoolbox",
        *,
        metrics: str | Iterable[str] | None = None,
        backend: str = "auto",
        device: object = "auto",
        dataset_size: int | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        self._recipe = Recipe(resolve(protocol, **settings), registry.select(metrics))
        if self._recipe.protocol.skip_ends:
            raise InputError("a meter knows no sequences; leave the end frames out yourself")
        self._backend, self._device, self._dataset_size = backend, str(device), dataset_size
        self.reset()

    def reset(self) -> None:
        """Forget every image."""
        self._tally = Tally(self._recipe)
        self._waiting: deque[_Started] = deque()
        self._quota = Quota(self._dataset_size)
        self._images = 0
        self._fault: str | None = None

    def update(self, preds: Array, masks: Array) -> None:
        """Add maps and their masks: (H, W), (B, H, W), (B, 1, H, W), or lists of mixed sizes.

        Float maps are probabilities and integer maps are levels. Masks are bool, 0/1 or 0/255.
        This does not wait for a GPU, so there a value out of range is reported by `compute`.
        """
        with self._quota.unpadded(paired_batches(preds, masks)) as batches:
            prepared = [self._prepare(*batch) for batch in batches]
        for _, alike in groupby(prepared, lambda one: (one.backend, one.stack.maps.itemsize)):
            self._start(list(alike))
        self._collect(wait=False)

    def _prepare(self, maps: Array, masks: Array) -> _Prepared:
        maps, masks, backend = placed(maps, masks, self._backend, self._device)
        levels, map_ranges = map_levels(maps)
        truth, mask_ranges = mask_foreground(masks, self._recipe.protocol.mask_threshold)
        ranges = map_ranges + mask_ranges
        if not is_tensor(levels) or levels.is_cpu:
            while ranges:
                ranges.pop(0).check()
        shape = truth.shape[1], truth.shape[2]
        stack = Stack(resize(levels, shape, self._recipe.protocol), truth)
        return _Prepared(backend, stack, ranges, oddities.in_shapes(tuple(maps.shape[1:]), shape))

    def _start(self, prepared: list[_Prepared]) -> None:
        first, recipe, backend = self._images, self._recipe, prepared[0].backend
        for one in prepared:
            numbers = range(self._images, self._images + len(one.stack.maps))
            for kind in one.oddities:
                self._tally.note(kind, list(numbers))
            self._images = numbers.stop
        stacks = [one.stack for one in prepared]
        # Copied ahead of the statistics, so that they have arrived when those have.
        ranges = [(span, fetch(span.extremes)) for one in prepared for span in one.unchecked]
        self._waiting.append(
            _Started(
                first,
                pairs=self._images - first,
                levels=256 if stacks[0].maps.itemsize == 1 else 65536,
                statistics=backend.statistics(stacks, recipe.protocol, recipe.weighted),
                ranges=ranges,
                from_pixels=on_pixels(stacks, recipe),
            )
        )

    def _collect(self, wait: bool) -> None:
        """Put statistics through the formulas, a batch at a time, while a GPU works on the next."""
        while self._waiting:
            parts, size = [], 0
            for started in self._waiting:
                if size >= WAITING_LEVELS or started.levels != self._waiting[0].levels:
                    break
                parts.append(started)
                size += started.pairs * started.levels
            complete = size >= WAITING_LEVELS or len(parts) < len(self._waiting)
            if not wait and not (complete and parts[-1].statistics.ready()):
                return
            self._count(parts)
            for _ in parts:
                self._waiting.popleft()

    def _count(self, parts: list[_Started]) -> None:
        try:
            for span, extremes in (one for part in parts for one in part.ranges):
                replace(span, extremes=extremes.result()).check()
        except InputError as fault:
            self._fault = self._fault or str(fault)
            return
        statistics = Statistics.join([part.statistics.result() for part in parts])
        rows = Rows(statistics, [one for part in parts for one in part.from_pixels], self._recipe)
        self._tally.add(rows, parts[0].first + np.arange(len(rows.table)))

    def _settled(self) -> tuple[Tally, int]:
        self._collect(wait=True)
        if self._fault:
            raise InputError(f"in an earlier update, {self._fault}. Then call reset()")
        return self._tally, self._images

    def merge(self, other: Self) -> Self:
        """Add the images that another meter with the same settings has seen."""
        tally, images = other._settled()
        self._settled()[0].merge(tally, offset=self._images)
        self._images += images
        return self

    def compute(self, *, sync: bool = True) -> Scores:
        """The scores so far. The meter keeps its images.

        In a process group this covers all ranks, and all must call it, unless `sync` is false.
        """
        total, offset = Tally(self._recipe), 0
        for tally, images in (Ranks.current() if sync else Ranks()).gather(self._settled):
            total.merge(tally, offset)
            offset += images
        if not len(total):
            raise InputError("the meter has counted no image; call update first")
        return total.scores()

    def __getstate__(self) -> dict[str, Any]:
        self._collect(wait=True)
        return self.__dict__


def score(
    pred: Array,
    gt: Array,
    *,
    protocol: str | Protocol = "codtoolbox",
    metrics: str | Iterable[str] | None = None,
    backend: str = "auto",
    device: object = "auto",
    **settings: Unpack[Settings],
) -> Scores:
    """The scores of one map against its mask, each an array or a tensor.

    >>> import numpy as np
    >>> mask = np.array([[0, 0, 1, 1]] * 4)
    >>> score(np.array([[0.0, 0.2, 0.8, 1.0]] * 4), mask).mae
    0.1
    """
    meter = SaliencyMeter(protocol, metrics=metrics, backend=backend, device=device, **settings)
    meter.update(single_image(pred), single_image(gt))
    return meter.compute(sync=False)
