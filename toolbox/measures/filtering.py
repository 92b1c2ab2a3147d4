"""Filtering a part of an image with a large kernel, in float64, by Fourier transforms."""

from itertools import pairwise, product

import cv2
import numpy as np

from toolbox.pixels.arrays import Floats, Levels
from toolbox.pixels.boxes import Box

#: A larger box is filtered in tiles, whose transforms fit the processor's cache.
LONGEST_SIDE = 400


class Filter:
    """A kernel that is symmetric about its centre, ready for one box of any number of images."""

    def __init__(self, kernel: Floats, box: Box) -> None:
        self._reach = kernel.shape[0] // 2, kernel.shape[1] // 2
        rows, columns = _even_parts(box.rows), _even_parts(box.columns)
        self.tiles = [Box(*sides) for sides in product(rows, columns)]
        shape = [
            cv2.getOptimalDFTSize(max(part.stop - part.start for part in parts) + 2 * reach)
            for parts, reach in zip((rows, columns), self._reach, strict=True)
        ]
        self._spectrum = np.zeros(shape)
        self._spectrum[: kernel.shape[0], : kernel.shape[1]] = kernel
        cv2.dft(self._spectrum, self._spectrum)

    def apply(self, image: Levels, tile: Box) -> Floats:
        """One tile of the filtered image. Its border mirrors without repeating the edge pixel."""
        top, bottom, left, right = tile.edges
        (down, across), (height, width) = self._reach, self._spectrum.shape
        above, before = min(top, down), min(left, across)
        inside = image[top - above : bottom + down, left - before : right + across]
        # Past the kernel's reach, the window is filled only to have the transform's size.
        window = cv2.copyMakeBorder(
            inside,
            top=down - above,
            bottom=height - inside.shape[0] - (down - above),
            left=across - before,
            right=width - inside.shape[1] - (across - before),
            borderType=cv2.BORDER_REFLECT_101,
        ).astype(np.float64)
        cv2.dft(window, window)
        cv2.mulSpectrums(window, self._spectrum, 0, window)
        cv2.idft(window, window, cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)
        return window[2 * down :, 2 * across :][: bottom - top, : right - left]


def _even_parts(side: slice) -> list[slice]:
    length = side.stop - side.start
    count = -(-length // LONGEST_SIDE)
    cuts = [side.start + length * part // count for part in range(count + 1)]
    return [slice(*ends) for ends in pairwise(cuts)]
