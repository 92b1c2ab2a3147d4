"""What the formulas read: a batch's statistics in terms of the scaled map `p` and the mask."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toolbox.measures.scaling import first_levels
from toolbox.named import Curves
from toolbox.pixels.arrays import Floats, Integers
from toolbox.pixels.levels import anchors
from toolbox.pixels.statistics import Statistics
from toolbox.protocols import Protocol

EPS = 2.0**-52
BACKGROUND, FOREGROUND = 0, 1


def ratio(part: NDArray[Any], whole: NDArray[Any]) -> Floats:
    """`part / whole`, where 0 / 0 is 0."""
    return np.asarray(part / (whole + (whole == 0)))


@dataclass(frozen=True)
class Confusion:
    """Pixel counts of a binarised map against its mask. The last axis is the thresholds."""

    true_positive: Floats
    false_positive: Floats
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


@dataclass(frozen=True)
class Sample:
    """The values of `p` over some set of pixels."""

    count: Integers
    mean: Floats
    #: The sum of squared deviations from the mean. Exactly 0 if all values are equal.
    scatter: Floats


class Batch:
    """Pairs along the first axis."""

    def __init__(self, statistics: Statistics, protocol: Protocol) -> None:
        self.statistics, self.protocol = statistics, protocol
        self.full = statistics.histogram.shape[-1] - 1
        present = (statistics.histogram[:, BACKGROUND] | statistics.histogram[:, FOREGROUND]) > 0
        #: The least and the greatest level of each map.
        self.low, self.high = present.argmax(1), self.full - present[:, ::-1].argmax(1)
        self.zero_level, self.one_level = anchors(self.low, self.high, self.full, protocol.scaling)
        self.span = self.one_level - self.zero_level
        self._class_moments = statistics.moments.sum(axis=1)
        #: By (pair, class).
        self.classes = self.sample(self._class_moments)
        self.background, self.foreground = self.classes.count.T
        self.pixels = self.background + self.foreground

    def sample(self, moments: Integers) -> Sample:
        """From sums of 1, level and level squared, shaped (pair, group, 3)."""
        count, total, squares = moments[..., 0], moments[..., 1], moments[..., 2]
        zero_level, span, divisor = (
            self.zero_level[:, None],
            self.span[:, None],
            np.maximum(count, 1),
        )
        # Centring on a whole level keeps the cancellation in integers.
        centre, excess = np.divmod(total, divisor)
        scatter = (squares - centre * (total + excess)) - excess * excess / divisor
        return Sample(
            count, (total - zero_level * count) / (divisor * span), scatter / (span * span)
        )

    def absolute_error(self, zero_level: Integers, one_level: Integers) -> Floats:
        """The sum of `|p - g|`, for a map that is 0 and 1 at those levels."""
        on_background, on_foreground = self._class_moments[..., 1].T
        errors = (on_background - zero_level * self.background) + (
            one_level * self.foreground - on_foreground
        )
        return np.asarray(errors / (one_level - zero_level))

    @cached_property
    def curve(self) -> Confusion:
        """At each of the curves' thresholds."""
        return self._confusion(self._first_levels[:, 0, :-2])

    @cached_property
    def curve_for_e(self) -> Confusion:
        strict = self.protocol.strict_e
        return self._confusion(self._first_levels[:, 1, :-2]) if strict else self.curve

    @property
    def fixed(self) -> Confusion:
        return self._confusion(self._first_levels[:, 0, -2:-1])

    @cached_property
    def adaptive(self) -> Confusion:
        """At twice the map's mean, capped at 1."""
        return self._adaptive(strict=False)

    @property
    def adaptive_for_e(self) -> Confusion:
        return self._adaptive(strict=True) if self.protocol.strict_e else self.adaptive

    def _adaptive(self, strict: bool) -> Confusion:
        # In integers: a float mean that falls on a level would decide by its order of summation.
        doubled = 2 * (self._class_moments[..., 1].sum(axis=1) - self.zero_level * self.pixels)
        whole, rest = np.divmod(doubled, self.pixels)
        first = self.zero_level + whole + (strict | (rest > 0))
        at_cap = self._first_levels[:, int(strict), -1]
        return self._confusion(np.where(whole >= self.span, at_cap, first)[:, None])

    @cached_property
    def _first_levels(self) -> Integers:
        ends = zip(self.zero_level.tolist(), self.one_level.tolist(), strict=True)
        return np.array(
            [
                first_levels(zero_level, one_level, self.full, self.protocol)
                for zero_level, one_level in ends
            ]
        )

    @cached_property
    def _at_or_above(self) -> Integers:
        """Pixels by (pair, class, level), with one level past the end that none reaches."""
        counts = np.zeros((len(self.zero_level), 2, self.full + 2), np.int64)
        np.cumsum(self.statistics.histogram[..., ::-1], axis=-1, out=counts[..., -2::-1])
        return counts

    def _confusion(self, first: Integers) -> Confusion:
        counts = self._at_or_above
        cells = first + np.arange(0, counts.size, counts[0].size)[:, None]
        areas = self.classes.count.astype(np.float64)
        return Confusion(
            true_positive=counts.take(cells + counts.shape[-1]).astype(np.float64),
            false_positive=counts.take(cells).astype(np.float64),
            foreground=areas[:, FOREGROUND, None],
            background=areas[:, BACKGROUND, None],
        )


@dataclass(frozen=True)
class Pool:
    """A data set taken as one heap of pixels."""

    curves: Curves
    absolute_error: float
    pixels: float
