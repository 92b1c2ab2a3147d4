"""The kernels on NumPy and OpenCV. The work on a mask is done once for all its maps."""

from collections.abc import Sequence

import cv2
import numpy as np

from toolbox.pixels import numpy_weighted
from toolbox.pixels.arrays import Integers, Levels, full_scale
from toolbox.pixels.boxes import Box, bounds_of_lines
from toolbox.pixels.levels import anchors
from toolbox.pixels.statistics import Stack, Statistics, centroid_cut, reduce_counts
from toolbox.protocols import Protocol

#: Pixels are counted in squares of this side. OpenCV's float32 counts are exact up to 2**24.
COUNT_TILE = 2048
#: The number of one of the four blocks of S, and a part of that block.
Piece = tuple[int, Box]

# glibc returns freed memory to the system at once, until it has seen one large block freed. The
# kernels would then spend 40% of their time on page faults. This block is never touched.
np.empty(2**24, np.uint8)


def statistics(stacks: Sequence[Stack], protocol: Protocol, weighted: bool) -> Statistics:
    parts = []
    for stack in stacks:
        groups = [stack.maps] if len(stack.masks) == 1 else stack.maps[:, None]
        for maps, mask in zip(groups, stack.masks, strict=True):
            maps, mask = np.ascontiguousarray(maps), np.ascontiguousarray(mask)
            parts.append(_against_one_mask(maps, mask.view(np.uint8), protocol, weighted))
    return Statistics.join(parts)


def _against_one_mask(maps: Levels, mask: Levels, protocol: Protocol, weighted: bool) -> Statistics:
    per_row = cv2.reduce(mask, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
    per_column = cv2.reduce(mask, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
    count = _count_8_bits if maps.itemsize == 1 else _count_16_bits
    histogram, moments = count(maps, mask, _blocks(per_row, per_column, protocol.centroid))
    object_error = background_discount = np.zeros(len(maps))
    if weighted and (extent := bounds_of_lines(per_row, per_column)):
        ends = zip(maps.min((1, 2)).tolist(), maps.max((1, 2)).tolist(), strict=True)
        zero_levels, one_levels = zip(
            *(anchors(low, high, full_scale(maps), protocol.scaling) for low, high in ends),
            strict=True,
        )
        object_error = numpy_weighted.object_error(maps, mask, extent, one_levels)
        background_discount = numpy_weighted.background_discount(maps, mask, extent, zero_levels)
    return Statistics(histogram, moments, object_error, background_discount)


def _blocks(per_row: Levels, per_column: Levels, centroid: str) -> list[Piece]:
    """The four blocks of S, from the object's pixels in each row and each column.

    A large block comes in several pieces, and an empty one in none.
    """
    height, width, area = len(per_row), len(per_column), int(per_row.sum())
    y = centroid_cut(int(per_row @ np.arange(height)), area, centroid)
    x = centroid_cut(int(per_column @ np.arange(width)), area, centroid)
    edges = [(0, y, 0, x), (0, y, x, width), (y, height, 0, x), (y, height, x, width)]
    return [
        (block, piece) for block in range(4) for piece in Box.of(*edges[block]).tiles(COUNT_TILE)
    ]


def _count_8_bits(maps: Levels, mask: Levels, pieces: list[Piece]) -> tuple[Integers, Integers]:
    counts = np.zeros((len(maps), 4, 2, 256))
    for levels, own_counts in zip(maps, counts, strict=True):
        for block, piece in pieces:
            images = [mask[piece], levels[piece]]
            own_counts[block] += cv2.calcHist(images, [0, 1], None, [2, 256], [0, 2, 0, 256])
    return reduce_counts(counts.astype(np.int64))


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
