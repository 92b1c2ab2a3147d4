"""What goes into the kernels and what comes out. Every default score is a formula on the latter."""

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
    """A few numbers per pair, the first axis of each field.

    Classes are background, then foreground. Blocks are the four of S, in reading order.
    `zero_level` and `one_level` are the levels at which the scaled map is 0 and 1.
    """

    #: Pixels by (class, level).
    histogram: Integers
    #: By (block, class): the sums of 1, of the level and of its square.
    moments: Integers
    #: For weighted F: over the foreground, the sum of `one_level - level` or its filtered value.
    object_error: Floats
    #: For weighted F: over the background, the sum of `(2 - weight) * (level - zero_level)`.
    background_discount: Floats

    @classmethod
    def join(cls, parts: Sequence["Statistics"]) -> "Statistics":
        if len(parts) == 1:
            return parts[0]
        columns = ([getattr(part, field.name) for part in parts] for field in fields(cls))
        return cls(*map(np.concatenate, columns))


@dataclass(frozen=True)
class Pending(Generic[T]):
    """A value that a GPU may still be working on."""

    #: Waits, if it must.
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
    area = area + (area == 0)
    half_up = (2 * index_sum + area) // (2 * area)
    if rule == "half-up":
        return half_up + 1
    on_half = (2 * index_sum + area) % (2 * area) == 0
    half_even = half_up - on_half * (half_up % 2)
    return half_even + 1 if rule == "half-even" else half_even
