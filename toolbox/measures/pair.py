"""What the scores on pixels read. Binary images are uint8 arrays of 0 and 1, as OpenCV likes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np

from toolbox.measures.scaling import scaled_levels
from toolbox.pixels.arrays import Flags, Floats, Levels, full_scale
from toolbox.pixels.levels import anchors, stretch_to_8_bits
from toolbox.protocols import Protocol

T = TypeVar("T")


class Mask:
    """A mask, with the work on it that its maps can share."""

    def __init__(self, foreground: Flags) -> None:
        self.pixels: Levels = np.ascontiguousarray(foreground).view(np.uint8)
        self.prepared: dict[object, Any] = {}


@dataclass(frozen=True)
class Pair:
    """A map and its mask on the host, for the scores that the statistics cannot give."""

    levels: Levels
    mask: Mask
    protocol: Protocol

    @cached_property
    def scaled_by_level(self) -> Floats:
        """The scaled map, as a table over the levels."""
        full, scaling = full_scale(self.levels), self.protocol.scaling
        low, high = int(self.levels.min()), int(self.levels.max())
        if scaling == "minmax-truncated":
            every_level = np.arange(full + 1, dtype=self.levels.dtype).clip(low, high)
            return np.asarray(stretch_to_8_bits(every_level[None, None])[0, 0] / 255)
        zero_level, one_level = anchors(low, high, full, scaling)
        return scaled_levels(zero_level, one_level, full, scaling)

    def where(self, passes: Flags) -> Levels:
        """The map as 0 and 1, from a test on `p` that holds from some level upwards."""
        return (self.levels >= len(passes) - int(passes.sum())).view(np.uint8)


def once_per_mask(prepare: Callable[[Mask], T]) -> Callable[[Mask], T]:
    @wraps(prepare)
    def prepared(mask: Mask) -> T:
        if prepare not in mask.prepared:
            mask.prepared[prepare] = prepare(mask)
        result: T = mask.prepared[prepare]
        return result

    return prepared
