"""Feed the torch kernels: pad pairs into batches that fit, and unpack their sums."""

import math
import threading
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from toolbox.pixels import torch_devices, weights
from toolbox.pixels.arrays import Array, Integers, beside, full_scale, is_tensor
from toolbox.pixels.levels import anchors, extremes
from toolbox.pixels.statistics import Pending, Stack, Statistics, reduce_counts
from toolbox.pixels.torch_kernels import Canvas
from toolbox.protocols import Protocol

#: On a CPU larger batches only spill out of the cache.
CPU_BATCH_PIXELS = 2**19
#: A GPU batch takes at most this much, and at most half of what is free.
GPU_BATCH_BYTES = 2**30
#: A batch this small is not worth the time that asking the driver for free memory takes.
SMALL_BATCH_BYTES = 2**26
#: A batch ends where padding would make it this many times its content.
MAX_PADDING = 2

# Decoding threads take turns at the device, so it holds one batch's working memory at a time.
_memory_turn = threading.Lock()


def statistics(
    stacks: Sequence[Stack], protocol: Protocol, weighted: bool, name: str, kernels: ModuleType
) -> Pending[Statistics]:
    """Start `torch_kernels` or `triton_kernels` on the device of that name."""
    device, rows = torch.device(name), []
    with torch_devices.in_use(name):
        for batch in _batches(stacks, _pixel_budget(stacks, device, kernels.BYTES_PER_PIXEL)):
            levels, masks, sizes = _padded(batch, device)
            with _memory_turn:
                levels, masks = (
                    part.to(device, non_blocking=device.type == "cuda") for part in (levels, masks)
                )
                low, high = extremes(levels).long()
                ends = anchors(low, high, full_scale(levels), protocol.scaling)
                canvas = Canvas(levels, masks, beside(sizes, levels), *ends)
                rows.append(kernels.sums(canvas, protocol.centroid, weighted))
        fetched = torch_devices.fetch(rows[0] if len(rows) == 1 else torch.cat(rows))
    return Pending(lambda: _unpack(fetched.result()), fetched.ready)


def _pixel_budget(stacks: Sequence[Stack], device: torch.device, bytes_per_pixel: int) -> int:
    if device.type == "cpu":
        return CPU_BATCH_PIXELS
    room = GPU_BATCH_BYTES
    wanted = sum(math.prod(stack.maps.shape) for stack in stacks) * bytes_per_pixel
    if device.type == "cuda" and wanted > SMALL_BATCH_BYTES:
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        room = min(room, (torch.cuda.mem_get_info(device)[0] + cached) // 2)
    return room // bytes_per_pixel


def _batches(stacks: Sequence[Stack], budget: int) -> Iterator[list[Stack]]:
    """Split and group the stacks, in order, into batches of at most `budget` padded pixels."""
    batch: list[Stack] = []
    for stack in stacks:
        step = max(1, budget // math.prod(stack.maps.shape[1:]))
        for first in range(0, len(stack.maps), step):
            some = slice(first, first + step)
            part = Stack(stack.maps[some], stack.masks[some if len(stack.masks) > 1 else slice(1)])
            content = sum(math.prod(one.maps.shape) for one in [*batch, part])
            padded = math.prod(_canvas_shape([*batch, part]))
            if batch and padded > min(budget, MAX_PADDING * content):
                yield batch
                batch = []
            batch.append(part)
    yield batch


def _canvas_shape(batch: list[Stack]) -> tuple[int, int, int]:
    pairs, heights, widths = zip(*(stack.maps.shape for stack in batch), strict=True)
    return sum(pairs), max(heights), max(widths)


def _padded(batch: list[Stack], device: torch.device) -> tuple[Tensor, Tensor, NDArray[np.int32]]:
    """The batch as two tensors where its pixels now are, and each pair's own size."""
    shapes = np.array([stack.maps.shape for stack in batch], np.int32)
    sizes = np.repeat(shapes[:, 1:], shapes[:, 0], axis=0).T
    first = batch[0].maps
    if is_tensor(first) and len(batch) == 1 and len(batch[0].masks) == len(first):
        return first.contiguous(), batch[0].masks.contiguous(), sizes

    place: dict[str, Any] = {
        "device": first.device if is_tensor(first) else "cpu",
        "pin_memory": not is_tensor(first) and device.type == "cuda",
    }
    dtype = torch.uint8 if first.itemsize == 1 else torch.int32
    levels = torch.empty(_canvas_shape(batch), dtype=dtype, **place)
    masks = torch.empty(levels.shape, dtype=torch.bool, **place)
    level_view: Array = levels if is_tensor(first) else levels.numpy()
    mask_view: Array = masks if is_tensor(first) else masks.numpy()
    start = 0
    for stack, (pairs, height, width) in zip(batch, shapes.tolist(), strict=True):
        own = slice(start, start + pairs)
        if (height, width) != levels.shape[1:]:
            # Padding with one of the map's own levels leaves its extremes as they are.
            level_view[own], mask_view[own] = stack.maps[:, :1, :1], False
        level_view[own, :height, :width], mask_view[own, :height, :width] = stack.maps, stack.masks
        start += pairs
    return levels, masks, sizes


def _unpack(rows: Integers) -> Statistics:
    high, low = rows[:, -4::2].T, rows[:, -3::2].T
    object_error, background_discount = high * float(2**weights.LOW_BITS) + low
    return Statistics(
        *reduce_counts(rows[:, :-4].reshape(len(rows), 4, 2, -1)),
        object_error=object_error / 2**weights.FILTER_BITS,
        background_discount=background_discount / 2**weights.DISCOUNT_BITS,
    )
