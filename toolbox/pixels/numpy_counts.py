"""Count pixels by block of S, class and level, on NumPy and OpenCV.

A mask is a uint8 array of 0 and 1. The `cut` is the number of rows and of columns in S's first
block. Both functions return the `histogram` and the `moments` of `Statistics`.
"""

import cv2
import numpy as np

from toolbox.pixels.arrays import Integers, Levels
from toolbox.pixels.boxes import Box, tiles
from toolbox.pixels.statistics import reduce_counts

#: Pixels are counted in squares of this side. OpenCV's float32 counts are exact up to 2**24.
TILE = 1024
#: Skipping pixels pays in an image of at least this size, if at most this share is left.
SKIP_FROM, SKIP_SHARE = 2**14, 0.7


def count_8_bits(maps: Levels, mask: Levels, cut: tuple[int, int]) -> tuple[Integers, Integers]:
    """Most pixels of a good map are perfect: black on the background, or white on the object.

    Such pixels are skipped. Their number is what a group of pixels then lacks of its size.
    """
    counts = np.zeros((len(maps), 8, 256), np.int64)
    skipped = False
    for tile in tiles(mask.shape, TILE):
        # A pixel's group is twice its block, plus its class.
        groups = mask[tile].copy()
        perfect = groups.ravel() * np.uint8(255) if groups.size >= SKIP_FROM else None
        groups[max(cut[0] - tile.rows.start, 0) :] += 4
        groups[:, max(cut[1] - tile.columns.start, 0) :] += 2
        for levels, own_counts in zip(maps, counts, strict=True):
            pixels = [groups.ravel(), levels[tile].ravel()]
            if perfect is not None and (fewer := _without_perfect(pixels, perfect)):
                pixels, skipped = fewer, True
            rows = [one[None] for one in pixels]
            own_counts += cv2.calcHist(rows, [0, 1], None, [8, 256], [0, 8, 0, 256]).astype(int)
    if skipped:
        lacking = _group_sizes(mask, cut) - counts.sum(axis=2)
        counts[:, 0::2, 0] += lacking[:, 0::2]
        counts[:, 1::2, 255] += lacking[:, 1::2]
    return reduce_counts(counts.reshape(-1, 4, 2, 256))


def _group_sizes(mask: Levels, cut: tuple[int, int]) -> Integers:
    sizes = []
    for block in _blocks(mask, cut):
        on_object = cv2.countNonZero(mask[block]) if block.area else 0
        sizes += [block.area - on_object, on_object]
    return np.array(sizes)


def _without_perfect(pixels: list[Levels], perfect: Levels) -> list[Levels] | None:
    """The groups and levels without each word of eight `perfect` levels, if that pays."""
    # What is left over after the last whole word always stays, and so the result is never empty.
    whole = (len(perfect) - 1) // 8 * 8
    words = [one[:whole].view(np.uint64) for one in pixels]
    differs = words[1] != perfect[:whole].view(np.uint64)
    if np.count_nonzero(differs) > SKIP_SHARE * len(differs):
        return None
    kept = differs.nonzero()[0]
    return [
        np.concatenate([own_words.take(kept).view(np.uint8), one[whole:]])
        for own_words, one in zip(words, pixels, strict=True)
    ]


def count_16_bits(maps: Levels, mask: Levels, cut: tuple[int, int]) -> tuple[Integers, Integers]:
    """A histogram for each block would outweigh the image, so the moments come from the pixels."""
    histogram = np.zeros((len(maps), 2, 65536), np.int64)
    moments = np.zeros((len(maps), 4, 2, 3), np.int64)
    for number, block in enumerate(_blocks(mask, cut)):
        for tile in block.tiles(TILE):
            inside = mask[tile].view(bool)
            for pair, levels in enumerate(maps):
                for side, values in enumerate([levels[tile][~inside], levels[tile][inside]]):
                    wide = values.astype(np.int64)
                    found = np.bincount(wide)
                    histogram[pair, side, : len(found)] += found
                    moments[pair, number, side] += wide.size, wide.sum(), wide @ wide
    return histogram, moments


def _blocks(mask: Levels, cut: tuple[int, int]) -> list[Box]:
    """The four blocks of S, in reading order. Some may be empty."""
    (y, x), (height, width) = cut, mask.shape
    edges = [(0, y, 0, x), (0, y, x, width), (y, height, 0, x), (y, height, x, width)]
    return [Box.of(*one) for one in edges]
