"""Try each device on first use: score two small pairs on it, and compare with NumPy.

A GPU that torch counts may still be unusable, for example when the driver is too old. Triton also
needs a C compiler, `Python.h`, `libcuda` and a cache that it can write, and a faulty compiler
gives wrong numbers without an error. One trial finds all of these. When it fails, the work steps
down from Triton to plain torch to NumPy, and one warning says so.
"""

import importlib.util
import logging
import os
import threading
from collections.abc import Callable
from dataclasses import fields
from functools import cache
from types import ModuleType

import numpy as np
import torch

from toolbox.errors import InputError
from toolbox.pixels import numpy_kernels, torch_batches, torch_devices, torch_kernels
from toolbox.pixels.statistics import Stack, Statistics
from toolbox.protocols import Protocol

log = logging.getLogger("toolbox")

# Decoding threads arrive together. One runs the trial, and the others wait for its verdict.
_trial_turn = threading.Lock()


def device_works(device: str, required: bool) -> bool:
    """Whether plain torch is right on the device. If not, and it is `required`, this raises."""
    with _trial_turn:
        fault = _device_fault(device)
        if fault and required:
            raise InputError(
                f"torch {torch.__version__} does not work on {device} ({fault}); "
                "mend its installation or driver, or choose the numpy backend"
            )
        if fault:
            _warn_once(f"torch does not work on {device} ({fault}), so NumPy scores on the CPU")
    return not fault


def fastest_kernels(device: str) -> ModuleType:
    """The Triton kernels if they pass their trial on the device, and else the plain ones."""
    with _trial_turn:
        return _fastest_kernels(device)


@cache
def _device_fault(device: str) -> str | None:
    return _fault(device, lambda: torch_kernels)


@cache
def _fastest_kernels(device: str) -> ModuleType:
    if not _may_fuse(device):
        return torch_kernels
    if fault := _fault(device, _triton_kernels):
        log.warning(
            f"Triton does not work on {device} ({fault}), so plain torch scores there. "
            "The scores are the same, but they take longer"
        )
        return torch_kernels
    return _triton_kernels()


def _may_fuse(device: str) -> bool:
    # Triton has no code for GPUs before Volta, and may end the process on one.
    suitable = os.environ.get("TRITON_INTERPRET") == "1" or (
        device.startswith("cuda") and torch.cuda.get_device_capability(device) >= (7, 0)
    )
    return suitable and importlib.util.find_spec("triton") is not None


def _triton_kernels() -> ModuleType:
    return importlib.import_module("toolbox.pixels.triton_kernels")


@cache
def _warn_once(message: str) -> None:
    log.warning(message)


def _fault(device: str, load_kernels: Callable[[], ModuleType]) -> str | None:
    """What goes wrong with those kernels on the device, if anything does."""
    stacks, protocol = _trial_pairs(), Protocol()
    expected = numpy_kernels.statistics(stacks, protocol, True)
    try:
        with torch_devices.in_use(device):
            found = torch_batches.statistics(
                stacks, protocol, True, device, load_kernels()
            ).result()
    except Exception as error:  # Compilers and drivers raise errors of every kind.
        return f"{type(error).__name__}: {error}".strip().splitlines()[0]
    for field in fields(Statistics):
        ours, right = getattr(found, field.name), getattr(expected, field.name)
        if not np.allclose(ours, right, rtol=1e-11, atol=0):
            return "its scores of a trial image differ from NumPy's"
    return None


def _trial_pairs() -> list[Stack]:
    """Two sizes, so that one is padded. Each has several tiles, and both flat and noisy parts."""
    random = np.random.default_rng(0)
    stacks = []
    for shape in (20, 70), (17, 65):
        y, x = np.indices(shape)
        mask = (y - 11) ** 2 + (x - 58) ** 2 < 60
        levels = (mask * 150 + random.integers(-100, 200, shape)).clip(3, 250)
        stacks.append(Stack(levels[None].astype(np.uint8), mask[None]))
    return stacks
