"""DAVIS's region similarity J and contour accuracy F (Perazzi et al., CVPR 2016).

They follow davis2017-evaluation, for one object and no void pixels.
"""

import math
from functools import partial

import cv2
import numpy as np

from toolbox.measures.morphology import dilated
from toolbox.measures.pair import Mask, Pair, once
from toolbox.measures.registry import Reads, register
from toolbox.pixels.arrays import Floats, Integers, Levels
from toolbox.pixels.boxes import tiles

#: Two contours meet within this share of the image's diagonal.
TOLERANCE = 0.008
#: Contours are dilated only in those tiles of this side that are near the mask's contour.
TILE = 512
MAP_BIT, MASK_BIT = 1, 2


@register("J", Reads.PIXELS)
@once
def davis_j(pair: Pair) -> float:
    """IoU, but 1 if both the map and the mask are empty."""
    union = np.count_nonzero(pair.fixed_map | pair.mask.pixels)
    return np.count_nonzero(pair.fixed_map & pair.mask.pixels) / union if union else 1.0


@register("contour F", Reads.PIXELS)
@once
def davis_f(pair: Pair) -> float:
    # Each image takes one bit of a pixel, so that every operation serves both.
    both = pair.mask.pixels + pair.mask.pixels
    both |= pair.fixed_map
    contours = _contours(both)
    lengths = _count(contours)
    if not all(lengths):
        return float(not any(lengths))
    precision, recall = _matched(contours, pair.mask) / lengths
    return float(2 * precision * recall / (precision + recall)) if recall else 0.0


@register("J&F", Reads.PIXELS)
def davis_jf(pair: Pair) -> float:
    return (davis_j(pair) + davis_f(pair)) / 2


@register("J recall", Reads.PIXELS)
def davis_j_recall(pair: Pair) -> float:
    return float(davis_j(pair) > 0.5)


@register("contour F recall", Reads.PIXELS)
def davis_f_recall(pair: Pair) -> float:
    return float(davis_f(pair) > 0.5)


def decay(frames: Floats) -> float:
    """The mean of a sequence's first quarter, minus the mean of its last quarter."""
    first_end, last_start = ((quarter * (len(frames) - 1) + 2) // 4 for quarter in (1, 3))
    first, last = frames[: first_end + 1], frames[last_start:]
    return math.fsum(first) / len(first) - math.fsum(last) / len(last)


_register_decay = partial(register, reads=Reads.FRAMES, lower_is_better=True, bounds=(-1.0, 1.0))
_register_decay("J decay", name="davis_j_decay", frames_of="davis_j")(decay)
_register_decay("contour F decay", name="davis_f_decay", frames_of="davis_f")(decay)


def _contours(bits: Levels) -> Levels:
    """For each bit, the pixels that differ from their right, lower or lower-right neighbour."""
    padded: Levels = cv2.copyMakeBorder(bits, 0, 2, 0, 1, cv2.BORDER_REPLICATE)
    flat, stride = padded.ravel(), padded.shape[1]
    own = flat[: len(bits) * stride]
    contours: Levels = own ^ flat[1:][: len(own)]
    for offset in (stride, stride + 1):
        contours |= own ^ flat[offset:][: len(own)]
    contours = contours.reshape(-1, stride)
    # This column is not part of the image. Its neighbours were taken from the next row.
    contours[:, -1] = 0
    return contours


def _count(contours: Levels) -> list[int]:
    return [int(np.count_nonzero(contours & bit)) for bit in (MAP_BIT, MASK_BIT)]


def _matched(contours: Levels, mask: Mask) -> Integers:
    """How many pixels of the map's contour lie close to the mask's, and the reverse."""
    assert mask.box is not None
    radius = math.ceil(TOLERANCE * math.sqrt(sum(side**2 for side in mask.pixels.shape)))
    disc = [math.isqrt(radius**2 - offset**2) for offset in range(radius + 1)]
    nearby = contours[mask.box.grown(radius + 1, contours.shape)]
    matched = np.zeros(2, np.int64)
    for tile in tiles(nearby.shape, TILE):
        around = tile.grown(radius, nearby.shape)
        if nearby[around].max() >= MASK_BIT:
            reached = dilated(nearby[around], disc)[tile.within(around)]
            matched += _count(nearby[tile] * (reached == MAP_BIT | MASK_BIT).view(np.uint8))
    return matched
