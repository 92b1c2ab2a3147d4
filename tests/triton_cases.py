"""Run by test_triton.py in processes of their own: Triton reads its mode when it is imported."""

import sys

import numpy as np
import torch
import triton
from test_kernels import assert_agree, statistics

import toolbox
from toolbox.pixels import torch_kernels, torch_trial, triton_kernels
from toolbox.pixels.statistics import Stack


def cases():
    random = np.random.default_rng(0)

    def stack(shape, share, lit=1.0, full=255):
        levels = random.integers(0, full + 1, (1, *shape)) * (random.random(shape) < lit)
        return Stack(levels.astype(np.min_scalar_type(full)), random.random((1, *shape)) < share)

    wide, tall = stack((3, 330), 0), stack((290, 3), 0)
    wide.masks[0, 1, 140] = tall.masks[0, 140, 1] = True
    flat = Stack(np.full((1, 5, 7), 77, np.uint8), np.eye(5, 7, dtype=bool)[None])
    yield [stack((19, 70), 0.03, lit=0.2), stack((17, 66), 0.6)], "codtoolbox"
    yield [stack((6, 5), 0), stack((7, 7), 1), flat, stack((1, 1), 1)], "sal-eval"
    yield [stack((18, 9), 0.1, full=65535)], "pysodmetrics"
    yield [stack((40, 20), 0.02, lit=0)], "evaluate-sod"
    yield [wide], "codtoolbox"
    yield [tall], "codtoolbox"


def agree(device="cpu"):
    assert torch_trial.fastest_kernels(device) is triton_kernels
    for stacks, name in cases():
        protocol = toolbox.PROTOCOLS[name]
        found = statistics(stacks, "torch", protocol, device)
        assert_agree(found, statistics(stacks, "numpy", protocol))


def compile_once():
    """Compile for an H100, which needs none, through the launcher's own specialisation."""
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource, make_backend
    from triton.runtime.jit import create_function_from_signature

    target, keys = GPUTarget("cuda", 90, 32), {}
    backend = make_backend(target)

    def record(kernel, *arguments, grid, warmup, **launch):
        bind = create_function_from_signature(kernel.signature, kernel.params, backend)
        bound, specialisation, options = bind(*arguments, **launch)
        key = kernel.__name__, str(specialisation)
        if key not in keys:
            _, signature, constants, attributes = kernel._pack_args(
                backend, launch, bound, specialisation, options
            )
            keys[key] = triton.compile(
                ASTSource(kernel, signature, constants, attributes), target, launch
            )

    def launch(pairs, height, width, dtype=torch.uint8, weighted=True):
        # Slices, as a meter's batches can be, start at any address.
        levels, masks = (
            torch.zeros(pairs + 1, height, width, dtype=t)[1:] for t in (dtype, torch.bool)
        )
        ends = torch.zeros(2, pairs, dtype=torch.int64)
        canvas = torch_kernels.Canvas(levels, masks, ends.int(), *ends)
        triton_kernels.sums(canvas, "half-up", weighted)

    triton.runtime.JITFunction.run = record
    for shape in [(1, 1, 1), (16, 352, 352), (3, 301, 17), (2, 16, 1)]:
        launch(*shape)
    assert sorted(name for name, _ in keys) == ["_columns", "_filter", "_pack", "_rows"]
    launch(1, 9, 9, torch.int32)
    launch(1, 9, 9, weighted=False)
    assert all(kernel.asm["cubin"] for kernel in keys.values())


if __name__ == "__main__":
    globals()[sys.argv[1]]()
