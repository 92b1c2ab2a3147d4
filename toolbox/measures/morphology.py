"""Dilation and erosion by large shapes, at a cost far below the shape's area for each pixel."""

from collections.abc import Sequence

import cv2
import numpy as np

from toolbox.pixels.arrays import Levels


def dilated(image: Levels, half_widths: Sequence[int]) -> Levels:
    """An image dilated by a disc or an ellipse. Each bit of its pixels is a binary image.

    The shape's row at offset `k`, above or below its centre, reaches `half_widths[k]` pixels to
    either side. No row is wider than the one before it.
    """
    height, width = image.shape
    half_widths = [min(half, width - 1) for half in half_widths[:height]]
    above, left = len(half_widths) - 1, half_widths[0]
    # With a margin of zeros the image can be one long row, which NumPy shifts fastest.
    padded = cv2.copyMakeBorder(image, above, above + 1, left, left, cv2.BORDER_CONSTANT)
    stride = padded.shape[1]
    result = np.zeros(height * stride, np.uint8)
    windows, length = padded.ravel(), 1
    for offset, half in reversed(list(enumerate(half_widths))):
        windows, length = _widened(windows, length, 2 * half + 1, np.bitwise_or), 2 * half + 1
        for row in {above - offset, above + offset}:
            start = row * stride + left - half
            result |= windows[start : start + len(result)]
    return result.reshape(height, stride)[:, :width]


def eroded(image: Levels, reach: int) -> Levels:
    """The least level within `reach` rows and columns of each pixel, with 0 outside the image."""
    result, side = np.zeros_like(image), 2 * reach + 1
    if side <= min(image.shape):
        down = _widened(image, 1, side, np.minimum)
        result[reach:-reach, reach:-reach] = _widened(down.T, 1, side, np.minimum).T
    return result


def _widened(windows: Levels, length: int, wanted: int, combine: np.ufunc) -> Levels:
    """From running windows of one length along the first axis to longer ones, by doubling."""
    while shift := min(length, wanted - length):
        windows = combine(windows[:-shift], windows[shift:])
        length += shift
    return windows
