"""Bring maps to their masks' size, the way each legacy tool does.

MATLAB's `imresize` equals no OpenCV or Pillow mode, so it is written here, as matrix products that
run on the maps' own device. The other two rules are those libraries' own, and run on the host.
"""

from functools import lru_cache

import cv2
import numpy as np
from PIL import Image

from toolbox.pixels.arrays import (
    Array,
    Floats,
    Levels,
    beside,
    cast,
    deep_type,
    full_scale,
    is_tensor,
    namespace,
    to_host,
)
from toolbox.protocols import Protocol

#: Output lines per matrix product. The weights form a narrow band, and small blocks follow it.
BLOCK = 32
#: Exact halves are common and go up. The margin keeps the order of summation from deciding them.
HALF = 0.5 + 1e-9


def resize(levels: Array, shape: tuple[int, int], protocol: Protocol) -> Array:
    """Levels of shape (images, height, width), at that height and width."""
    if tuple(levels.shape[1:]) == shape:
        return levels
    by_library = protocol.resize in ("opencv", "pillow")
    if is_tensor(levels) and (by_library or levels.is_mps):  # MPS has no float64.
        on_host = to_host(levels).astype(np.min_scalar_type(full_scale(levels)))
        resized = resize(on_host, shape, protocol)
        return beside(resized if resized.itemsize == 1 else resized.astype(np.int32), levels)
    if by_library:
        return np.stack([_library_resize(image, shape, protocol) for image in levels])
    if protocol.resize == "matlab":
        return imresize(levels, shape)
    # One at a time: the unrounded image takes eight bytes a pixel.
    resized = [_unrounded(image[None], shape, protocol) for image in levels]
    return namespace(levels).concatenate(resized)


def _library_resize(image: Levels, shape: tuple[int, int], protocol: Protocol) -> Levels:
    if protocol.resize == "pillow":
        return _pillow_resize(image, *shape)
    return cv2.resize(image, shape[::-1], interpolation=cv2.INTER_LINEAR)


def _pillow_resize(image: Levels, height: int, width: int) -> Levels:
    """The width first, then the height, as Pillow did before version 13.

    Pillow rounds after each axis, so the order matters. One call for each axis fixes it.
    """
    # Pillow 10 cannot resize 16-bit images, so they pass through 32 bits.
    picture = Image.fromarray(image if image.itemsize == 1 else image.astype(np.int32))
    for size in (width, picture.height), (width, height):
        picture = picture.resize(size, Image.Resampling.BILINEAR)
    return np.asarray(picture).astype(image.dtype, copy=False)


def _unrounded(levels: Array, shape: tuple[int, int], protocol: Protocol) -> Array:
    """Resize in doubles, then hold the result at 16 bits. Its peak may overshoot full scale."""
    xp = namespace(levels)
    image = imresize(cast(levels, "float64"), shape)
    white = full_scale(levels) if protocol.scaling == "none" else image.max().clip(min=1e-9)
    image *= 65535 / white
    image += HALF
    return cast(xp.clip(image, 0, 65535, out=image), deep_type(levels))


def imresize(images: Array, shape: tuple[int, int]) -> Array:
    """MATLAB's antialiased bicubic resize. Integers are rounded and clipped after each axis."""
    xp = namespace(images)
    rounds = images.dtype != xp.float64
    for axis in sorted((1, 2), key=lambda axis: shape[axis - 1] / images.shape[axis]):
        old, new = images.shape[axis], shape[axis - 1]
        if old == new:
            continue
        starts, weights = _band(old, new)
        weights, reach = beside(weights, images), weights.shape[1]
        size = [new if index == axis else length for index, length in enumerate(images.shape)]
        resized = images.new_empty(size) if is_tensor(images) else np.empty(size, images.dtype)
        for first, start in zip(range(0, new, BLOCK), starts, strict=True):
            lines, sources = slice(first, first + BLOCK), slice(start, start + reach)
            if axis == 1:
                target = resized[:, lines]
                block = weights[lines] @ cast(images[:, sources], "float64")
            else:
                target = resized[:, :, lines]
                block = cast(images[:, :, sources], "float64") @ weights[lines].T
            if rounds:
                block += HALF
                xp.clip(block, 0, full_scale(images), out=block)
            target[...] = block
        images = resized
    return images


@lru_cache(maxsize=64)
def _band(old: int, new: int) -> tuple[list[int], Floats]:
    """Each block's first input line, and each output line's weights from that line on."""
    scale = new / old
    shrink = min(scale, 1)
    centres = (np.arange(1, new + 1) / scale + (1 - 1 / scale) / 2)[:, None]
    taps = np.floor(centres - 2 / shrink) + np.arange(np.ceil(4 / shrink) + 2)
    weights = _keys_cubic(np.abs(shrink * (centres - taps)))
    weights /= weights.sum(axis=1, keepdims=True)
    folded = (taps.astype(np.int64) - 1) % (2 * old)
    sources = np.minimum(folded, 2 * old - 1 - folded)

    firsts = np.arange(0, new, BLOCK)
    starts = np.minimum.reduceat(sources.min(axis=1), firsts)
    reach = int((np.maximum.reduceat(sources.max(axis=1), firsts) - starts).max()) + 1
    starts = np.minimum(starts, old - reach)
    lines = np.arange(new)[:, None]
    cells = lines * reach + sources - starts[lines // BLOCK]
    band = np.bincount(cells.ravel(), weights.ravel(), minlength=new * reach)
    return starts.tolist(), band.astype(np.float64).reshape(new, reach)


def _keys_cubic(x: Floats) -> Floats:
    """Keys' kernel with a = -0.5, for x >= 0."""
    inner = (1.5 * x - 2.5) * x * x + 1
    outer = ((-0.5 * x + 2.5) * x - 4) * x + 2
    return np.where(x <= 1, inner, np.where(x <= 2, outer, 0.0))
