"""Scores of the object's outline: displacement error, mean boundary accuracy, boundary IoU.

They take another pass over the pixels, on the CPU, whichever backend is chosen.
"""

import math

import cv2
import numpy as np

from toolbox.measures.batch import ratio
from toolbox.measures.pair import Mask, Pair, once_per_mask
from toolbox.measures.registry import UNBOUNDED, Reads, mean_and_max, register, register_curve
from toolbox.pixels.arrays import Flags, Floats, Integers, Levels, full_scale
from toolbox.pixels.boxes import Box, bounds
from toolbox.pixels.levels import foreground


@register("BDE", Reads.PIXELS, lower_is_better=True, bounds=UNBOUNDED)
def bde(pair: Pair) -> float:
    """Boundary displacement error (Freixenet et al., ECCV 2002), in pixels."""
    ours = _outline(pair.where(pair.scaled_by_level >= pair.protocol.threshold))
    theirs = _mask_outline(pair.mask)
    return (_mean_distance(ours, theirs) + _mean_distance(theirs, ours)) / 2


def _outline(image: Levels) -> Integers:
    """The points of non-zero central-difference gradient; for a constant image, its frame."""
    padded = cv2.copyMakeBorder(image, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    edge = (padded[2:, 1:-1] != padded[:-2, 1:-1]) | (padded[1:-1, 2:] != padded[1:-1, :-2])
    if not edge.any():
        edge[[0, -1]] = edge[:, [0, -1]] = True
    return np.column_stack(np.divmod(np.flatnonzero(edge), image.shape[1]))


@once_per_mask
def _mask_outline(mask: Mask) -> Integers:
    return _outline(mask.pixels)


def _mean_distance(points: Integers, targets: Integers) -> float:
    from scipy.spatial import KDTree

    tree = KDTree(targets, leafsize=32, balanced_tree=False)
    return float(tree.query(points)[0].mean())


@register("mBA", Reads.PIXELS)
def mba(pair: Pair) -> float:
    """Mean boundary accuracy (Cheng et al., CVPR 2020), of the unscaled map."""
    box, bands = _accuracy_bands(pair.mask)
    right = foreground(pair.levels[box], 128, full_scale(pair.levels)) == pair.mask.pixels[box]
    return float(
        np.mean([np.count_nonzero(right & band) / np.count_nonzero(band) for band in bands])
    )


@once_per_mask
def _accuracy_bands(mask: Mask) -> tuple[Box, list[Flags]]:
    """Five bands of growing width along the outline. With no outline, the whole image."""
    shape = mask.pixels.shape
    radii = [1 + int((sum(shape) / 300 - 1) / 5 * step) for step in range(5)]
    box = bounds(mask.pixels)
    if box is None or mask.pixels.all():
        return Box(slice(None), slice(None)), [np.ones(shape, bool)]
    box = box.grown(max(radii), shape)
    inside = mask.pixels[box]
    bands = {radius: _grow(inside, radius) & _grow(inside ^ 1, radius) for radius in set(radii)}
    return box, [bands[radius].view(bool) for radius in radii]


def _grow(image: Levels, radius: int) -> Levels:
    """Dilation by OpenCV's ellipse, row by row: its cost is the radius, not the radius squared."""
    ellipse = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
    widened, width, grown = image, 1, image.copy()
    for offset, row in zip(range(radius, -1, -1), ellipse[: radius + 1], strict=True):
        if row.sum() > width:
            widened = cv2.dilate(widened, np.ones((1, int(row.sum()) - width + 1), np.uint8))
            width = int(row.sum())
        grown[offset:] |= widened[: max(len(image) - offset, 0)]
        grown[: max(len(image) - offset, 0)] |= widened[offset:]
    return grown


@register_curve(Reads.PIXELS, points=256)
def biou(pair: Pair) -> Floats:
    """Boundary IoU (Cheng et al., CVPR 2021) as BiRefNet has it, at the 256 levels of the map."""
    table = np.floor(pair.scaled_by_level * 255).clip(0, 255).astype(np.uint8)
    eight_bits = cv2.LUT(pair.levels, table) if len(table) == 256 else table[pair.levels]
    band, true_band = _inner_band(eight_bits), _true_band(pair.mask)
    inside, anywhere = (
        _at_or_above(levels) for levels in (band[true_band.view(bool)], band[band > 0])
    )
    anywhere[0] = band.size
    return ratio(inside, anywhere - inside + inside[0])


mean_and_max("biou", "boundary IoU", "biou")


def _inner_band(image: Levels) -> Levels:
    """The image minus its erosion by 2% of the diagonal, with 0 outside."""
    reach = max(1, round(0.02 * math.hypot(*image.shape)))
    eroded = cv2.copyMakeBorder(image, reach, reach, reach, reach, cv2.BORDER_CONSTANT, value=0)
    for _ in range(2):
        # A running minimum whose window doubles at each step.
        window = 1
        while shift := min(window, 2 * reach + 1 - window):
            eroded = np.minimum(eroded[:-shift], eroded[shift:])
            window += shift
        eroded = eroded.T
    return np.asarray(image - eroded)


@once_per_mask
def _true_band(mask: Mask) -> Levels:
    return _inner_band(mask.pixels)


def _at_or_above(levels: Levels) -> Integers:
    return np.bincount(levels, minlength=256)[::-1].cumsum()[::-1]
