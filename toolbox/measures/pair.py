"""What the scores on pixels read. Binary images are uint8 arrays of 0 and 1, as OpenCV likes."""

from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, NamedTuple, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from toolbox.measures.counting import CURVE
from toolbox.measures.scaling import first_levels, scaled_levels
from toolbox.pixels.arrays import Flags, Floats, Integers, Levels, full_scale
from toolbox.pixels.boxes import Box, bounds
from toolbox.pixels.levels import anchors, stretch_to_8_bits
from toolbox.protocols import Protocol


class Mask:
    """A mask, with the work on it that its maps can share.

    `photo` is the photograph, as 8-bit RGB of the mask's size. Only scores that are registered
    with `needs_photos` read it.
    """

    def __init__(self, foreground: Flags, photo: Levels | None = None) -> None:
        self.pixels: Levels = np.ascontiguousarray(foreground).view(np.uint8)
        self.photo = photo
        self.prepared: dict[object, Any] = {}

    @cached_property
    def box(self) -> Box | None:
        """The box around the foreground, if there is any."""
        return bounds(self.pixels)


class _Scale(NamedTuple):
    """`p` rises evenly from `zero_level` to `one_level`, once each level is replaced."""

    replacements: Integers
    zero_level: int
    one_level: int
    full: int


class Pair:
    """A map and its mask on the host, for the scores that the statistics cannot give.

    The scaled map `p` is never built as an image. What is known about it is a table with one
    entry for each level, which `where` and `look_up` apply to the pixels.
    """

    def __init__(self, levels: Levels, mask: Mask, protocol: Protocol) -> None:
        self.levels, self.mask, self.protocol = levels, mask, protocol
        self.prepared: dict[object, Any] = {}

    @cached_property
    def _scale(self) -> _Scale:
        full, scaling = full_scale(self.levels), self.protocol.scaling
        low, high = int(self.levels.min()), int(self.levels.max())
        every_level = np.arange(full + 1).clip(low, high)
        if scaling == "minmax-truncated":
            stretched = stretch_to_8_bits(every_level.astype(self.levels.dtype)[None, None])
            return _Scale(stretched[0, 0].astype(np.int64), 0, 255, 255)
        return _Scale(every_level, *anchors(low, high, full, scaling), full)

    @cached_property
    def scaled_by_level(self) -> Floats:
        """`p` for each level."""
        replacements, zero_level, one_level, full = self._scale
        return scaled_levels(zero_level, one_level, full, self.protocol.scaling)[replacements]

    @property
    def span(self) -> int:
        """The number of steps from `p` = 0 to `p` = 1."""
        return self._scale.one_level - self._scale.zero_level

    @cached_property
    def steps(self) -> Levels:
        """The image `p * span`, in integers, whose sums are exact."""
        if self.protocol.scaling == "minmax-truncated":
            return look_up(self._scale.replacements.astype(np.uint8), self.levels)
        return np.asarray(self.levels - self.levels.dtype.type(self._scale.zero_level))

    @cached_property
    def total_steps(self) -> int:
        """The sum of `p * span` over the image."""
        return total(self.steps)

    @cached_property
    def eight_bits_by_level(self) -> Levels:
        """`floor(p * 255)` for each level."""
        return np.asarray(np.floor(self.scaled_by_level * 255), np.uint8)

    @property
    def last_threshold_by_level(self) -> Integers:
        """For each level, the index of the highest threshold of the curves that it passes."""
        (replacements, zero_level, one_level, full), protocol = self._scale, self.protocol
        rules = protocol.scaling, protocol.grid, protocol.thresholds, protocol.threshold
        firsts = first_levels(zero_level, one_level, full, *rules)[0, CURVE]
        return firsts.searchsorted(replacements, "right") - 1

    @property
    def passes_fixed(self) -> Flags:
        """For each level, whether it passes the fixed threshold."""
        p, threshold = self.scaled_by_level, self.protocol.threshold
        return p > threshold if self.protocol.strict_fixed else p >= threshold

    @property
    def passes_adaptive(self) -> Flags:
        """For each level, whether it reaches twice the map's mean, or else 1."""
        doubled, pixels = 2 * self.total_steps, self.levels.size
        if doubled >= self.span * pixels:
            return self.scaled_by_level >= 1
        return (self._scale.replacements - self._scale.zero_level) * pixels >= doubled

    @cached_property
    def fixed_map(self) -> Levels:
        """The binary map `b`: the map cut at the fixed threshold."""
        return self.where(self.passes_fixed)

    def where(self, passes: Flags) -> Levels:
        """The map as 0 and 1, from a test on `p` that holds from some level upwards."""
        return (self.levels >= len(passes) - int(np.count_nonzero(passes))).view(np.uint8)


def look_up(table: NDArray[Any], levels: Levels) -> NDArray[Any]:
    """`table[levels]`. For 8-bit levels OpenCV does this several times as fast as NumPy."""
    return cv2.LUT(levels, table) if len(table) == 256 else table[levels]


def total(levels: Levels) -> int:
    """The sum of an image. OpenCV adds in float64, which is exact for any image that we accept."""
    return int(cv2.sumElems(levels)[0])


Subject = TypeVar("Subject", Mask, Pair)
Result = TypeVar("Result")


def once(prepare: Callable[[Subject], Result]) -> Callable[[Subject], Result]:
    """Keep a function's result with its mask or pair, so that other maps or scores share it."""

    @wraps(prepare)
    def prepared(subject: Subject) -> Result:
        if prepare not in subject.prepared:
            subject.prepared[prepare] = prepare(subject)
        result: Result = subject.prepared[prepare]
        return result

    return prepared
