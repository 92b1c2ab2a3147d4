"""Multi-scale IoU (Ahmadzadeh et al., ICIP 2021), as in PySODMetrics 1.6.2.

On grids of ten cell sizes, it counts the cells with an edge of the mask that also hold an edge of
the binary map. The curve needs that for 256 binary maps. Here each pixel holds its value in all
of them as 256 bits, so a few bitwise operations find all their edges at once.

An array of bits is shaped (words, rows, columns). The grids start at the bottom right corner, so
the images are turned by half a turn, and the grids then start at index 0.
"""

from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from toolbox.measures.pair import Mask, Pair, look_up, once
from toolbox.measures.registry import Reads, mean_and_max, register, register_curve
from toolbox.pixels.arrays import Flags, Floats, Integers, Levels
from toolbox.pixels.boxes import Box, tiles

Bits: TypeAlias = NDArray[Any]

#: The cells of grid `n` have a side of `2**n`.
GRIDS = 10
#: The finest grids are worked through in tiles of this side, which fit the processor's cache.
FINE_GRIDS, TILE = 2, 96
#: Bits are counted for this many cells at a time, so that a count fits in 16 bits.
CELLS_AT_ONCE = 2**12
WORDS, WORD_BITS = 4, 64
#: The index of a pixel outside the image in `_AT_LEAST`.
OUTSIDE = -1
#: By (word, level): bit `k` is set if the level is at least `k`. No bit is set for `OUTSIDE`.
_AT_LEAST = np.zeros((WORDS, 257), np.uint64)
_AT_LEAST[:, :256] = np.packbits(np.tri(256, dtype=bool), 1, bitorder="little").view(np.uint64).T


@register("fixed MSIoU", Reads.PIXELS, family="msiou")
def fixed_msiou(pair: Pair) -> float:
    return _of_binary_map(pair.fixed_map, pair.mask)


@register("adaptive MSIoU", Reads.PIXELS, family="msiou")
def adaptive_msiou(pair: Pair) -> float:
    return _of_binary_map(pair.where(pair.passes_adaptive), pair.mask)


@register_curve(Reads.PIXELS, points=257)
def msiou(pair: Pair) -> Floats:
    """The score of `floor(p * 255) >= k`, for `k` from 0 to 256. The last such map is empty."""
    turned = cv2.flip(look_up(pair.eight_bits_by_level, pair.levels), -1)
    padded = np.full((turned.shape[0] + 2, turned.shape[1] + 2), OUTSIDE, np.int16)
    padded[1:-1, 1:-1] = turned
    cells = _mask_cells(pair.mask)
    shared = np.zeros((GRIDS, 257), np.int64)
    coarse = np.zeros((WORDS, *cells[FINE_GRIDS].shape), np.uint64)
    for tile in tiles(turned.shape, TILE):
        top, bottom, left, right = tile.edges
        levels = padded[top : bottom + 2, left : right + 2]
        # Only the thresholds between the tile's least and greatest level can have an edge in it.
        low, high = int(levels.min()), int(levels.max())
        if low == high:
            continue
        words = slice((low + 1) // WORD_BITS, high // WORD_BITS + 1)
        bits = slice(words.start * WORD_BITS, words.stop * WORD_BITS)
        edges = _edges(_AT_LEAST[words].take(levels, axis=1))
        for grid in range(FINE_GRIDS):
            _count_bits(edges, cells[grid][_on_grid(tile, grid)], shared[grid, bits])
            edges = _merged(edges)
        coarse[(words, *_on_grid(tile, FINE_GRIDS))] = edges
    for grid in range(FINE_GRIDS, GRIDS):
        _count_bits(coarse, cells[grid], shared[grid, :256])
        coarse = _merged(coarse)
    return _score(shared, cells)


mean_and_max("msiou", "MSIoU", "msiou")


def _of_binary_map(image: Levels, mask: Mask) -> float:
    cells = _mask_cells(mask)
    grids = zip(_edge_cells(image), cells, strict=True)
    shared = np.array([[np.count_nonzero(of_map & of_mask)] for of_map, of_mask in grids])
    return float(_score(shared, cells)[0])


def _score(shared: Integers, cells: list[Flags]) -> Floats:
    """From the cells that map and mask share, by (grid, threshold), and the mask's cells."""
    ratios = (shared + 1) / np.array([[np.count_nonzero(grid) + 1] for grid in cells])
    return np.asarray((ratios[:-1] + ratios[1:]).sum(axis=0) / (2 * (GRIDS - 1)))


def _edge_cells(image: Levels) -> list[Flags]:
    """For each grid, the cells that hold an edge of a binary image."""
    padded = cv2.copyMakeBorder(cv2.flip(image, -1), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    grids = [_edges(padded[None])]
    while len(grids) < GRIDS:
        grids.append(_merged(grids[-1]))
    return [grid[0].view(bool) for grid in grids]


@once
def _mask_cells(mask: Mask) -> list[Flags]:
    return _edge_cells(mask.pixels)


def _edges(padded: Bits) -> Bits:
    """Where either Sobel response is not 0, for each bit. The border of one pixel is cut off.

    The sum and the difference of the two responses each compare two opposite corners of the 3×3
    window. A corner is three pixels. So there is no edge exactly if both pairs of corners hold
    equally many ones. Two corners do if they agree in their parity and in being uniform.
    """
    flat, stride = padded.ravel(), padded.shape[2]
    size = len(flat) - 2 * (stride + 1)
    changes_across, changes_down = flat[:-1] ^ flat[1:], flat[:-stride] ^ flat[stride:]

    def at(image: Bits, row: int, column: int) -> Bits:
        return image[row * stride + column :][:size]

    def corner(row: int, column: int) -> tuple[Bits, Bits]:
        across = at(changes_across, row, column // 2)
        return across ^ at(flat, 1, column), across | at(changes_down, row // 2, column)

    edges = np.zeros_like(flat)
    for column in (0, 2):
        for one, opposite in zip(corner(0, column), corner(2, 2 - column), strict=True):
            one ^= opposite
            edges[:size] |= one
    return edges.reshape(padded.shape)[:, :-2, :-2]


def _merged(cells: Bits) -> Bits:
    """The next grid: each cell joins up to 2×2 of these."""
    rows = cells[:, ::2].copy()
    rows[:, : cells.shape[1] // 2] |= cells[:, 1::2]
    merged = rows[:, :, ::2].copy()
    merged[:, :, : cells.shape[2] // 2] |= rows[:, :, 1::2]
    return merged


def _on_grid(tile: Box, grid: int) -> Box:
    return Box.of(*(-(-edge // 2**grid) for edge in tile.edges))


def _count_bits(cells: Bits, chosen: Flags, counts: Integers) -> None:
    """Add to `counts`, for each bit, the number of chosen cells that have it set."""
    rows, columns = np.divmod(np.flatnonzero(chosen), chosen.shape[1])
    for start in range(0, len(rows), CELLS_AT_ONCE):
        part = slice(start, start + CELLS_AT_ONCE)
        words = np.ascontiguousarray(cells[:, rows[part], columns[part]].T)
        bits = np.unpackbits(words.view(np.uint8), axis=1, bitorder="little")
        counts += bits.sum(axis=0, dtype=np.uint16)
