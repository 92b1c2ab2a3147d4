"""Move arrays to a torch device and back, without waiting for CUDA."""

import threading
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from toolbox.pixels.arrays import Array, cast, is_tensor, to_host, type_name
from toolbox.pixels.statistics import Pending

#: torch has almost no operations on these unsigned types, so they are widened.
SIGNED_TYPES = {"uint16": "int32", "uint32": "int64", "uint64": "int64"}

_mps_turn = threading.RLock()


def in_use(device: str) -> AbstractContextManager[object]:
    """Encloses all work on a device.

    A CUDA device becomes the current one. Otherwise, pinning memory would create a context on
    GPU 0 in every process. MPS is not safe from threads, so they take turns at it.
    """
    if device.startswith("cuda"):
        return torch.cuda.device(device)
    return _mps_turn if device.startswith("mps") else nullcontext()


def upload(array: Array, device: str) -> Tensor:
    """The array as a tensor on the device."""
    if signed := SIGNED_TYPES.get(type_name(array)):
        array = cast(array, signed)
    tensor: Tensor = (
        array if is_tensor(array) else torch.from_numpy(np.require(array, requirements=["C", "W"]))
    )
    if tensor.is_cpu and device.startswith("cuda"):
        # A pinned copy of our own: the caller may refill its buffer before the transfer runs.
        pinned = torch.empty_like(tensor, pin_memory=True)
        return pinned.copy_(tensor).to(device, non_blocking=True)
    if device.startswith("mps") and tensor.dtype == torch.float64:
        tensor = tensor.float()
    return tensor.to(device)


def fetch(tensor: Tensor) -> Pending[NDArray[Any]]:
    """Start a copy to the host. From any device but CUDA, it is done when this returns."""
    if not tensor.is_cuda:
        array = to_host(tensor)
        return Pending(lambda: array)
    on_host = tensor.to("cpu", non_blocking=True)
    copied = torch.cuda.current_stream(tensor.device).record_event()

    def result() -> NDArray[Any]:
        copied.synchronize()
        return to_host(on_host)

    return Pending(result, copied.query)
