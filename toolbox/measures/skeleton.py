"""The skeleton of scikit-image's `skeletonize`, worked out only as far as it is asked for.

Thinning (Zhang and Suen, CACM 1984) peels the outline in two alternating passes, until neither
removes a pixel. HCE asks only about pixels near the outline, and a few passes settle those.
"""

from functools import cache

import cv2
import numpy as np

from toolbox.pixels.arrays import Flags, Integers, Levels

#: The neighbourhoods whose centre scikit-image removes. Each is the sum of 2**k over the
#: neighbours that are present, with k counted clockwise from the upper left.
BOTH_PASSES = [7, 10, 15, 28, 30, 31, 40, 60, 112, 120, 124, 130, 135, 160, 193, 195, 199, 225]
BOTH_PASSES += [240, 241]
FIRST_PASS = [3, 6, 11, 12, 14, 131, 134, 143, 159, 161, 194, 198, 207, 227, 231, 243]
SECOND_PASS = [24, 26, 56, 62, 63, 96, 104, 108, 126, 176, 192, 224, 248, 249, 252]

#: The states of a pixel. One that is open may still go; one that is kept is on the skeleton.
GONE, OPEN, KEPT = range(3)
_POWERS_OF_3 = 3 ** np.arange(8, dtype=np.int16)[:, None]


class Skeleton:
    """The thinning of a mask of 0 and 1, which goes on from where the last question left it."""

    def __init__(self, mask: Levels) -> None:
        padded = cv2.copyMakeBorder(mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
        self._width = width = padded.shape[1]
        self._states = padded.ravel()
        clockwise = [-width - 1, -width, -width + 1, 1, width + 1, width, width - 1, -1]
        self._neighbours = np.array(clockwise)[:, None]
        # A pixel cannot go while it has all four of its closest neighbours.
        cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
        self._inside = cv2.erode(padded, cross).ravel().view(bool)
        self._outline = np.flatnonzero(self._states.view(bool) > self._inside)
        self._passes = self._idle_passes = 0

    def holds(self, rows: Integers, columns: Integers) -> Flags:
        """Whether each of those pixels is on the skeleton."""
        pixels = unsettled = (rows + 1) * self._width + columns + 1
        while self._idle_passes < 2:
            unsettled = unsettled[self._states.take(unsettled) == OPEN]
            if not len(unsettled):
                break
            self._peel()
        return np.asarray(self._states.take(pixels) != GONE)

    def _peel(self) -> None:
        around = self._states.take(self._outline + self._neighbours)
        neighbourhoods = (around * _POWERS_OF_3).sum(axis=0, dtype=np.int16)
        states = _next_states()[self._passes % 2].take(neighbourhoods)
        self._states[self._outline] = states
        gone = self._outline[states == GONE]
        outline = [self._outline[states == OPEN]]
        # One direction at a time, so that no pixel joins the outline twice.
        for beside in gone + self._neighbours[1::2]:
            uncovered = beside[self._inside.take(beside)]
            self._inside[uncovered] = False
            outline.append(uncovered)
        self._outline = np.concatenate(outline)
        self._passes += 1
        self._idle_passes = 0 if len(gone) else self._idle_passes + 1


@cache
def _next_states() -> Levels:
    """An open pixel's new state, by pass and by its neighbours' states as a number in base 3."""
    # One axis for the pass, and one for each neighbour: absent or present, then by its state.
    goes = np.zeros((2, 256), bool)
    goes[0, BOTH_PASSES + FIRST_PASS] = goes[1, BOTH_PASSES + SECOND_PASS] = True
    goes = goes.reshape((2,) * 9)
    may_go = goes.any(axis=0, keepdims=True)
    for axis in range(1, 9):
        goes = goes.take([0, 1, 1], axis)
        # An open neighbour may be absent or present in a later pass.
        absent, present = may_go.take(0, axis), may_go.take(1, axis)
        may_go = np.stack([absent, absent | present, present], axis)
    return np.where(goes, GONE, np.where(may_go, OPEN, KEPT)).astype(np.uint8).reshape(2, -1)
