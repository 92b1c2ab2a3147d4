"""What a GPU would leave to the host, and a PySODMetrics script with its import changed."""

import json
import sys
import time
from unittest import mock

import numpy as np
from bench import Bench, Rows, load
from timing import HERE, print_table, process

import toolbox

#: Runs peer.py on our classes. The stand-in module only has to name the classes that we lack.
CHANGED_IMPORT = f"""
import runpy, sys, types
sys.path.insert(0, {str(HERE.parent)!r})
from toolbox import pysodmetrics
module = sys.modules["py_sod_metrics"] = types.ModuleType("py_sod_metrics")
module.__getattr__ = lambda name: getattr(pysodmetrics, name, None)
sys.argv = sys.argv[1:]
runpy.run_path(sys.argv[0], run_name="__main__")
"""
PAIRS = 4096


def hosts_share(bench: Bench) -> Rows:
    """The meter on 8x8 tensors, with the kernels replaced by their saved sums of larger pairs."""
    import torch

    from toolbox.pixels import torch_kernels

    torch.set_num_threads(1)
    pairs = load(bench.samples()["drawn, 64×64"])[:64]
    maps, masks = (torch.from_numpy(np.stack(side)) for side in zip(*pairs, strict=True))
    saved, sums = [], torch_kernels.sums
    toolbox.score(maps[0], masks[0], backend="torch")
    with mock.patch.object(
        torch_kernels, "sums", lambda *given: saved.append(sums(*given)) or saved[-1]
    ):
        toolbox.SaliencyMeter(backend="torch").update(maps, masks)

    for size in (64, 1):
        batch, times = (maps[:size, ::8, ::8] / 255, masks[:size, ::8, ::8] > 128), []
        with mock.patch.object(torch_kernels, "sums", lambda *_, size=size: saved[0][:size]):
            for _ in range(5):
                meter, start = toolbox.SaliencyMeter(backend="torch"), time.perf_counter()
                for _ in range(PAIRS // size):
                    meter.update(*batch)
                updated = time.perf_counter()
                assert meter.compute().images == PAIRS
                times.append([updated - start, time.perf_counter() - updated])
        yield [f"Batches of {size}", *(f"{1e6 * s / PAIRS:.1f} µs" for s in np.median(times, 0))]


def changed_import(bench: Bench) -> Rows:
    ours, theirs = [sys.executable, "-c", CHANGED_IMPORT, HERE / "peer.py"], bench.peer()
    for name, root in bench.samples().items():
        if name == "SOD":
            before, after = (process([*side, "eval", root], repeats=1) for side in (theirs, ours))
            np.testing.assert_allclose(
                json.loads(after.output), json.loads(before.output), rtol=0, atol=2e-8
            )
            ratio = f"{before.seconds / after.seconds:.1f}×"
            yield [
                "SOD, the whole script",
                f"{before.seconds:.1f} s",
                f"{after.seconds:.1f} s",
                ratio,
            ]
        slow, fast = (float(process([*side, "usual", root], 1).output) for side in (theirs, ours))
        yield [
            f"{name}, a pair",
            f"{1e3 * slow:.1f} ms",
            f"{1e3 * fast:.2f} ms",
            f"{slow / fast:.1f}×",
        ]


def suite(bench: Bench) -> None:
    header = [f"The host's share of a pair, over {PAIRS:,} pairs", "In `update`", "In `compute`"]
    print_table(header, hosts_share(bench))
    header = ["The five usual classes, one core", "PySODMetrics", "`toolbox.pysodmetrics`", "Ratio"]
    print_table(header, changed_import(bench))
