"""The Context-measure (Wang et al., arXiv 2512.07076, 2025), as in PySODMetrics 1.6.2.

A Gaussian kernel `K` takes the shape of the object. The forward term is the map's agreement with
the filtered mask, `Σ p·(K*g)`. The reverse term is how well the filtered map `K*p` covers the
mask. The kernel is symmetric, so the forward sum equals `Σ g·(K*p)`, and one filtering serves
both terms. That fails only for foreground that the mirrored border repeats.
"""

import math
from typing import NamedTuple

import numpy as np

from toolbox.errors import InputError
from toolbox.measures.batch import EPS
from toolbox.measures.camouflage import camouflage_degree
from toolbox.measures.filtering import Filter
from toolbox.measures.pair import Mask, Pair, once
from toolbox.measures.registry import Reads, register
from toolbox.pixels.arrays import Flags, Floats, Levels
from toolbox.pixels.boxes import Box

#: The sum of the kernel's two variances, and how many standard deviations it reaches.
TOTAL_VARIANCE, DEVIATIONS = 36, 3
CAMOUFLAGE_BETA2 = 1.2


@register("Context-measure", Reads.PIXELS)
def context_measure(pair: Pair) -> float:
    if pair.mask.box is None:
        return 0.0
    forward, coverage = _terms(pair)
    return _combined(forward, coverage.sum() / (len(coverage) + EPS), beta2=1)


@register("camouflage Context-measure", Reads.PIXELS, needs_photos=True)
def camouflage_context_measure(pair: Pair) -> float:
    """The reverse term weighs a pixel up to twice as much, the better it is camouflaged."""
    if pair.mask.box is None:
        return 0.0
    (forward, coverage), weights = _terms(pair), _camouflage_weights(pair.mask)
    return _combined(forward, (weights * coverage).sum() / (weights.sum() + EPS), CAMOUFLAGE_BETA2)


def _combined(forward: float, covered: float, beta2: float) -> float:
    # The transforms' rounding can leave either term a little under 0.
    forward, reverse = max(forward, 0.0), max(covered, 0.0) * math.e / (math.e - 1)
    return float((1 + beta2) * forward * reverse / (beta2 * forward + reverse + EPS))


class _Piece(NamedTuple):
    """A tile that holds foreground."""

    tile: Box
    foreground: Flags
    #: For each of its foreground pixels, whether the kernel there stays clear of the border.
    clear: Flags


class _Context(NamedTuple):
    filter: Filter
    pieces: list[_Piece]
    #: `K*g` of the foreground that is not clear of the border, by tile.
    near_border: list[tuple[Box, Floats]]


@once
def _terms(pair: Pair) -> tuple[float, Floats]:
    """The forward term, and `1 - exp(-K*p)` for each foreground pixel, piece by piece."""
    context = _context(pair.mask)
    agreement = sum((pair.steps[tile] * part).sum() for tile, part in context.near_border)
    coverage = []
    for tile, foreground, clear in context.pieces:
        filtered = context.filter.apply(pair.steps, tile)[foreground]
        agreement += filtered[clear].sum()
        filtered *= -1 / pair.span
        coverage.append(1 - np.exp(filtered, out=filtered))
    return agreement / (pair.total_steps + pair.span * EPS), np.concatenate(coverage)


@once
def _context(mask: Mask) -> _Context:
    assert mask.box is not None
    kernel = _kernel(mask.pixels[mask.box])
    shape, reach = mask.pixels.shape, max(kernel.shape) // 2
    clear, near_border = np.ones(shape, bool), []
    for strip in _border_strips(shape, reach + 1):
        if box := strip.shrunk_to(mask.pixels[strip] & clear[strip]):
            part = np.zeros(shape, np.uint8)
            part[box] = mask.pixels[box] & clear[box]
            around = Filter(kernel, box.grown(reach, shape))
            near_border += [(tile, around.apply(part, tile)) for tile in around.tiles]
            clear[box] = False
    whole, foreground = Filter(kernel, mask.box), mask.pixels.view(bool)
    pieces = [_Piece(tile, foreground[tile], clear[tile][foreground[tile]]) for tile in whole.tiles]
    return _Context(whole, [piece for piece in pieces if len(piece.clear)], near_border)


def _border_strips(shape: tuple[int, ...], depth: int) -> list[Box]:
    height, width = shape
    return [
        Box.of(0, min(depth, height), 0, width),
        Box.of(max(height - depth, 0), height, 0, width),
        Box.of(0, height, 0, min(depth, width)),
        Box.of(0, height, max(width - depth, 0), width),
    ]


@once
def _camouflage_weights(mask: Mask) -> Floats:
    """`1 + d` for each foreground pixel, piece by piece."""
    if mask.photo is None:
        raise InputError("camouflage_context_measure needs the photographs; give them by --photos")
    degree = camouflage_degree(mask.photo, mask.pixels)
    pieces = _context(mask).pieces
    return 1 + np.concatenate([degree[piece.tile][piece.foreground] for piece in pieces])


def _kernel(foreground: Levels) -> Floats:
    """A Gaussian with the covariance of the foreground's positions, scaled to a fixed size."""
    yy, xy, xx = _scatter(foreground)
    trace, determinant = yy + xx, yy * xx - xy * xy
    if not trace:
        y, x = np.ogrid[-1:2, -1:2]
        weights = np.exp(-2.0 * (y * y + x * x))
        return np.asarray(weights / weights.sum())
    down, across = (
        round(math.sqrt(DEVIATIONS**2 * TOTAL_VARIANCE * spread / trace)) for spread in (yy, xx)
    )
    y, x = np.ogrid[-down : down + 1, -across : across + 1]
    if determinant:
        # The quadratic form as a sum of two squares, which does not cancel for a thin object.
        distances = y * y * (trace / yy) + (x - y * (xy / yy)) ** 2 * (trace * yy / determinant)
    else:
        # The foreground lies on one line. Its direction is (yy, xy), or (0, 1) for a row.
        step_down, step_across = (one // math.gcd(yy, xy) for one in (yy, xy)) if yy else (0, 1)
        distances = np.where(y * step_across == x * step_down, y * y + x * x, np.inf)
    weights = np.exp(distances / (-2 * TOTAL_VARIANCE))
    return np.asarray(weights / weights.sum())


def _scatter(foreground: Levels) -> tuple[int, int, int]:
    """A multiple of the positions' covariance, in integers: of rows, of both, and of columns."""
    y, x = (np.arange(side, dtype=np.int64) for side in foreground.shape)
    by_row, by_column = (foreground.sum(axis=axis, dtype=np.int32) for axis in (1, 0))
    count, sum_y, sum_x = int(by_row.sum(dtype=np.int64)), int(by_row @ y), int(by_column @ x)
    sum_xy = int(np.einsum("yx,x->y", foreground, x) @ y)
    return (
        count * int(by_row @ (y * y)) - sum_y * sum_y,
        count * sum_xy - sum_y * sum_x,
        count * int(by_column @ (x * x)) - sum_x * sum_x,
    )
