"""The nearest object pixel of each background pixel that weighted F's filter can see.

A squared distance is a term for the rows plus a term for the columns. So the search goes down
the columns first, and then along the rows.
"""

import cv2
import numpy as np

from toolbox.pixels.arrays import Integers, Levels
from toolbox.pixels.weights import RING_RADIUS, RING_SQUARED

# A key is one byte: `_OFFSETS * squared distance + RING_RADIUS + offset`, where the offset leads
# along one axis to the nearest object pixel. The least key is the nearest pixel, and of several
# the one with the lowest offset. That is MATLAB's tie-break.
_OFFSETS = 2 * RING_RADIUS + 1
_TOO_FAR = _OFFSETS * (RING_SQUARED + 1)
_OFFSET_OF_KEY = np.arange(256) % _OFFSETS - RING_RADIUS
#: What each step adds to a key from before and from after. Squares are sums of odd numbers, so
#: the k-th step adds 2k - 1 to the squared distance. NumPy adds arrays faster than Python's ints.
_STEPS = [
    (np.array(_OFFSETS * odd - 1, np.uint8), np.array(_OFFSETS * odd + 1, np.uint8))
    for odd in range(1, 2 * RING_RADIUS, 2)
]


def nearest_object_pixels(mask: Levels) -> tuple[Integers, Integers]:
    """Flat indices of those background pixels, and of their nearest, in a mask of 0 and 1."""
    # Blank columns on the right keep the search along a row out of the next row.
    padded = cv2.copyMakeBorder(mask, 0, 0, 0, RING_RADIUS, cv2.BORDER_CONSTANT)
    width, stride = mask.shape[1], padded.shape[1]
    in_column = _TOO_FAR + RING_RADIUS - padded.ravel() * np.uint8(_TOO_FAR)
    _spread_keys(in_column, stride)
    keys = in_column // _OFFSETS * _OFFSETS + RING_RADIUS
    _spread_keys(keys, 1)

    keys.reshape(padded.shape)[:, width:] = _TOO_FAR
    # The subtraction wraps the object's own keys round to large values.
    found = (keys - _OFFSETS < _TOO_FAR - _OFFSETS).nonzero()[0]
    across = _OFFSET_OF_KEY.take(keys.take(found))
    down = _OFFSET_OF_KEY.take(in_column.take(found + across))
    ring = found - found // stride * RING_RADIUS
    return ring, ring + down * width + across


def _spread_keys(keys: Levels, stride: int) -> None:
    """Give each pixel the least key within `RING_RADIUS` strides of it, in place."""
    before, after = keys[:-stride], keys[stride:]
    for step_from_before, step_from_after in _STEPS:
        from_before, from_after = before + step_from_before, after + step_from_after
        np.minimum(after, from_before, out=after)
        np.minimum(before, from_after, out=before)
