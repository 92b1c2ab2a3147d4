"""The scaled map as a table over the levels, and thresholds as levels.

Comparing `p` with a threshold happens here, once per level, so that MATLAB's last bit costs
nothing per pixel and no backend can differ.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from toolbox.pixels.arrays import Floats
from toolbox.protocols import Protocol


def scaled_levels(zero_level: int, one_level: int, full: int, scaling: str) -> Floats:
    """`p` for every level from 0 to `full`. Levels that the map lacks may fall outside [0, 1]."""
    x = np.arange(full + 1) / full
    if scaling == "minmax-reciprocal":
        # As in MATLAB's mapminmax. The peak can land one ulp under 1.
        return np.asarray((x - x[zero_level]) * (1 / (x[one_level] - x[zero_level])))
    return np.asarray((x - x[zero_level]) / (x[one_level] - x[zero_level]))


def thresholds(protocol: Protocol) -> Floats:
    """The curves' thresholds, ascending."""
    return _thresholds(protocol.grid, protocol.thresholds).copy()


@lru_cache(maxsize=16)
def _thresholds(grid: str, count: int) -> Floats:
    if grid != "colon":
        return np.arange(count) / (count - 1)
    # MATLAB builds 1:-1/(n-1):0 from both ends.
    steps = np.arange(count // 2) * (1 / (count - 1))
    return np.concatenate([steps, [0.5] * (count % 2), (1 - steps)[::-1]])


@lru_cache(maxsize=2048)
def first_levels(
    zero_level: int, one_level: int, full: int, scaling: str, grid: str, count: int, fixed: float
) -> NDArray[np.int32]:
    """The least level that passes each threshold, for `>=` and for `>`, as two rows.

    The columns are the curves' `count` thresholds, then the `fixed` threshold, then 1.
    """
    p = scaled_levels(zero_level, one_level, full, scaling)
    values, steps = p, _thresholds(grid, count)
    if grid == "floored":
        values, steps = np.floor(p * (count - 1)), np.arange(count, dtype=np.float64)
    first = np.empty((2, count + 2), np.int32)
    first[:, :-2] = values.searchsorted(steps), values.searchsorted(steps, "right")
    first[:, -2:] = p.searchsorted([fixed, 1.0]), p.searchsorted([fixed, 1.0], "right")
    return first
