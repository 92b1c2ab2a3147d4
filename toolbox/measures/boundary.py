"""Scores of a band along the object's outline: mean boundary accuracy and boundary IoU."""

import math

import cv2
import numpy as np

from toolbox.measures.batch import ratio
from toolbox.measures.morphology import dilated, eroded
from toolbox.measures.pair import Mask, Pair, look_up, once
from toolbox.measures.registry import Reads, mean_and_max, register, register_curve
from toolbox.pixels.arrays import Flags, Floats, Integers, Levels, full_scale
from toolbox.pixels.boxes import Box
from toolbox.pixels.levels import foreground


@register("mBA", Reads.PIXELS)
def mba(pair: Pair) -> float:
    """Mean boundary accuracy (Cheng et al., CVPR 2020), of the unscaled map."""
    box, bands = _accuracy_bands(pair.mask)
    right = foreground(pair.levels[box], 128, full_scale(pair.levels)) == pair.mask.pixels[box]
    return float(
        np.mean([np.count_nonzero(right & band) / np.count_nonzero(band) for band in bands])
    )


@once
def _accuracy_bands(mask: Mask) -> tuple[Box, list[Flags]]:
    """Five bands of growing width along the outline. With no outline, the whole image."""
    shape = mask.pixels.shape
    if mask.box is None or mask.pixels.all():
        return Box(slice(None), slice(None)), [np.ones(shape, bool)]
    radii = [1 + int((sum(shape) / 300 - 1) / 5 * step) for step in range(5)]
    box = mask.box.grown(max(radii), shape)
    bands = {radius: _band(mask.pixels[box], radius) for radius in set(radii)}
    return box, [bands[radius] for radius in radii]


def _band(image: Levels, radius: int) -> Flags:
    """The pixels with both foreground and background within OpenCV's ellipse of that radius."""
    ellipse = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
    half_widths = (ellipse[radius:].sum(axis=1) // 2).tolist()
    return np.asarray(dilated(image, half_widths) & dilated(image ^ 1, half_widths)).view(bool)


@register_curve(Reads.PIXELS, points=256)
def biou(pair: Pair) -> Floats:
    """Boundary IoU (Cheng et al., CVPR 2021) as BiRefNet has it, at the 256 levels of the map."""
    band = _inner_band(look_up(pair.eight_bits_by_level, pair.levels))
    inside, anywhere = (
        _at_or_above(levels) for levels in (band[_true_band(pair.mask)], band[band > 0])
    )
    anywhere[0] = band.size
    return ratio(inside, anywhere - inside + inside[0])


mean_and_max("biou", "boundary IoU", "biou")


def _inner_band(image: Levels) -> Levels:
    """The image minus its erosion by 2% of the diagonal."""
    return np.asarray(image - eroded(image, max(1, round(0.02 * math.hypot(*image.shape)))))


@once
def _true_band(mask: Mask) -> Flags:
    return _inner_band(mask.pixels).view(bool)


def _at_or_above(levels: Levels) -> Integers:
    return np.bincount(levels, minlength=256)[::-1].cumsum()[::-1]
