"""What goes into the kernels, and the statistics that come out.

Every default score is a formula on the statistics. docs/architecture.md derives them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import Generic, TypeVar

import numpy as np

from toolbox.pixels.arrays import Array, Floats, Integers

T = TypeVar("T")


@dataclass(frozen=True)
class Stack:
    """Pairs of one size and depth."""

    #: (pairs, height, width) integer levels.
    maps: Array
    #: Booleans: (pairs, height, width), or (1, height, width) if the maps share one mask.
    masks: Array


@dataclass(frozen=True)
class Statistics:
    """A few sums for each pair. The pairs are the first axis of every field.

    The classes are background, then foreground. The blocks are the four into which S cuts the
    image, in reading order. `zero_level` and `one_level` are the levels at which the scaled map
    is 0 and 1.
    """

    #: The number of pixels by (class, level). It gives the four counts at every threshold.
    histogram: Integers
    #: By (block, class): the sums of 1, of the level and of its square. They give the means
    #: and variances of S, and MAE.
    moments: Integers
    #: Weighted F's false negatives, in levels: the sum over the foreground of the error
    #: `one_level - level`, or of its filtered value where that is smaller.
    object_error: Floats
    #: By how much weighted F's false positives fall short of counting double, in levels: the sum
    #: over the background of `(2 - weight) * (level - zero_level)`.
    background_discount: Floats

    @classmethod
    def join(cls, parts: Sequence["Statistics"]) -> "Statistics":
        """The pairs of all parts, in order."""
        if len(parts) == 1:
            return parts[0]
        columns = ([getattr(part, field.name) for part in parts] for field in fields(cls))
        return cls(*map(np.concatenate, columns))


@dataclass(frozen=True)
class Pending(Generic[T]):
    """A value that a GPU may still be working on."""

    #: Returns the value, and waits for the GPU if it is not ready.
    result: Callable[[], T]
    ready: Callable[[], bool] = lambda: True


def reduce_counts(counts: Integers) -> tuple[Integers, Integers]:
    """The histogram and the moments, from pixels counted by (pair, block, class, level)."""
    return counts.sum(axis=1), counts @ _powers(counts.shape[-1]).T


@cache
def _powers(levels: int) -> Integers:
    return np.arange(levels, dtype=np.int64) ** np.arange(3)[:, None]


def centroid_cut(index_sum: Array, area: Array, rule: str) -> Array:
    """How many columns (or rows) lie before S's cut, from the sum of the object's indices."""
    # Without branches on the values, so that a GPU need not wait. An empty mask divides by 1.
    area = area + (area == 0)
    half_up = (2 * index_sum + area) // (2 * area)
    if rule == "half-up":
        return half_up + 1
    on_half = (2 * index_sum + area) % (2 * area) == 0
    half_even = half_up - on_half * (half_up % 2)
    return half_even + 1 if rule == "half-even" else half_even
