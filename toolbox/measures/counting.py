"""From the kernels' histograms to pixel counts at the protocol's thresholds.

A histogram of 16-bit levels takes a megabyte. These counts have one small size at any depth, and
every formula needs no more, so they are what results keep for each image.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toolbox.measures.scaling import first_levels
from toolbox.pixels.arrays import Floats, Integers
from toolbox.pixels.levels import anchors
from toolbox.pixels.statistics import Statistics
from toolbox.protocols import Protocol

BACKGROUND, FOREGROUND = 0, 1
#: Along an axis of thresholds, those of the curves come first, and then these two.
CURVE, FIXED, ADAPTIVE = slice(None, -2), -2, -1


@dataclass(frozen=True)
class ImageStatistics:
    """All that the formulas know about some pairs. Classes are background, then foreground."""

    #: By (pair, block of S, class): the sums of 1, of the level and of its square.
    moments: Integers
    #: The least and the greatest level of each map.
    low: Integers
    high: Integers
    #: The levels at which each scaled map is 0 and 1.
    zero_level: Integers
    one_level: Integers
    #: By (class, pair, threshold): the pixels that pass each threshold.
    passing: Floats
    #: The same for E, which under some protocols takes `p > t`.
    passing_for_e: Floats
    #: The two sums of weighted F, as the kernels gave them.
    object_error: Floats
    background_discount: Floats


def count_at_thresholds(statistics: Statistics, protocol: Protocol) -> ImageStatistics:
    histogram = statistics.histogram
    pairs, _, depth = histogram.shape
    present = (histogram[:, BACKGROUND] | histogram[:, FOREGROUND]) > 0
    low, high = present.argmax(1), depth - 1 - present[:, ::-1].argmax(1)
    zero_level, one_level = anchors(low, high, depth - 1, protocol.scaling)

    # By (class, pair, level), with one level past the end, which no pixel reaches.
    sums = np.zeros((2, pairs, depth + 1), np.int64)
    np.cumsum(histogram.transpose(1, 0, 2)[..., ::-1], axis=-1, out=sums[..., -2::-1])
    at_or_above = sums.reshape(2, -1).astype(np.float64)
    starts = np.arange(0, pairs * (depth + 1), depth + 1)[:, None]

    def passing(first: NDArray[Any]) -> Floats:
        counts: Floats = at_or_above.take(first + starts, axis=1, mode="clip")
        return counts

    rules = depth - 1, protocol.scaling, protocol.grid, protocol.thresholds, protocol.threshold
    ends = zip(zero_level.tolist(), one_level.tolist(), strict=True)
    first = np.array([first_levels(*one, *rules) for one in ends])
    first[:, :, FIXED] = first[:, int(protocol.strict_fixed), FIXED, None]

    # Twice the mean, in integers: a float that falls on a level would decide by its rounding.
    pixels, level_sum = statistics.moments[..., :2].sum(axis=(1, 2)).T
    whole, rest = np.divmod(2 * (level_sum - zero_level * pixels), pixels)
    # Where that reaches 1, the table's own last column, for the threshold 1, stays.
    below_cap, level = whole < one_level - zero_level, zero_level + whole
    np.copyto(first[:, 0, ADAPTIVE], level + (rest > 0), where=below_cap)
    np.copyto(first[:, 1, ADAPTIVE], level + 1, where=below_cap)

    at_least = passing(first[:, 0])
    return ImageStatistics(
        moments=statistics.moments,
        low=low,
        high=high,
        zero_level=zero_level,
        one_level=one_level,
        passing=at_least,
        passing_for_e=passing(first[:, 1]) if protocol.strict_e else at_least,
        object_error=statistics.object_error,
        background_discount=statistics.background_discount,
    )
