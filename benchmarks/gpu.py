"""Time the CUDA path, and check each timed result against NumPy's.

`--device cpu --small` only shows that this script runs; its timings mean nothing.
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import numpy as np
import torch
from scenes import draw_map, draw_mask, write_tree
from timing import HERE, call, print_table, process

import toolbox


def check(found: toolbox.Scores, expected: toolbox.Scores) -> None:
    for name, value in {**expected, **expected.curves}.items():
        ours = {**found, **found.curves}[name]
        np.testing.assert_allclose(ours, value, rtol=0, atol=1e-9, err_msg=name)


def metered(pairs: int, side: int, updates: int, device: str) -> list[str]:
    """`updates` batches and the final `compute`, on float32 maps that are on the device."""
    masks = np.array([draw_mask(seed, (side, side)) for seed in range(pairs)])
    maps = np.array([draw_map(i, mask, ("sharp", "soft")[i % 2]) for i, mask in enumerate(masks)])
    once, reference = toolbox.SaliencyMeter(backend="numpy"), toolbox.SaliencyMeter()
    once.update(maps, masks)
    for _ in range(updates):
        reference.merge(once)
    inputs = torch.from_numpy(maps).to(device) / 255, torch.from_numpy(masks).to(device)
    results = []

    def run() -> None:
        meter = toolbox.SaliencyMeter(backend="torch")
        for _ in range(updates):
            meter.update(*inputs)
        results.append(meter.compute())

    on_gpu = inputs[0].is_cuda
    if on_gpu:
        torch.cuda.reset_peak_memory_stats(device)
    before = torch.cuda.memory_allocated(device) if on_gpu else 0
    seconds = call(run, 5)
    peak = torch.cuda.max_memory_allocated(device) - before if on_gpu else 0
    for result in results:
        check(result, reference.compute())
    work = f"{pairs} of {side}×{side}, {updates} updates to a `compute`"
    return [work, f"{1e6 * seconds / (updates * pairs):.0f} µs a pair", f"{peak / 2**20:.0f} MB"]


def from_disk(pairs: int, side: int, device: str) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        root = write_tree(Path(scratch), [(side, side)] * pairs, distinct=100)
        evaluate = partial(toolbox.evaluate, pred=root / "pred", gt=root / "gt")
        expected, results = evaluate(backend="numpy").run().scores, []
        seconds = call(lambda: results.append(evaluate(backend="torch", device=device)))
        floor = process([sys.executable, HERE / "decode.py", root]).seconds
    for result in results:
        check(result.run().scores, expected)
    work = f"{pairs:,} PNG pairs of {side}×{side} from disk, after imports"
    return [work, f"{seconds:.2f} s (decoding alone, as a process: {floor:.2f} s)", ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--small", action="store_true")
    options = parser.parse_args()
    device = options.device
    if device.startswith("cuda") and not torch.cuda.is_available():
        parser.error("torch sees no CUDA device")
    batch, side, single, files = (2, 64, 32, 4) if options.small else (64, 1024, 352, 1000)
    work = [
        partial(metered, batch, side, 20, device),
        partial(metered, batch, side, 1, device),
        partial(metered, 1, single, 200, device),
        partial(metered, 1, single, 1, device),
        partial(from_disk, files, side, device),
    ]
    name = torch.cuda.get_device_name(device) if device.startswith("cuda") else device
    print_table([f"On {name}", "Time", "GPU memory beyond the inputs"], (row() for row in work))


if __name__ == "__main__":
    main()
