"""Arrays and tensors as training code has them, as batches of shape (images, height, width)."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from PIL import Image

from toolbox.errors import InputError
from toolbox.pixels.arrays import Array, is_tensor
from toolbox.pixels.levels import check_size

Facts = TypeVar("Facts")

#: Three axes whose last has at most 4 entries and whose others have more than this many are an
#: image with channels, not a batch of very narrow images.
SMALLEST_SIDE = 8


def without_pictures(
    images: Array, read: Callable[[Image.Image], tuple[Array, Facts]]
) -> tuple[Array, dict[int, Facts]]:
    """The images with each Pillow image decoded as a file would be, and its facts by position."""
    if isinstance(images, Image.Image):
        images = [images]
    if not isinstance(images, list | tuple):
        return images, {}
    arrays, facts = list(images), {}
    for position, image in enumerate(images):
        if isinstance(image, Image.Image):
            arrays[position], facts[position] = read(image)
    return arrays, facts


def paired_batches(predictions: Array, truths: Array) -> list[tuple[Array, Array]]:
    """Match up two batches, or two lists of images, or one of each."""
    ours, theirs = _batches(predictions), _batches(truths)
    counts = [sum(map(len, side)) for side in (ours, theirs)]
    if counts[0] != counts[1]:
        raise InputError(
            f"there are {counts[0]} predictions and {counts[1]} masks; give one mask for each, "
            "shaped (H, W), (B, H, W) or (B, 1, H, W)"
        )
    if len(ours) != len(theirs):
        ours, theirs = ([one[None] for batch in side for one in batch] for side in (ours, theirs))
    return [pair for pair in zip(ours, theirs, strict=True) if len(pair[0])]


def _batches(images: Array) -> list[Array]:
    if isinstance(images, Sequence) and all(np.ndim(image) >= 2 for image in images):
        return [single_image(image) for image in images]
    array = _numbers(images)
    if array.ndim == 3 and array.shape[2] <= 4 and min(array.shape[:2]) > SMALLEST_SIDE:
        array = array[None]
    return [_without_channels(array)]


def single_image(image: Array) -> Array:
    """One image, with or without axes of length 1, as a batch of one."""
    array = _numbers(image)
    batch = _without_channels(array[None] if array.ndim == 3 else array)
    if len(batch) != 1:
        raise InputError(
            f"one image was expected, not shape {tuple(array.shape)}; give a batch by itself to a "
            "meter's update, and not in a list"
        )
    return batch


def _numbers(images: Array) -> Array:
    array: Array = images.detach() if is_tensor(images) else np.asarray(images)
    if array.is_complex() if is_tensor(array) else array.dtype.kind not in "biuf":
        raise InputError(f"images must be arrays or tensors of real numbers, not {array.dtype}")
    return array if is_tensor(array) else array.astype(array.dtype.newbyteorder("="), copy=False)


def _without_channels(array: Array) -> Array:
    if array.ndim == 2:
        array = array[None]
    elif array.ndim == 4 and array.shape[1] == 1:
        array = array[:, 0]
    elif array.ndim == 4 and array.shape[3] == 1:
        array = array[..., 0]
    if array.ndim != 3:
        raise InputError(
            f"images of shape {tuple(array.shape)} do not have one channel; give (H, W), (B, H, W) "
            "or (B, 1, H, W). Pick one channel, or take the argmax over classes"
        )
    check_size(*array.shape[1:])
    return array
