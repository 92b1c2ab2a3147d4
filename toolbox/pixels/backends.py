"""Choose where the kernels run. torch is imported only once it has been chosen."""

import importlib.util
import re
import shutil
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any

from numpy.typing import NDArray

from toolbox.errors import InputError
from toolbox.pixels import numpy_kernels
from toolbox.pixels.arrays import Array, is_tensor, to_host
from toolbox.pixels.levels import stretch_to_8_bits
from toolbox.pixels.statistics import Pending, Stack, Statistics
from toolbox.protocols import Protocol


@dataclass(frozen=True)
class Backend:
    """A library, `numpy` or `torch`, and the device on which it runs."""

    name: str = "numpy"
    device: str = "cpu"

    def __str__(self) -> str:
        return f"{self.name} on {self.device}"

    @property
    def runs_ahead(self) -> bool:
        """Whether the host goes on while the device works, and so learns of bad values late."""
        return self.device.startswith("cuda")

    def statistics(
        self, stacks: Sequence[Stack], protocol: Protocol, weighted: bool
    ) -> Pending[Statistics]:
        """Start the kernels on stacks of one depth. `weighted` adds the sums of weighted F."""
        if protocol.scaling == "minmax-truncated":
            stacks = [Stack(stretch_to_8_bits(stack.maps), stack.masks) for stack in stacks]
        if self.name == "numpy":
            statistics = numpy_kernels.statistics(stacks, protocol, weighted)
            return Pending(lambda: statistics)
        from toolbox.pixels import torch_batches, torch_trial

        kernels = torch_trial.fastest_kernels(self.device)
        return torch_batches.statistics(stacks, protocol, weighted, self.device, kernels)

    def in_use(self) -> AbstractContextManager[object]:
        """Encloses all work on the device. See `torch_devices.in_use`."""
        if self.name == "numpy":
            return nullcontext()
        from toolbox.pixels import torch_devices

        return torch_devices.in_use(self.device)

    def take(self, array: Array) -> Array:
        """The array or tensor in this backend's library, on its device."""
        if self.name == "numpy":
            return to_host(array)
        from toolbox.pixels import torch_devices

        return torch_devices.upload(array, self.device)


NUMPY = Backend()


def fetch(array: Array) -> Pending[NDArray[Any]]:
    """Start bringing an array to the host, without waiting for CUDA."""
    if not is_tensor(array):
        return Pending(lambda: array)
    from toolbox.pixels import torch_devices

    return torch_devices.fetch(array)


def has_torch() -> bool:
    return importlib.util.find_spec("torch") is not None


def choose_backend(
    name: str, device: str, *, gpu_pays: bool = False, local_rank: int = 0
) -> Backend:
    """The backend for images that are read from files.

    Args:
        name: `auto`, `numpy` or `torch`.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`. A device that is named here must work.
            One that `auto` finds gives way to NumPy if it does not.
        gpu_pays: Whether there is enough work to repay starting torch. On a CPU, NumPy is always
            the faster.
        local_rank: Decides which GPU `cuda` means.
    """
    check_choice(name, device)
    if name == "torch" or device not in ("auto", "cpu"):
        return _tried(_torch_device(device, local_rank), required=device != "auto")
    # Importing torch only to learn that there is no GPU would cost seconds.
    if name == device == "auto" and gpu_pays and has_torch() and shutil.which("nvidia-smi"):
        found = _torch_device(device, local_rank)
        if found.startswith("cuda"):
            return _tried(found, required=False)
    return NUMPY


def backend_for(arrays: Sequence[Array], name: str, device: str) -> Backend:
    """The backend for arrays and tensors. By default, only CUDA tensors are left to torch."""
    gpus = [one.device.index for one in arrays if is_tensor(one) and one.is_cuda]
    if device == "auto":
        if name == "numpy" or (name == "auto" and not gpus):
            return NUMPY
        return _tried(f"cuda:{gpus[0]}" if gpus else _torch_device("cpu", 0), required=False)
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_initialized():
        gpus.append(torch.cuda.current_device())
    return choose_backend(name, device, local_rank=gpus[0] if gpus else 0)


@cache  # `score` is called in loops.
def check_choice(name: str, device: str) -> None:
    if name not in ("auto", "numpy", "torch"):
        raise InputError(f"unknown backend {name!r}; choose auto, numpy or torch")
    if not re.fullmatch(r"auto|cpu|mps(:0)?|cuda(:\d+)?", device):
        raise InputError(f"unknown device {device!r}; choose auto, cpu, cuda, cuda:N or mps")
    if name == "numpy" and device not in ("auto", "cpu"):
        raise InputError(f"the numpy backend cannot run on {device}; choose the torch backend")


def _tried(device: str, required: bool) -> Backend:
    """torch on that device, if it passes its trial."""
    from toolbox.pixels import torch_trial

    return Backend("torch", device) if torch_trial.device_works(device, required) else NUMPY


def _torch_device(device: str, local_rank: int) -> str:
    try:
        import torch
    except ImportError as error:
        raise InputError(
            f"the torch backend needs PyTorch ({error}); run `pip install torch`, "
            "or choose the numpy backend"
        ) from None

    if device == "cpu":
        return device
    gpus = torch.cuda.device_count()
    if device == "auto":
        device = "cuda" if gpus else "mps" if torch.backends.mps.is_available() else "cpu"
    if device.startswith("cuda"):
        index = int(device[5:]) if device != "cuda" else local_rank % max(gpus, 1)
        if index >= gpus:
            raise InputError(
                f"there is no device {device}: torch {torch.__version__} sees {gpus} CUDA devices; "
                "install a CUDA build of torch, or choose the device cpu"
            )
        return f"cuda:{index}"
    if device.startswith("mps") and not torch.backends.mps.is_available():
        raise InputError("there is no device mps: it needs a Mac; choose the device cpu")
    return device
