"""The two pixel sums of weighted F, on NumPy and OpenCV.

Both are local, so they are taken tile by tile, and only where the object or the map makes them
non-zero. Masks are uint8 arrays of 0 and 1.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from toolbox.pixels.arrays import Floats, Integers, Levels
from toolbox.pixels.boxes import tiles
from toolbox.pixels.weights import (
    DISCOUNT,
    FILTER_RADIUS,
    GAUSSIAN,
    REACH,
    RING_RADIUS,
    RING_SQUARED,
)

#: Tiles bound the memory, and keep OpenCV's float32 distance transform exact.
FILTER_TILE = 512
DISTANCE_TILE = 1024
#: In pixels of a whole distance transform: the cost of finding one pixel's, and of setting up.
SPARSE_COST, SPARSE_SET_UP = 16, 15_000
#: Pixels this close to the object get a narrower search. Candidates come a cache-full at a time.
CLOSE, SPARSE_CELLS = 16, 2**17


def object_error(maps: Levels, mask: Levels, one_levels: list[int]) -> Floats:
    """Per map, the sum over the object of the lesser of the error and its filtered value."""
    sums = np.zeros(len(maps))
    for tile in tiles(mask.shape, FILTER_TILE):
        part = tile.shrunk_to(mask[tile])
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
            ring, nearest = neighbours = neighbours or _nearest_object_pixels(mask[window])
            errors.ravel()[ring] = errors.ravel()[nearest]
            filtered = cv2.sepFilter2D(
                errors, cv2.CV_64F, GAUSSIAN, GAUSSIAN, borderType=cv2.BORDER_CONSTANT
            )
            sums[index] += np.minimum(filtered[inner], own).sum()
    return sums


def _nearest_object_pixels(mask: Levels) -> tuple[Integers, Integers]:
    """Flat indices of the background pixels that the filter can see, and of their nearest.

    An offset's key packs (squared length, column, row), so the least key is the nearest pixel
    with MATLAB's tie-break. It is a row term plus a column term: one minimum per axis finds it.
    """
    if mask.all():
        return np.empty(0, np.int64), np.empty(0, np.int64)
    height, width = mask.shape
    radius, stride = RING_RADIUS, width + 2 * RING_RADIUS
    penalty = np.full((height + 2 * radius + 1, stride), _NO_OBJECT, np.int16)
    penalty[radius : radius + height, radius : radius + width] -= mask * _NO_OBJECT
    keys = penalty.ravel()
    for step, terms, length in [
        (stride, _ROW_TERMS, (height + 1) * stride),
        (1, _COLUMN_TERMS, height * stride),
    ]:
        least = keys[:length] + terms[0]
        for shift in range(1, len(terms)):
            np.minimum(least, keys[shift * step :][:length] + terms[shift], out=least)
        keys = least
    keys = np.ascontiguousarray(keys.reshape(height, stride)[:, :width]).ravel()
    ring = np.flatnonzero((keys >= 256) & (keys < (RING_SQUARED + 1) * 256))
    found = keys[ring].astype(np.int64)
    return ring, ring + ((found & 15) - radius) * width + (found >> 4 & 15) - radius


_OFFSETS = np.arange(-RING_RADIUS, RING_RADIUS + 1, dtype=np.int16)
_ROW_TERMS = _OFFSETS**2 * 256 + (_OFFSETS + RING_RADIUS)
_COLUMN_TERMS = _OFFSETS**2 * 256 + (_OFFSETS + RING_RADIUS) * 16
_NO_OBJECT = np.int16(2**14)


def background_discount(maps: Levels, mask: Levels, zero_levels: list[int]) -> Floats:
    """Per map, the sum over the background of `(2 - weight) * (level - zero_level)`."""
    sums = np.zeros(len(maps))
    for tile in tiles(mask.shape, DISTANCE_TILE):
        around = tile.grown(REACH, mask.shape)
        sites = around.shrunk_to(mask[around])
        if sites is None:
            continue
        near = tile.clipped(sites.grown(REACH, mask.shape))
        excess = [
            levels[near] - zero_level for levels, zero_level in zip(maps, zero_levels, strict=True)
        ]
        lit = (reduce(np.maximum, excess) > 0) > mask[near].view(bool)
        part = near.shrunk_to(lit.view(np.uint8))
        if part is None:
            continue
        window = part.joined(sites).clipped(part.grown(REACH, mask.shape))
        if np.count_nonzero(lit) * SPARSE_COST + SPARSE_SET_UP < window.area:
            pixels = np.flatnonzero(lit)
            rows = pixels // lit.shape[1]
            top, _, left, _ = near.within(window).edges
            points = rows + top, pixels - rows * lit.shape[1] + left
            weights = DISCOUNT.take(_squared_distances_at(mask[window], *points), mode="clip")
            sums += [(weights * one.take(pixels)).sum() for one in excess]
        else:
            squared = _squared_distances(mask[window])[part.within(window)]
            weights = DISCOUNT.take(squared, mode="clip")
            sums += [np.einsum("ij,ij->", weights, one[part.within(near)]) for one in excess]
    return sums


def _squared_distances_at(mask: Levels, rows: Integers, columns: Integers) -> Levels:
    """At a few pixels: the least, over the columns within reach, of across**2 + vertical**2."""
    vertical = (mask ^ 1) * np.uint8(REACH + 1)
    for step in (1 << bit for bit in range(REACH.bit_length())):
        np.minimum(vertical[step:], vertical[:-step] + step, out=vertical[step:])
        np.minimum(vertical[:-step], vertical[step:] + step, out=vertical[:-step])
    squares = np.full((len(mask), mask.shape[1] + 2 * REACH), (REACH + 1) ** 2, np.int16)
    np.square(vertical, out=squares[:, REACH:-REACH], dtype=np.int16)

    squared = np.empty(len(rows), np.int16)
    centres = rows * squares.shape[1] + columns + REACH
    # No column farther than the object in a pixel's own can hold a nearer one.
    is_close = squares.take(centres) <= CLOSE**2
    for reach, chosen in [(CLOSE, np.flatnonzero(is_close)), (REACH, np.flatnonzero(~is_close))]:
        across = np.arange(-reach, reach + 1, dtype=np.int16) ** 2
        spans = sliding_window_view(squares.ravel(), len(across))
        for start in range(0, len(chosen), step := SPARSE_CELLS // len(across)):
            some = chosen[start : start + step]
            candidates = spans[centres[some] - reach]
            candidates += across
            least = candidates.argmin(axis=1) + np.arange(0, candidates.size, len(across))
            squared[some] = candidates.take(least)
    return squared


def _squared_distances(mask: Levels) -> Levels:
    with _without_ipp():
        distances = cv2.distanceTransform(mask ^ 1, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return cv2.multiply(distances, distances, dtype=cv2.CV_16U)


@contextmanager
def _without_ipp() -> Iterator[None]:
    """Intel's distance transform is less exact than OpenCV's own, and slower."""
    was_on = cv2.ipp.useIPP()
    cv2.ipp.setUseIPP(False)
    try:
        yield
    finally:
        cv2.ipp.setUseIPP(was_on)
