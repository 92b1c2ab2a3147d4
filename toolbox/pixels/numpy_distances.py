"""Exact squared distances to the object, up to `REACH`. Masks are uint8 arrays of 0 and 1.

OpenCV's transform gives them for a whole image. Usually they matter only in a part of it, and a
search for that part alone is faster. That search first finds each pixel's vertical distance `v`
to the object. A squared distance is then the least `across**2 + v**2` over the pixel's row.
"""

from itertools import accumulate

import cv2
import numpy as np

from toolbox.pixels.arrays import Integers, Levels
from toolbox.pixels.weights import REACH

#: The search takes runs of this many pixels in a row.
RUN = 16
#: A search of the whole reach looks this far to either side. NumPy is fastest at a power of two.
SIDE = 128
#: A run's candidate columns are compared in groups of this many.
GROUP = 12

_FAR = REACH + 1
#: The term `across**2` for a whole search. The copies let a batch be added in one flat step.
_ACROSS = np.tile(np.arange(-SIDE, SIDE, dtype=np.int16) ** 2, (256, 1))
#: The same term from `-2 * SIDE` on, held within 16 bits where it no longer matters.
_ACROSS_CAPPED = np.arange(-2 * SIDE, 2 * SIDE, dtype=np.int16).clip(-_FAR, _FAR) ** 2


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


def squared_distances_in_runs(mask: Levels, rows: Integers, columns: Integers) -> Levels:
    """As (runs, `RUN`), for runs that start at those pixels. They come in reading order.

    As a pixel moves to the right, the column of its nearest object pixel never moves to the left.
    So only a run's two ends need a whole search, and they bound the search for the rest.
    """
    squares = _vertical_squares(mask)
    starts = rows * squares.shape[1] + columns + SIDE
    # Mostly a run ends where the next one starts, and one search serves both.
    gaps = np.append((starts[1:] != starts[:-1] + RUN).nonzero()[0], len(starts) - 1)
    nearest = _nearest_columns(squares, np.concatenate([starts, starts[gaps] + RUN]))
    lefts, rights = nearest[: len(starts)], nearest[1 : len(starts) + 1].copy()
    rights[gaps] = nearest[len(starts) :]

    # With the runs that need most groups first, those that need a k-th group are a prefix.
    more_groups = ((rights - lefts) // GROUP).astype(np.uint8)
    order = np.argsort(~more_groups, kind="stable")
    needing = np.bincount(more_groups)[::-1].cumsum()[::-1].tolist()
    starts, lefts = starts.take(order), lefts.take(order)
    least = _least_in_groups(
        squares,
        np.concatenate([starts[:count] for count in needing]),
        np.concatenate([lefts[:count] + k * GROUP for k, count in enumerate(needing)]),
    )
    for first, count in zip(accumulate(needing), needing[1:], strict=False):
        np.minimum(least[:count], least[first : first + count], out=least[:count])
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return least.take(places, axis=0)


def _vertical_squares(mask: Levels) -> Levels:
    """`v**2`, with `SIDE` empty columns on the left, and room for every search on the right."""
    vertical = (mask ^ 1) * np.uint8(_FAR)
    for step in (1 << bit for bit in range(REACH.bit_length())):
        stepped = vertical + step
        np.minimum(vertical[step:], stepped[:-step], out=vertical[step:])
        np.minimum(vertical[:-step], stepped[step:], out=vertical[:-step])
    height, width = mask.shape
    squares = np.full((height + 1, SIDE + width + RUN + GROUP), _FAR**2, np.int16)
    np.square(vertical, out=squares[:height, SIDE : SIDE + width], dtype=np.int16)
    return squares


def _nearest_columns(squares: Levels, pixels: Integers) -> Integers:
    """Where in its row each pixel has its least sum, leftmost on a tie. All indices are flat."""
    firsts, found = pixels - SIDE, np.empty_like(pixels)
    for start in range(0, len(pixels), len(_ACROSS)):
        batch = slice(start, start + len(_ACROSS))
        sums = _stretches(squares, firsts[batch], 2 * SIDE)
        sums += _ACROSS[: len(sums)]
        sums.argmin(axis=1, out=found[batch])
    return firsts + found


def _least_in_groups(squares: Levels, starts: Integers, firsts: Integers) -> Levels:
    """For each pixel of the runs at `starts`, its least sum over `GROUP` columns from `firsts`."""
    # The runs lie along the last axis, since NumPy is slow on short rows.
    vertical = cv2.transpose(_stretches(squares, firsts, GROUP))
    from_last_pixel = firsts - (starts + RUN - 1) + 2 * SIDE
    across = cv2.transpose(_stretches(_ACROSS_CAPPED, from_last_pixel, GROUP + RUN - 1))
    least = np.empty((RUN, len(starts)), np.int16)
    for shift, pixel in enumerate(least[::-1]):
        np.minimum.reduce(vertical + across[shift : shift + GROUP], out=pixel)
    return cv2.transpose(least)


def _stretches(values: Levels, firsts: Integers, length: int) -> Levels:
    """`length` values from each flat index on. Taking each stretch as one item is fastest."""
    item = np.dtype((np.void, length * values.itemsize))
    items = np.ndarray(values.size - length + 1, item, values.data, strides=(values.itemsize,))
    return items[firsts].view(values.dtype).reshape(-1, length)
