"""From maps and masks in any number type to integer levels.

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
    at_least_float32,
    cast,
    full_scale,
    is_float,
    is_tensor,
    namespace,
    stack_rows,
    type_name,
)

#: Past this a pair needs gigabytes, and 32-bit pixel offsets on the GPU come into view.
MAX_PIXELS = 80_000_000
#: The most that a JPEG can hold. Some scores cost memory by the square of the longer side.
MAX_SIDE = 65_535
#: Interpolating probabilities in float32 can overshoot by a few ulps.
ROUNDING_SLACK = 1e-5

#: How a probability times 255 becomes a level.
Quantize = Literal["round", "truncate"]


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
                f"{span}, but floats are probabilities in [0, 1]; apply a sigmoid to logits (or "
                "give a meter logits=True), divide levels by 255, or clamp what interpolation "
                "overshot"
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
    lowest = images.amin((1, 2)) if is_tensor(images) else images.min((1, 2))
    return stack_rows([lowest, peaks(images)])


def map_levels(maps: Array, quantize: Quantize = "round") -> tuple[Array, list[Range]]:
    """Integers are levels. Floats are probabilities, brought to 8 bits as for saving a PNG."""
    kind = type_name(maps)
    if kind in ("uint8", "uint16"):
        return maps, []
    if kind == "bool":
        return cast(as_flags(maps), "uint8") * 255, []
    ranges = [Range("map", is_float(maps), extremes(maps))]
    return _to_8_bits(maps, 255, quantize), ranges


def mask_levels(masks: Array, deep: bool = False) -> tuple[Array, list[Range]]:
    """Masks as the uint8 levels that their PNG files would hold.

    Floats run to 1 or to 255, and 16-bit masks to 255 or to 65535, each image on its own scale.
    `deep` says that the masks were uint16 before they were moved to torch.
    """
    kind = type_name(masks)
    if kind in ("uint8", "bool"):
        return map_levels(masks)
    if deep or kind == "uint16":
        masks = cast(masks, "int32")
        steps = 1 + 256 * (peaks(masks) > 255)[:, None, None]
        return cast((masks + steps // 2) // steps, "uint8"), []
    span = Range("mask", is_float(masks), extremes(masks))
    scale = 1 + 254 * cast(span.extremes[1] < 1.5, "float32")[:, None, None]
    return _to_8_bits(masks, scale, "round"), [span]


def _to_8_bits(images: Array, scale: Array, quantize: Quantize) -> Array:
    """Floats are multiplied by `scale` first. Integers only change their type."""
    with np.errstate(all="ignore"):  # The range check reports NaN and overflow.
        if is_float(images):
            images = at_least_float32(images) * scale
            if quantize == "round":
                namespace(images).round(images, out=images)
        return cast(images, "uint8")


def as_flags(images: Array) -> Array:
    """Booleans whose bytes are 0 and 1, as the kernels need. Pillow's are 0 and 255."""
    return images.view(namespace(images).uint8) != 0


def peaks(images: Array) -> Array:
    """The greatest value of each image."""
    return images.amax((1, 2)) if is_tensor(images) else images.max((1, 2))


def mask_facts(levels: Array) -> Array:
    """Of uint8 masks, as (3, images): the peak, and whether levels 1, and 2 to 254, occur."""
    # Only level 1 becomes 255 under the xor. Adding 1 turns the levels 255, 0 and 1 into 0, 1, 2.
    has_one, has_grey = peaks(levels ^ 254) == 255, peaks(levels + 1) > 2
    return stack_rows([peaks(levels), has_one, has_grey])


def foreground(masks: Array, threshold: int, white: int) -> Array:
    """Where integer masks whose scale ends at `white` exceed `threshold`, on the 8-bit scale."""
    return masks > (2 * threshold + 1) * white // 510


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
