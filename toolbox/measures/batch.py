"""What the formulas read: statistics in terms of the scaled map `p` and the mask `g`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toolbox.measures.counting import (
    BACKGROUND,
    FOREGROUND,
    ImageStatistics,
)
from toolbox.named import Curves
from toolbox.pixels.arrays import Floats, Integers
from toolbox.protocols import Protocol

EPS = 2.0**-52
_TINY = np.array(np.finfo(np.float64).tiny)


def ratio(part: NDArray[Any], whole: NDArray[Any]) -> Floats:
    """`part / whole`, where 0 / 0 is 0. `whole` is never negative."""
    quotient: Floats = part / np.maximum(whole, _TINY)
    return quotient


@dataclass(frozen=True)
class Confusion:
    """Pixel counts of a binarised map against its mask. The last axis is the thresholds."""

    true_positive: Floats
    false_positive: Floats
    #: The sizes of the mask's two classes. Their last axis has length 1.
    foreground: Floats
    background: Floats

    @property
    def predicted(self) -> Floats:
        return self.true_positive + self.false_positive

    @property
    def false_negative(self) -> Floats:
        return self.foreground - self.true_positive

    @property
    def true_negative(self) -> Floats:
        return self.background - self.false_positive

    @property
    def pixels(self) -> Floats:
        return self.foreground + self.background

    def apply(self, function: Callable[..., Floats], *others: Confusion) -> Confusion:
        """The function of each count, and of the same count of the others."""
        every = self, *others
        return Confusion(
            true_positive=function(*[one.true_positive for one in every]),
            false_positive=function(*[one.false_positive for one in every]),
            foreground=function(*[one.foreground for one in every]),
            background=function(*[one.background for one in every]),
        )


@dataclass(frozen=True)
class Sample:
    """The values of `p` over some set of pixels."""

    count: Integers
    mean: Floats
    #: The sum of squared deviations from the mean. Exactly 0 if all values are equal.
    scatter: Floats


CountFormula = Callable[[Confusion, Protocol], Floats]


class Counts:
    """The four counts at every threshold, and the formulas on them, each computed once."""

    def __init__(self, confusion: Confusion, protocol: Protocol) -> None:
        self.confusion, self._protocol = confusion, protocol
        self._computed: dict[CountFormula, Floats] = {}

    def at(self, thresholds: int | slice, formula: CountFormula) -> Floats:
        """The formula at the thresholds `CURVE`, `FIXED` or `ADAPTIVE`."""
        if formula not in self._computed:
            self._computed[formula] = formula(self.confusion, self._protocol)
        return self._computed[formula][..., thresholds]


def _sample(moments: Integers, zero_level: Integers, span: Integers) -> Sample:
    """From sums of 1, level and level squared, shaped (pair, group, 3)."""
    count, total, squares = moments[..., 0], moments[..., 1], moments[..., 2]
    divisor = np.maximum(count, 1)
    # Centring on a whole level keeps the cancellation in integers.
    centre, excess = np.divmod(total, divisor)
    scatter = (squares - centre * (total + excess)) - excess * excess / divisor
    return Sample(count, (total - zero_level * count) / (divisor * span), scatter / (span * span))


class Batch:
    """Pairs along the first axis."""

    def __init__(self, statistics: ImageStatistics, protocol: Protocol) -> None:
        self.statistics, self.protocol = statistics, protocol
        #: How many levels lie between those at which `p` is 0 and 1.
        self.span = statistics.one_level - statistics.zero_level
        moments = statistics.moments
        groups = np.concatenate(
            [
                np.add.reduce(moments, axis=1),
                moments[:, :, BACKGROUND] + moments[:, :, FOREGROUND],
                moments[:, :, FOREGROUND],
            ],
            axis=1,
        )
        every = _sample(groups, statistics.zero_level[:, None], self.span[:, None])
        #: By (pair, class); by (pair, block of S); and the same for the object alone.
        self.classes, self.blocks, self.object_in_blocks = (
            Sample(every.count[:, some], every.mean[:, some], every.scatter[:, some])
            for some in (slice(0, 2), slice(2, 6), slice(6, 10))
        )
        self.background, self.foreground = groups[:, BACKGROUND, 0], groups[:, FOREGROUND, 0]
        self.pixels = self.background + self.foreground
        self._level_sums = groups[:, BACKGROUND, 1], groups[:, FOREGROUND, 1]
        areas = self.classes.count.astype(np.float64)
        foreground, background = areas[:, FOREGROUND, None], areas[:, BACKGROUND, None]
        self.counts, self.counts_for_e = (
            Counts(
                Confusion(
                    true_positive=passing[FOREGROUND],
                    false_positive=passing[BACKGROUND],
                    foreground=foreground,
                    background=background,
                ),
                protocol,
            )
            for passing in (statistics.passing, statistics.passing_for_e)
        )

    @cached_property
    def absolute_error(self) -> Floats:
        """The sum of `|p - g|` over each image."""
        statistics = self.statistics
        zero_level, one_level = statistics.zero_level, statistics.one_level
        if self.protocol.minmax_mae:
            varies = statistics.low < statistics.high
            zero_level = np.where(varies, statistics.low, zero_level)
            one_level = np.where(varies, statistics.high, one_level)
        on_background, on_foreground = self._level_sums
        too_bright = on_background - zero_level * self.background
        too_dark = one_level * self.foreground - on_foreground
        return np.asarray((too_bright + too_dark) / (one_level - zero_level))


@dataclass(frozen=True)
class Pool:
    """A data set's pixels, summed over its images. Leading axes, if any, are several data sets."""

    protocol: Protocol
    #: The mean curves.
    curves: Curves
    counts: Counts
    absolute_error: Floats
