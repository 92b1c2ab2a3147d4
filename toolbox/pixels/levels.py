"""From maps and masks in any number type to integer levels and a boolean foreground.

Arrays are (images, height, width). Nothing here reads a value back from a GPU: ranges are
measured on the device and checked when they reach the host.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from toolbox.errors import InputError
from toolbox.pixels.arrays import (
    Array,
    cast,
    deep_type,
    full_scale,
    is_float,
    is_tensor,
    namespace,
)

#: Past this a pair needs gigabytes, and 32-bit pixel offsets on the GPU come into view.
MAX_PIXELS = 80_000_000
#: The most that a JPEG can hold. Some scores cost memory by the square of the longer side.
MAX_SIDE = 65_535
#: Interpolating probabilities in float32 can overshoot by a few ulps.
ROUNDING_SLACK = 1e-5


@dataclass(frozen=True)
class Range:
    """The least and greatest value of each image of a batch, still to be checked."""

    role: Literal["map", "mask"]
    floating: bool
    #: (2, images), on the images' device.
    extremes: Array

    def check(self) -> None:
        for low, high in zip(*self.extremes.tolist(), strict=True):
            if fault := self._fault(low, high):
                raise InputError(fault)

    def _fault(self, low: float, high: float) -> str | None:
        if math.isnan(low) or math.isnan(high):
            return f"the {self.role} holds NaN; find where it arises, or apply nan_to_num"
        span = f"the {self.role} runs from {low:g} to {high:g}"
        if not self.floating:
            if low >= 0 and high <= 255:
                return None
            return f"{span}, but integers are levels from 0 to 255; use uint16 for 16-bit levels"
        if low >= -ROUNDING_SLACK and high <= 1 + ROUNDING_SLACK:
            return None
        if self.role == "map":
            return (
                f"{span}, but floats are probabilities in [0, 1]; apply a sigmoid to logits, "
                "divide levels by 255, or clamp what interpolation overshot"
            )
        if low >= 0 and high == 255:
            return None
        return f"{span}; give masks as bool, 0/1 or 0/255, and the map before the mask"


def check_size(height: int, width: int) -> None:
    if not 0 < height * width <= MAX_PIXELS:
        raise InputError(
            f"the image is {width:,} x {height:,}, outside the limit of 1 to {MAX_PIXELS:,} "
            "pixels; shrink or tile it"
        )
    if max(height, width) > MAX_SIDE:
        raise InputError(
            f"the image is {width:,} x {height:,}, past the limit of {MAX_SIDE:,} pixels on a "
            "side; shrink or tile it"
        )


def extremes(images: Array) -> Array:
    """The least and the greatest value of each image, as (2, images)."""
    xp = namespace(images)
    if is_tensor(images):
        return xp.stack([images.amin((1, 2)), images.amax((1, 2))])
    return np.array([images.min((1, 2)), images.max((1, 2))])


def map_levels(maps: Array) -> tuple[Array, list[Range]]:
    """Integers are levels. Floats are probabilities, rounded to 8 bits as saving a PNG would."""
    xp = namespace(maps)
    if maps.dtype == xp.uint8:
        return maps, []
    if maps.dtype == xp.uint16:
        return cast(maps, deep_type(maps)), []
    if maps.dtype == xp.bool:
        return cast(maps.view(xp.uint8) != 0, "uint8") * 255, []
    ranges = [Range("map", is_float(maps), extremes(maps))]
    with np.errstate(all="ignore"):  # NaN and overflow are the range check's to report.
        if is_float(maps):
            maps = (cast(maps, "float32") if maps.itemsize < 4 else maps) * 255
            xp.round(maps, out=maps)
        return cast(maps, "uint8"), ranges


def mask_foreground(masks: Array, threshold: int) -> tuple[Array, list[Range]]:
    """The foreground of masks held in memory, each of which may be 0/1 or 0/255."""
    xp = namespace(masks)
    if masks.dtype == xp.bool:
        # Pillow's booleans are the bytes 0 and 255, and the kernels count on 0 and 1.
        return masks.view(xp.uint8) != 0, []
    deep, unsigned = masks.dtype == xp.uint16, masks.dtype in (xp.uint8, xp.uint16)
    if deep or masks.dtype == xp.int8:
        masks = cast(masks, "int32")
    span = extremes(masks)
    peak = span[1][:, None, None]
    white = 1 + 254 * (peak > 1.5)
    if deep:
        white = white + (65535 - 255) * (peak > 255)
    ranges = [] if unsigned else [Range("mask", is_float(masks), span)]
    return foreground(masks, threshold, white), ranges


def foreground(masks: Array, threshold: int, white: Array) -> Array:
    """Where a mask whose scale ends at `white` exceeds `threshold`, once rounded to 8 bits."""
    if is_float(masks):
        return masks >= (2 * threshold + 1) * white / 510
    highest_background = (2 * threshold + 1) * white // 510
    # In the masks' own type, so that they are not widened for the comparison.
    return masks > cast(highest_background, str(masks.dtype).removeprefix("torch."))


def anchors(low: Array, high: Array, full: int, scaling: str) -> tuple[Array, Array]:
    """The levels at which the scaled map is 0 and 1, given its least and greatest level.

    Written without branches on the values, so that it runs on a GPU without waiting for it.
    """
    if scaling == "none":
        return low * 0, high * 0 + full
    if scaling == "peak":
        return low * 0, high + (high == 0) * full
    constant = low == high
    return low - constant * low, high + constant * (full - high)


def stretch_to_8_bits(levels: Array) -> Array:
    """Min-max scaling that truncates. It is not linear, so it comes before the kernels."""
    low, high = cast(extremes(levels), "int32")[:, :, None, None]
    zero_level, one_level = anchors(low, high, full_scale(levels), "minmax")
    stretched = levels - cast(zero_level, "int32")
    stretched *= 255
    stretched //= cast(one_level - zero_level, "int32")
    return cast(stretched, "uint8")
