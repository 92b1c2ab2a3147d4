"""The two pixel sums of weighted F, on NumPy and OpenCV. docs/architecture.md derives them.

Both are local, so they are taken tile by tile, and only where they can be non-zero. A mask is a
uint8 array of 0 and 1, and `extent` is the box around its object.
"""

from collections.abc import Iterable, Sequence
from functools import reduce

import cv2
import numpy as np

from toolbox.pixels.arrays import Floats, Integers, Levels
from toolbox.pixels.boxes import Box
from toolbox.pixels.numpy_distances import RUN, squared_distances, squared_distances_in_runs
from toolbox.pixels.numpy_nearest import nearest_object_pixels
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
#: The search in runs takes as long as OpenCV's transform of so many pixels: for each run, and
#: once for setting up.
RUN_COST, SEARCH_SET_UP = 25, 20_000

_DISCOUNT = FIXED_DISCOUNT.astype(np.int64)


def object_error(maps: Levels, mask: Levels, extent: Box, one_levels: Sequence[int]) -> Floats:
    """Per map, the sum over the object of the lesser of the error and its filtered value."""
    sums = np.zeros(len(maps))
    for tile in extent.tiles(FILTER_TILE):
        part = _object_in(tile, mask, extent)
        if part is None:
            continue
        # Where the object goes on beyond the tile, the nearest pixels may lie there.
        window = part.grown(FILTER_RADIUS + RING_RADIUS * (part != extent), mask.shape)
        counted = np.zeros(mask[window].shape, np.uint8)
        counted[part.within(window)] = mask[part]
        neighbours = None
        for index, (levels, one_level) in enumerate(zip(maps, one_levels, strict=True)):
            errors = one_level - levels[window]
            own = errors * counted
            if not own.max():
                continue
            ring, nearest = neighbours = neighbours or nearest_object_pixels(mask[window])
            errors.ravel()[ring] = errors.take(nearest)
            filtered = cv2.sepFilter2D(
                errors, cv2.CV_64F, GAUSSIAN, GAUSSIAN, borderType=cv2.BORDER_CONSTANT
            )
            sums[index] += np.minimum(filtered, own, out=filtered).sum()
    return sums


def background_discount(
    maps: Levels, mask: Levels, extent: Box, zero_levels: Sequence[int]
) -> Floats:
    """Per map, the sum over the background of `(2 - weight) * (level - zero_level)`.

    The maps share the search for distances. A tile's sum is in integers, so that a map's result
    does not depend on the other maps.
    """
    if mask.size <= SEARCH_SET_UP:
        # In a small image, finding the pixels that matter takes longer than taking them all.
        squared = squared_distances(mask)
        excess = [levels - zero for levels, zero in zip(maps, zero_levels, strict=True)]
        return _discounted(squared, excess)
    sums = np.zeros(len(maps))
    for tile in extent.grown(REACH, mask.shape).tiles(DISTANCE_TILE):
        sites = _object_in(tile.grown(REACH, mask.shape), mask, extent)
        if sites is None:
            continue
        near = tile.clipped(sites.grown(REACH, mask.shape))
        # The rows are filled up with zeros to whole runs.
        height, width = mask[near].shape
        padded = np.zeros((len(maps), height, -(-width // RUN) * RUN), maps.dtype)
        for levels, zero, own in zip(maps, zero_levels, padded, strict=True):
            np.subtract(levels[near], zero, out=own[:, :width])
        runs, squared = _distances(mask, sites, near, padded)
        sums += _discounted(squared, padded.reshape(len(maps), -1, RUN).take(runs, axis=1))
    return sums


def _discounted(squared: Levels, excess: Iterable[Levels]) -> Floats:
    """For each map's excess over its zero level, the sum of its products with the discounts."""
    discounts = _DISCOUNT.take(squared, mode="clip")
    return np.array([np.einsum("ij,ij", discounts, own) / 2**DISCOUNT_BITS for own in excess])


def _object_in(box: Box, mask: Levels, extent: Box) -> Box | None:
    """The bounds of the object's pixels in a box, which overlaps the extent."""
    box = box.clipped(extent)
    return extent if box == extent else box.shrunk_to(mask[box])


def _distances(mask: Levels, sites: Box, near: Box, excess: Levels) -> tuple[Integers, Levels]:
    """The runs of `near` in which a map has an `excess` on the background, and squared distances.

    The object's pixels within reach of `near` lie in `sites`.
    """
    top, _, left, right = near.edges
    wrong = reduce(np.maximum, excess) > 0
    np.greater(wrong[:, : right - left], mask[near].view(bool), out=wrong[:, : right - left])
    # A run of booleans is two 64-bit words.
    words = wrong.view(np.uint64)
    runs = ((words[:, 0::2] | words[:, 1::2]) != 0).ravel().nonzero()[0]
    if not len(runs):
        return runs, np.empty((0, RUN), np.uint16)
    rows = runs // (wrong.shape[1] // RUN)
    rows, columns = rows + top, runs * RUN - rows * wrong.shape[1] + left
    part = Box.of(int(rows[0]), int(rows[-1]) + 1, int(columns.min()), int(columns.max()) + RUN)
    part = part.clipped(near)
    window = part.joined(sites).clipped(part.grown(REACH, mask.shape))
    if len(runs) * RUN_COST + SEARCH_SET_UP < window.area:
        rows, columns = rows - window.rows.start, columns - window.columns.start
        return runs, squared_distances_in_runs(mask[window], rows, columns)
    squared = np.zeros(wrong.shape, np.uint16)
    squared[part.within(near)] = squared_distances(mask[window])[part.within(window)]
    return runs, squared.reshape(-1, RUN).take(runs, axis=0)
