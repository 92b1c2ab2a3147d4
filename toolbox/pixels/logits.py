"""From a model's logits to the map that the field's usual test script saves.

The script upsamples the logits bilinearly to the mask's size, applies a sigmoid, and stretches the
result to [0, 1]. Every step here rounds as the script's does, because truncating to 8 bits turns a
difference in the last bit into a whole level.
"""

import sys

import numpy as np

from toolbox.errors import InputError
from toolbox.pixels.arrays import (
    Array,
    Floats,
    at_least_float32,
    is_float,
    is_tensor,
    type_name,
)
from toolbox.pixels.levels import extremes

#: The script adds this to the range that it divides by, so a constant map becomes 0.
STRETCH_MARGIN = 1e-8


def probabilities(logits: Array, shape: tuple[int, int]) -> Array:
    """Logits shaped (images, height, width) as maps of that `shape`, on their own device."""
    if not is_float(logits):
        raise InputError(f"logits must be floats, not {type_name(logits)}; drop logits=True")
    logits = at_least_float32(logits)
    # Where the program uses torch, its arrays take the script's very steps too.
    if not is_tensor(logits) and (torch := sys.modules.get("torch")):
        logits = torch.from_numpy(np.require(logits, requirements=["C", "W"]))
    maps = (_by_torch if is_tensor(logits) else _by_numpy)(logits, shape)
    low, high = extremes(maps)[:, :, None, None]
    maps -= low
    maps /= high - low + STRETCH_MARGIN
    return maps


def _by_torch(logits: Array, shape: tuple[int, int]) -> Array:
    import torch
    from torch.nn.functional import interpolate

    # On a CPU the last bit depends on a pixel's place in the batch, and the script has no batches.
    batches = logits.split(1) if logits.is_cpu else [logits]
    maps = []
    for batch in batches:
        if tuple(batch.shape[1:]) != shape:
            batch = interpolate(batch[:, None], shape, mode="bilinear", align_corners=False)[:, 0]
        maps.append(batch.contiguous().sigmoid())
    return maps[0] if len(maps) == 1 else torch.cat(maps)


def _by_numpy(logits: Floats, shape: tuple[int, int]) -> Floats:
    """torch's arithmetic, up to the last bit."""
    real = logits.dtype.type
    with np.errstate(all="ignore"):  # A very negative logit overflows, and rightly gives 0.
        for axis in 2, 1:
            old, new = logits.shape[axis], shape[axis - 1]
            if old != new:
                centres = real(old / new) * (np.arange(new, dtype=real) + real(0.5)) - real(0.5)
                share, whole = np.modf(centres.clip(min=0))
                before = whole.astype(int)
                left, right = (logits.take(at, axis, mode="clip") for at in (before, before + 1))
                share = share[:, None] if axis == 1 else share
                logits = (1 - share) * left + share * right
        return np.asarray(1 / (1 + np.exp(-logits)))
