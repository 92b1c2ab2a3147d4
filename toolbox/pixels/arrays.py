"""The little that code needs in order to run on NumPy arrays and torch tensors alike."""

import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

#: A NumPy array or a torch tensor. torch is optional, so the union cannot be spelled out.
Array: TypeAlias = Any
Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
#: uint8 or uint16.
Levels: TypeAlias = NDArray[Any]


def is_tensor(array: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor)


def namespace(array: Array) -> Any:
    """The module, `numpy` or `torch`, whose functions apply to the array."""
    return sys.modules["torch"] if is_tensor(array) else np


def type_name(array: Array) -> str:
    """Such as "uint8" or "bool", which both libraries call alike."""
    if is_tensor(array):
        return str(array.dtype).removeprefix("torch.")
    return str(array.dtype.type.__name__).rstrip("_")  # Far quicker than `dtype.name`.


def is_float(array: Array) -> bool:
    return bool(array.is_floating_point() if is_tensor(array) else array.dtype.kind == "f")


def cast(array: Array, dtype: str) -> Array:
    """The array in that type, on its own device, copied only if need be."""
    if is_tensor(array):
        return array.to(getattr(namespace(array), dtype))
    return np.asarray(array, dtype)


def at_least_float32(floats: Array) -> Array:
    """Half precision cannot hold `255 * p`. NumPy has no bfloat16, and its float16 is slow."""
    return cast(floats, "float32") if floats.itemsize < 4 else floats


def stack_rows(rows: list[Array]) -> Array:
    return namespace(rows[0]).stack(rows) if is_tensor(rows[0]) else np.array(rows)


def zeros(length: int, like: Array) -> Array:
    """A vector of the type of `like`, on its device, that may later be changed in place."""
    if not is_tensor(like):
        return np.zeros(length, like.dtype)
    # What is made in inference mode cannot be changed outside it.
    with namespace(like).inference_mode(False):
        return namespace(like).zeros(length, dtype=like.dtype, device=like.device)


def deep_type(array: Array) -> str:
    """The type that holds 16-bit levels. torch has almost no operations on uint16."""
    return "int32" if is_tensor(array) else "uint16"


def image_shape(images: Array) -> tuple[int, int]:
    """The height and width of (images, height, width)."""
    return images.shape[1], images.shape[2]


def full_scale(levels: Array) -> int:
    """The level that means 1."""
    return 255 if levels.itemsize == 1 else 65535


def to_host(array: Array) -> NDArray[Any]:
    """A NumPy array with the same values. For a tensor on a GPU this waits for the GPU."""
    if not is_tensor(array):
        return np.asarray(array)
    return np.asarray((at_least_float32(array) if is_float(array) else array).numpy(force=True))


def beside(values: NDArray[Any], other: Array) -> Array:
    """Host values as the same kind of array as `other`, on its device, without waiting for it."""
    if not is_tensor(other):
        return values
    tensor = namespace(other).from_numpy(np.require(values, requirements=["C", "W"]))
    return (tensor.pin_memory() if other.is_cuda else tensor).to(
        other.device, non_blocking=other.is_cuda
    )
