"""DAVIS's region similarity J and contour accuracy F (Perazzi et al., CVPR 2016).

They follow davis2017-evaluation, for one object and no void pixels.
"""

import math
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from toolbox.measures.morphology import dilated
from toolbox.measures.pair import Mask, Pair, once
from toolbox.measures.registry import Reads, register
from toolbox.pixels.arrays import Floats, Levels
from toolbox.pixels.boxes import Box, tiles

#: Two contours meet within this share of the image's diagonal.
TOLERANCE = 0.008
#: Contours are dilated only in those tiles of this side that the mask's contour crosses.
TILE = 400
#: A pixel with its right, lower and lower-right neighbours.
_CORNER = np.ones((2, 2), np.uint8)


@register("J", Reads.PIXELS)
@once
def davis_j(pair: Pair) -> float:
    """IoU, but 1 if both the map and the mask are empty."""
    union = np.count_nonzero(pair.fixed_map | pair.mask.pixels)
    return np.count_nonzero(pair.fixed_map & pair.mask.pixels) / union if union else 1.0


@register("contour F", Reads.PIXELS)
@once
def davis_f(pair: Pair) -> float:
    contour, truth = _contour(pair.fixed_map), _mask_contour(pair.mask)
    length = np.count_nonzero(contour)
    if not (length and truth.length):
        return float(length == truth.length)
    found = sum(
        np.count_nonzero(
            dilated(contour[around], truth.disc)[piece.within(around)] & truth.pixels[piece]
        )
        for piece, around in truth.pieces
    )
    precision = np.count_nonzero(contour & truth.surroundings) / length
    recall = found / truth.length
    return 2 * precision * recall / (precision + recall) if found else 0.0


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


def _contour(image: Levels) -> Levels:
    """The pixels that differ from their right, lower or lower-right neighbour."""
    return cv2.morphologyEx(image, cv2.MORPH_GRADIENT, _CORNER, anchor=(0, 0))


class _MaskContour(NamedTuple):
    pixels: Levels
    length: int
    #: The tolerance, as the half-widths of a disc's rows.
    disc: list[int]
    #: Boxes that cover the contour, each with the same box grown by the tolerance.
    pieces: list[tuple[Box, Box]]
    #: The pixels within the tolerance of the contour.
    surroundings: Levels


@once
def _mask_contour(mask: Mask) -> _MaskContour:
    contour = _contour(mask.pixels)
    height, width = contour.shape
    radius = math.ceil(TOLERANCE * math.sqrt(height**2 + width**2))
    disc = [math.isqrt(radius**2 - offset**2) for offset in range(radius + 1)]
    boxes = (tile.shrunk_to(contour[tile]) for tile in tiles(contour.shape, TILE))
    pieces = [(box, box.grown(radius, contour.shape)) for box in boxes if box]
    surroundings = np.zeros_like(contour)
    for _, around in pieces:
        surroundings[around] |= dilated(contour[around], disc)
    return _MaskContour(contour, np.count_nonzero(contour), disc, pieces, surroundings)
