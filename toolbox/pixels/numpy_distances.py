"""Exact distances to the object, and nearest object pixels, for weighted F.

Masks are uint8 arrays of 0 and 1. A squared distance is a term for the rows plus a term for the
columns, so every search here goes down the columns first, and then along the rows.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from toolbox.pixels.arrays import Integers, Levels
from toolbox.pixels.weights import REACH, RING_RADIUS, RING_SQUARED

#: A pixel with the object this close in its own column gets a narrower search.
CLOSE = 16
#: So many candidates are compared at a time, which keeps them in the processor's cache.
CANDIDATES = 2**17


def squared_distances(mask: Levels) -> Levels:
    """At every pixel, as uint16. Exact up to `REACH`, on an image of at most 2,000 a side."""
    # Intel's transform is less exact than OpenCV's own, and slower. The switch is per thread.
    was_on = cv2.ipp.useIPP()
    cv2.ipp.setUseIPP(False)
    try:
        distances = cv2.distanceTransform(mask ^ 1, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    finally:
        cv2.ipp.setUseIPP(was_on)
    return cv2.multiply(distances, distances, dtype=cv2.CV_16U)


def squared_distances_at(mask: Levels, rows: Integers, columns: Integers) -> Levels:
    """At a few pixels. Exact up to `REACH`."""
    vertical = (mask ^ 1) * np.uint8(REACH + 1)
    for step in (1 << bit for bit in range(REACH.bit_length())):
        stepped = vertical + step
        np.minimum(vertical[step:], stepped[:-step], out=vertical[step:])
        np.minimum(vertical[:-step], stepped[step:], out=vertical[:-step])
    squares = np.full((len(mask), mask.shape[1] + 2 * REACH), (REACH + 1) ** 2, np.int16)
    np.square(vertical, out=squares[:, REACH:-REACH], dtype=np.int16)

    squared = np.empty(len(rows), np.int16)
    centres = rows * squares.shape[1] + columns + REACH
    # No column that is farther away than the object in a pixel's own can hold a nearer pixel.
    is_close = squares.take(centres) <= CLOSE**2
    for reach, chosen in [(CLOSE, np.flatnonzero(is_close)), (REACH, np.flatnonzero(~is_close))]:
        across = np.arange(-reach, reach + 1, dtype=np.int16) ** 2
        spans = sliding_window_view(squares.ravel(), len(across))
        for start in range(0, len(chosen), step := CANDIDATES // len(across)):
            some = chosen[start : start + step]
            candidates = spans[centres[some] - reach]
            candidates += across
            least = candidates.argmin(axis=1) + np.arange(0, candidates.size, len(across))
            squared[some] = candidates.take(least)
    return squared


# A key is one byte: `_OFFSETS * squared distance + RING_RADIUS + offset`, where the offset leads
# along one axis to the nearest object pixel. The least key is the nearest pixel, and of several
# the one with the lowest offset. That is MATLAB's tie-break.
_OFFSETS = 2 * RING_RADIUS + 1
_TOO_FAR = _OFFSETS * (RING_SQUARED + 1)
_OFFSET_OF_KEY = np.arange(256) % _OFFSETS - RING_RADIUS


def nearest_object_pixels(mask: Levels) -> tuple[Integers, Integers]:
    """Flat indices of the background pixels that the filter can see, and of their nearest."""
    height, width = mask.shape
    # Blank columns on the right keep the search along a row out of the next row.
    stride = width + RING_RADIUS
    in_column = np.full((height, stride), _TOO_FAR + RING_RADIUS, np.uint8)
    in_column[:, :width] -= mask * np.uint8(_TOO_FAR)
    _spread_keys(in_column.ravel(), stride)
    keys = in_column // _OFFSETS * _OFFSETS + RING_RADIUS
    _spread_keys(keys.ravel(), 1)

    # The subtraction wraps the object's own keys round to large values.
    ring = np.flatnonzero(keys[:, :width] - _OFFSETS < _TOO_FAR - _OFFSETS)
    padded = ring + ring // width * RING_RADIUS
    across = _OFFSET_OF_KEY.take(keys.take(padded))
    down = _OFFSET_OF_KEY.take(in_column.take(padded + across))
    return ring, ring + down * width + across


def _spread_keys(keys: Levels, stride: int) -> None:
    """Give each pixel the least key within `RING_RADIUS` strides of it, in place."""
    before, after = keys[:-stride], keys[stride:]
    # Squares are sums of odd numbers, so the k-th step adds 2k - 1 to the squared distance.
    for odd in range(1, 2 * RING_RADIUS, 2):
        from_before, from_after = before + (_OFFSETS * odd - 1), after + (_OFFSETS * odd + 1)
        np.minimum(after, from_before, out=after)
        np.minimum(before, from_after, out=before)
