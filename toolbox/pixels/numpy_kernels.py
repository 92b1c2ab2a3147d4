"""The reference kernels, on NumPy and OpenCV. Work on a mask is done once for all its maps."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from toolbox.pixels import numpy_weighted
from toolbox.pixels.arrays import Integers, Levels, full_scale
from toolbox.pixels.levels import anchors
from toolbox.pixels.statistics import Stack, Statistics, centroid_cut, reduce_counts
from toolbox.protocols import Protocol

#: OpenCV returns counts in float32 and sums of squares in float64. Both are exact up to here.
EXACT_PIXELS = 2**21


def statistics(stacks: Sequence[Stack], protocol: Protocol, weighted: bool) -> Statistics:
    parts = []
    for stack in stacks:
        groups = [stack.maps] if len(stack.masks) == 1 else stack.maps[:, None]
        for maps, mask in zip(groups, stack.masks, strict=True):
            maps, mask = np.ascontiguousarray(maps), np.ascontiguousarray(mask)
            parts.append(_against_one_mask(maps, mask.view(np.uint8), protocol, weighted))
    return Statistics.join(parts)


def _against_one_mask(maps: Levels, mask: Levels, protocol: Protocol, weighted: bool) -> Statistics:
    count = _count_8_bits if maps.itemsize == 1 else _count_16_bits
    histogram, moments = count(maps, mask, list(_block_pieces(mask, protocol.centroid)))
    object_error = background_discount = np.zeros(len(maps))
    if weighted:
        low, high = maps.min((1, 2)).astype(int), maps.max((1, 2)).astype(int)
        zero_level, one_level = anchors(low, high, full_scale(maps), protocol.scaling)
        object_error = numpy_weighted.object_error(maps, mask, one_level.tolist())
        background_discount = numpy_weighted.background_discount(maps, mask, zero_level.tolist())
    return Statistics(histogram, moments, object_error, background_discount)


Piece = tuple[int, tuple[slice, slice]]


def _block_pieces(mask: Levels, centroid: str) -> Iterator[Piece]:
    """The four blocks of S by number, large ones in several pieces, empty ones in none."""
    height, width = mask.shape
    per_column = cv2.reduce(mask, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
    per_row = cv2.reduce(mask, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
    area = int(per_row.sum())
    x = centroid_cut(int(per_column @ np.arange(width)), area, centroid)
    y = centroid_cut(int(per_row @ np.arange(height)), area, centroid)
    blocks = [(0, y, 0, x), (0, y, x, width), (y, height, 0, x), (y, height, x, width)]
    for block, (top, bottom, left, right) in enumerate(blocks):
        for column in range(left, right, EXACT_PIXELS):
            columns = slice(column, min(column + EXACT_PIXELS, right))
            step = EXACT_PIXELS // (columns.stop - column)
            for row in range(top, bottom, step):
                yield block, (slice(row, min(row + step, bottom)), columns)


def _count_8_bits(maps: Levels, mask: Levels, pieces: list[Piece]) -> tuple[Integers, Integers]:
    counts = np.zeros((len(maps), 4, 2, 256), np.int64)
    for levels, own_counts in zip(maps, counts, strict=True):
        for block, piece in pieces:
            found = cv2.calcHist(
                [mask[piece], levels[piece]], [0, 1], None, [2, 256], [0, 2, 0, 256]
            )
            own_counts[block] += found.astype(np.int64)
    return reduce_counts(counts)


def _count_16_bits(maps: Levels, mask: Levels, pieces: list[Piece]) -> tuple[Integers, Integers]:
    """A histogram per block would outweigh the image, so the moments come from the pixels."""
    histogram = np.zeros((len(maps), 2, 65536), np.int64)
    moments = np.zeros((len(maps), 4, 2, 3), np.int64)
    for block, piece in pieces:
        inside = mask[piece].view(bool)
        for pair, levels in enumerate(maps):
            for side, values in enumerate([levels[piece][~inside], levels[piece][inside]]):
                wide = values.astype(np.int64)
                np.add.at(histogram[pair, side], wide, 1)
                moments[pair, block, side] += wide.size, wide.sum(), wide @ wide
    return histogram, moments
