"""The scaled map as a table over the levels, and thresholds as levels.

Comparing `p` with a threshold happens here, once per level, so that MATLAB's last bit costs
nothing per pixel and no backend can differ.
"""

from functools import lru_cache

import numpy as np

from toolbox.pixels.arrays import Floats, Integers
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
    count = protocol.thresholds
    if protocol.grid != "colon":
        return np.arange(count) / (count - 1)
    # MATLAB builds 1:-1/(n-1):0 from both ends.
    steps = np.arange(count // 2) * (1 / (count - 1))
    return np.concatenate([steps, [0.5] * (count % 2), (1 - steps)[::-1]])


@lru_cache(maxsize=1024)
def first_levels(zero_level: int, one_level: int, full: int, protocol: Protocol) -> Integers:
    """The least level that passes each threshold, for `>=` and for `>`, as two rows.

    The columns are the curves' thresholds, then the fixed threshold, then 1.
    """
    p = scaled_levels(zero_level, one_level, full, protocol.scaling)
    values, steps = p, thresholds(protocol)
    if protocol.grid == "floored":
        values, steps = np.floor(p * (len(steps) - 1)), np.arange(len(steps), dtype=np.float64)
    singles = [protocol.threshold, 1.0]
    at_least = np.append(values.searchsorted(steps), p.searchsorted(singles))
    above = np.append(values.searchsorted(steps, "right"), p.searchsorted(singles, "right"))
    return np.stack([at_least, above])
