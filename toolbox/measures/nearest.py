"""The distance from each pixel of one outline to the nearest pixel of another.

All is done on squared distances, in integers, so the result is exact. The cost is linear in the
image's area, however many pixels the outlines have.
"""

import math
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from toolbox.pixels.arrays import Flags

#: A distance transform costs as much for one pixel as this many comparisons with a row.
TRANSFORM_COST = 60
#: Comparisons are made this many at a time, which keeps them in the processor's cache.
COMPARISONS = 2**15
#: Other work is done on this many values at a time, which bounds its memory.
VALUES_AT_ONCE = 2**18


class Outline:
    """The true pixels of an image. What is built to search among them is kept for the next use."""

    def __init__(self, image: Flags) -> None:
        self._image = image
        height, width = image.shape
        self._dtype = np.int32 if height**2 + width**2 < 2**31 else np.int64
        self._positions = np.flatnonzero(image).astype(np.int32)

    def __len__(self) -> int:
        return len(self._positions)

    def squared_distances_to(self, other: "Outline") -> NDArray[Any]:
        """One value for each of these pixels. `other` has the same shape, and is not empty."""
        if len(self) * len(other._rows) > TRANSFORM_COST * self._image.size:
            return other._transform.take(self._positions)
        # The nearest pixel of each row is in a table, so only the rows are left to compare.
        rows, columns = np.divmod(self._positions, self._image.shape[1])
        distances = np.empty(len(self), self._dtype)
        step = max(1, COMPARISONS // len(other._rows))
        for start in range(0, len(self), step):
            part = slice(start, start + step)
            squares = other._rows - rows[part, None]
            squares *= squares
            squares += other._along_rows.take(columns[part], axis=0)
            squares.min(axis=1, out=distances[part])
        return distances

    @cached_property
    def _rows(self) -> NDArray[Any]:
        """The rows that hold a pixel of the outline."""
        return np.flatnonzero(self._image.any(axis=1)).astype(self._dtype)

    @cached_property
    def _along_rows(self) -> NDArray[Any]:
        """By (column, one of `_rows`): the squared distance to the nearest pixel in that row."""
        width = self._image.shape[1]
        table = np.empty((width, len(self._rows)), self._dtype)
        step = max(1, VALUES_AT_ONCE // width)
        for start in range(0, len(self._rows), step):
            band = self._rows[start : start + step]
            first, last = self._positions.searchsorted(
                np.array([band[0], band[-1] + 1], np.int32) * width
            )
            offsets = cv2.transpose(_offsets_along_rows(self._positions[first:last], width))
            np.square(offsets, out=table[:, start : start + step], dtype=self._dtype)
        return table

    @cached_property
    def _transform(self) -> NDArray[Any]:
        """The squared distance from every pixel of the image."""
        # OpenCV's transform is in float32, which is not exact on large images.
        from scipy.ndimage import distance_transform_edt

        nearest = distance_transform_edt(~self._image, return_distances=False, return_indices=True)
        down, across = nearest.astype(self._dtype, copy=False)
        down -= np.arange(down.shape[0], dtype=self._dtype)[:, None]
        across -= np.arange(down.shape[1], dtype=self._dtype)
        down *= down
        across *= across
        return np.asarray(down + across)


def _offsets_along_rows(positions: NDArray[np.int32], width: int) -> NDArray[np.int32]:
    """For the rows that hold any of these pixels: from each column to the row's nearest one."""
    rows, columns = np.divmod(positions, width)
    same_row = rows[:-1] == rows[1:]
    # A pixel is the nearest until halfway to the next one, or until the end of its row.
    ends = np.full(len(positions), width, np.int32)
    np.copyto(ends[:-1], (columns[:-1] + columns[1:]) // 2 + 1, where=same_row)
    lengths = ends.copy()
    lengths[1:] -= ends[:-1] * same_row
    offsets: NDArray[np.int32] = columns.repeat(lengths).reshape(-1, width)
    offsets -= np.arange(width, dtype=np.int32)
    return offsets


def total_distance(squares: NDArray[Any]) -> float:
    """The sum of the roots, without holding them all."""
    starts = range(0, len(squares), VALUES_AT_ONCE)
    return math.fsum(np.sqrt(squares[start : start + VALUES_AT_ONCE]).sum() for start in starts)
