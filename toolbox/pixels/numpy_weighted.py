"""The two pixel sums of weighted F, on NumPy and OpenCV. docs/architecture.md derives them.

Both are local, so they are taken tile by tile, and only where they can be non-zero. A mask is a
uint8 array of 0 and 1, and `extent` is the box around its object.
"""

from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np

from toolbox.pixels.arrays import Floats, Integers, Levels
from toolbox.pixels.boxes import Box
from toolbox.pixels.numpy_distances import (
    nearest_object_pixels,
    squared_distances,
    squared_distances_at,
)
from toolbox.pixels.weights import (
    DISCOUNT_BITS,
    FILTER_RADIUS,
    FIXED_DISCOUNT,
    GAUSSIAN,
    REACH,
    RING_RADIUS,
)

#: Tiles bound the memory. The second size also keeps OpenCV's float32 distance transform exact,
#: and a tile's sum within 64 bits.
FILTER_TILE = 512
DISTANCE_TILE = 1024
#: Finding the distance of single pixels costs as much as a whole transform of this many pixels:
#: for each of them, and once for setting up.
SPARSE_COST, SPARSE_SET_UP = 16, 15_000
#: Picking out the pixels that count pays if they are less than this share of their box.
PICKED_SHARE = 0.4

_DISCOUNT = FIXED_DISCOUNT.astype(np.int64)


def object_error(maps: Levels, mask: Levels, extent: Box, one_levels: Sequence[int]) -> Floats:
    """Per map, the sum over the object of the lesser of the error and its filtered value."""
    sums = np.zeros(len(maps))
    for tile in extent.tiles(FILTER_TILE):
        part = _object_in(tile, mask, extent)
        if part is None:
            continue
        window = part.grown(FILTER_RADIUS + RING_RADIUS, mask.shape)
        inner = part.within(window)
        neighbours = None
        for index, (levels, one_level) in enumerate(zip(maps, one_levels, strict=True)):
            errors = one_level - levels[window]
            own = errors[inner] * mask[part]
            if not own.any():
                continue
            ring, nearest = neighbours = neighbours or nearest_object_pixels(mask[window])
            errors.ravel()[ring] = errors.take(nearest)
            filtered = cv2.sepFilter2D(
                errors, cv2.CV_64F, GAUSSIAN, GAUSSIAN, borderType=cv2.BORDER_CONSTANT
            )
            sums[index] += np.minimum(filtered[inner], own).sum()
    return sums


def background_discount(
    maps: Levels, mask: Levels, extent: Box, zero_levels: Sequence[int]
) -> Floats:
    """Per map, the sum over the background of `(2 - weight) * (level - zero_level)`.

    The maps share the search for distances. The sums are in integers, so that a map's result
    does not depend on the other maps.
    """
    sums = [0] * len(maps)
    for tile in extent.grown(REACH, mask.shape).tiles(DISTANCE_TILE):
        sites = _object_in(tile.grown(REACH, mask.shape), mask, extent)
        if sites is None:
            continue
        near = tile.clipped(sites.grown(REACH, mask.shape))
        above_zero = (levels[near] > zero for levels, zero in zip(maps, zero_levels, strict=True))
        wrong = (reduce(np.logical_or, above_zero) > mask[near].view(bool)).view(np.uint8)
        part = near.shrunk_to(wrong)
        if part is None:
            continue
        window = part.joined(sites).clipped(part.grown(REACH, mask.shape))
        pixels, squared = _distances(mask[window], part.within(window), wrong[part.within(near)])
        discounts = _DISCOUNT.take(squared, mode="clip")
        for index, (levels, zero) in enumerate(zip(maps, zero_levels, strict=True)):
            sums[index] += int(np.einsum("i,i", discounts, levels[part].ravel()[pixels] - zero))
    return np.array([total / 2**DISCOUNT_BITS for total in sums])


def _object_in(box: Box, mask: Levels, extent: Box) -> Box | None:
    """The bounds of the object's pixels in a box, which overlaps the extent."""
    box = box.clipped(extent)
    return extent if box == extent else box.shrunk_to(mask[box])


def _distances(mask: Levels, part: Box, wanted: Levels) -> tuple[Integers | slice, Levels]:
    """A flat index into `part` that holds its `wanted` pixels, and the squared distances there."""
    count = np.count_nonzero(wanted)
    if count * SPARSE_COST + SPARSE_SET_UP < mask.size:
        pixels = np.flatnonzero(wanted.view(bool))
        (top, _, left, right), rows = part.edges, pixels // wanted.shape[1]
        return pixels, squared_distances_at(mask, rows + top, pixels - rows * (right - left) + left)
    chosen = np.flatnonzero(wanted.view(bool)) if count < PICKED_SHARE * part.area else slice(None)
    return chosen, squared_distances(mask)[part].ravel()[chosen]
