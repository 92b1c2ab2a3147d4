"""Choose where the kernels run. torch is imported only once it has been chosen."""

import importlib.util
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from toolbox.errors import InputError
from toolbox.pixels.arrays import Array, is_tensor
from toolbox.pixels.levels import stretch_to_8_bits
from toolbox.pixels.statistics import Pending, Stack, Statistics
from toolbox.protocols import Protocol


@dataclass(frozen=True)
class Backend:
    name: str = "numpy"
    device: str = "cpu"

    def __str__(self) -> str:
        return f"{self.name} on {self.device}"

    def statistics(
        self, stacks: Sequence[Stack], protocol: Protocol, weighted: bool
    ) -> Pending[Statistics]:
        """Start the kernels on stacks of one depth. `weighted` adds the sums of weighted F."""
        if protocol.scaling == "minmax-truncated":
            stacks = [Stack(stretch_to_8_bits(stack.maps), stack.masks) for stack in stacks]
        if self.name == "numpy":
            from toolbox.pixels import numpy_kernels

            statistics = numpy_kernels.statistics(stacks, protocol, weighted)
            return Pending(lambda: statistics)
        import torch

        from toolbox.pixels import torch_batches

        return torch_batches.statistics(stacks, protocol, weighted, torch.device(self.device))


def fetch(array: Array) -> Pending[NDArray[Any]]:
    """Start bringing an array to the host, without waiting for its device."""
    if not is_tensor(array):
        return Pending(lambda: array)
    from toolbox.pixels import torch_batches

    return torch_batches.fetch(array)


def has_torch() -> bool:
    return importlib.util.find_spec("torch") is not None


def choose_backend(
    name: str, device: str, *, gpu_pays: bool = False, local_rank: int = 0
) -> Backend:
    """Resolve `auto`. On a CPU NumPy is always the faster, so torch is for a GPU that pays."""
    if name not in ("auto", "numpy", "torch"):
        raise InputError(f"unknown backend {name!r}; choose auto, numpy or torch")
    if not re.fullmatch(r"auto|cpu|mps(:0)?|cuda(:\d+)?", device):
        raise InputError(f"unknown device {device!r}; choose auto, cpu, cuda, cuda:N or mps")
    wants_gpu = device not in ("auto", "cpu")
    if name == "numpy" and wants_gpu:
        raise InputError(f"the numpy backend cannot run on {device}; choose the torch backend")
    if name == "torch" or wants_gpu:
        return Backend("torch", _torch_device(device, local_rank))
    # Importing torch only to learn that there is no GPU would cost seconds.
    if name == device == "auto" and gpu_pays and has_torch() and shutil.which("nvidia-smi"):
        found = _torch_device(device, local_rank)
        # Only CUDA has the fused kernels.
        return Backend("torch", found) if found.startswith("cuda") else Backend()
    return Backend()


def _torch_device(device: str, local_rank: int) -> str:
    if not has_torch():
        raise InputError(
            "the torch backend needs PyTorch; run `pip install torch`, or choose the numpy backend"
        )
    import torch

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
