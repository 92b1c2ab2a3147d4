"""The kernels in plain torch, for any device. Nothing here waits for a GPU.

All arithmetic is in integers, so batching, padding and the device change no bit.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad

from toolbox.pixels import weights
from toolbox.pixels.arrays import beside, full_scale
from toolbox.pixels.statistics import centroid_cut
from toolbox.pixels.weights import FILTER_RADIUS, REACH, RING_RADIUS

#: The peak of working memory.
BYTES_PER_PIXEL = 80


@dataclass(frozen=True)
class Canvas:
    """Pairs padded to one size with background. All tensors are contiguous, on one device."""

    #: (pairs, height, width), uint8 or int32.
    levels: Tensor
    masks: Tensor
    #: (2, pairs): each pair's own height and width.
    sizes: Tensor
    #: (pairs,): the levels at which each scaled map is 0 and 1.
    zero_level: Tensor
    one_level: Tensor


def sums(canvas: Canvas, centroid: str, weighted: bool) -> Tensor:
    """One int64 row per pair: counts by (block, class, level), then the two sums of weighted F.

    The last two are in fixed point, each as a high and a low part.
    """
    masks = canvas.masks
    rows = torch.arange(masks.shape[1], dtype=torch.int32, device=masks.device)[:, None]
    columns = torch.arange(masks.shape[2], dtype=torch.int32, device=masks.device)
    heights, widths = canvas.sizes[:, :, None, None]
    inside = (rows < heights) & (columns < widths)
    counts = _counts(canvas, rows, columns, inside, centroid)
    if not weighted:
        return pad(counts, (0, 4))
    nearest_row = _nearest_row_in_column(masks, rows)
    vertical = (nearest_row - rows).clamp(-REACH - 1, REACH + 1).short()
    object_error = _object_error(canvas, nearest_row, vertical, inside)
    return torch.cat([counts, object_error, _background_discount(canvas, vertical, inside)], dim=1)


def _counts(canvas: Canvas, rows: Tensor, columns: Tensor, inside: Tensor, centroid: str) -> Tensor:
    masks, depth = canvas.masks, full_scale(canvas.levels) + 1
    per_row, per_column = masks.sum(2, keepdim=True), masks.sum(1, keepdim=True)
    area = per_row.sum(1, keepdim=True)
    y = centroid_cut((per_row * rows).sum(1, keepdim=True), area, centroid)
    x = centroid_cut((per_column * columns).sum(2, keepdim=True), area, centroid)
    bins = (rows >= y) * 4 + (columns >= x) * 2
    bins.add_(masks).mul_(depth).add_(canvas.levels)
    # torch.bincount would wait for the GPU. MPS adds atomically only in 32 bits.
    counts = torch.zeros(len(masks), 8 * depth, dtype=torch.int32, device=masks.device)
    return counts.scatter_add_(1, bins.flatten(1), inside.int().flatten(1)).long()


def _nearest_row_in_column(masks: Tensor, rows: Tensor) -> Tensor:
    """The upper one on a tie, and one far outside the image if the column is empty."""
    far = 2**29
    above = torch.where(masks, rows, -far).cummax(1).values
    below = torch.where(masks, rows, far).flip(1).cummin(1).values.flip(1)
    return torch.where(rows - above <= below - rows, above, below)


def _object_error(canvas: Canvas, nearest_row: Tensor, vertical: Tensor, inside: Tensor) -> Tensor:
    _, height, width = vertical.shape
    errors = canvas.one_level.int()[:, None, None] - canvas.levels
    in_column = errors.gather(1, nearest_row.clamp(0, height - 1).long())

    # A key packs (squared distance, column, error), so the least one carries the error of the
    # nearest pixel, the leftmost on a tie.
    squared = vertical.int().abs().clamp(max=RING_RADIUS + 1) ** 2
    keys = pad(squared << 20 | in_column, (RING_RADIUS, RING_RADIUS), value=2**30)
    least = torch.full_like(errors, 2**30)
    for shift in range(2 * RING_RADIUS + 1):
        term = (shift - RING_RADIUS) ** 2 << 20 | shift << 16
        torch.minimum(least, keys[:, :, shift : shift + width] + term, out=least)
    spread = pad((least & 65535) * inside, (FILTER_RADIUS,) * 4)

    filtered = torch.zeros_like(errors, dtype=torch.int64)
    for down, row_weights in enumerate(weights.FIXED_FILTER.tolist()):
        both_rows = _mirrored_sum(spread, 1, down)
        for across, weight in enumerate(row_weights):
            filtered.add_(_mirrored_sum(both_rows, 2, across), alpha=weight)
    own = (errors * canvas.masks).long() << weights.FILTER_BITS
    return _split_sum(torch.minimum(filtered, own))


def _mirrored_sum(padded: Tensor, axis: int, offset: int) -> Tensor:
    """The sum of the neighbours at `offset` on both sides, which share a filter weight."""
    length = padded.shape[axis] - 2 * FILTER_RADIUS
    before = padded.narrow(axis, FILTER_RADIUS - offset, length)
    return before + padded.narrow(axis, FILTER_RADIUS + offset, length) if offset else before


def _background_discount(canvas: Canvas, vertical: Tensor, inside: Tensor) -> Tensor:
    # Squares are sums of odd numbers, so step k extends the search from k - 1 columns to k.
    squared = pad(vertical * vertical, (1, 1), value=(REACH + 1) ** 2)
    middle = squared[:, :, 1:-1]
    for step in range(1, min(REACH, vertical.shape[2]) + 1):
        sideways = torch.minimum(squared[:, :, :-2], squared[:, :, 2:]).add_(2 * step - 1)
        torch.minimum(middle, sideways, out=middle)
    table = beside(weights.FIXED_DISCOUNT, vertical)
    discount = table[middle.clamp(max=len(table) - 1).long()].long()
    errors = (canvas.levels - canvas.zero_level.int()[:, None, None]) * inside
    return _split_sum(discount * errors)


def _split_sum(values: Tensor) -> Tensor:
    high, low = values >> weights.LOW_BITS, values & (2**weights.LOW_BITS - 1)
    return torch.stack([high.sum((1, 2)), low.sum((1, 2))], dim=1)
