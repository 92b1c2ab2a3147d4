"""Time every feature on the CPU, beside PySODMetrics or another baseline, in one run."""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import adding
import cv2
import figures
import kernels
import legacy
import numpy as np
import reading
import tables
import training
from bench import HEADLINE, TREES, USUAL, Bench, Rows, load
from further_scores import further_scores
from PIL import Image
from scenes import write_tree
from timing import HERE, MAIN, call, print_table, process

import toolbox


def beside_peer(bench: Bench, roots: Iterator[tuple[str, Path]]) -> None:
    def rows() -> Rows:
        for name, root in roots:
            # A shared machine's speed drifts, so ours is timed on both sides of the long run.
            before = bench.timed("eval", root, "--no-plots")
            theirs = process([*bench.peer(), "eval", root], repeats=1)
            after = bench.timed("eval", root, "--no-plots")
            ours = after._replace(seconds=(before.seconds + after.seconds) / 2)
            floor = process([sys.executable, HERE / "decode.py", root])
            runs = toolbox.load_results(bench.out).runs
            # The protocols differ a little. A larger gap would mean that one side skipped work.
            np.testing.assert_allclose(
                [run.scores.s_measure for run in runs], json.loads(theirs.output), rtol=0, atol=5e-3
            )
            seconds = (f"{one.seconds:.2f} s" for one in (ours, theirs, floor))
            ratio = f"{theirs.seconds / ours.seconds:.1f}×"
            yield [name, *seconds, ratio, f"{ours.megabytes:.0f} MB", f"{theirs.megabytes:.0f} MB"]

    header = ["Ours", "PySODMetrics", "Decoding alone", "Ratio", "Our peak", "Their peak"]
    print_table(["`eval --no-plots`", *header], rows())


def headline(bench: Bench) -> None:
    def roots() -> Iterator[tuple[str, Path]]:
        if bench.real:
            yield "SOD, 3 methods, 900 pairs", bench.real / "sod"
            yield "1,000 of its pairs as one method", bench.as_one_method(bench.real / "sod")
        yield from ((name, bench.tree(name)) for name in HEADLINE)

    beside_peer(bench, roots())


def inputs(bench: Bench) -> None:
    beside_peer(bench, ((name, bench.tree(name)) for name in TREES if name not in HEADLINE))


def library(bench: Bench) -> None:
    import torch

    torch.set_num_threads(1)
    cv2.setNumThreads(1)

    def meter(tensors: list, backend: str) -> None:
        one = toolbox.SaliencyMeter(backend=backend)
        for pair in tensors:
            one.update(*pair)
        one.compute()

    def rows() -> Rows:
        for name, root in bench.samples().items():
            theirs = float(process([*bench.peer(), "usual", root], repeats=1).output)
            pairs = load(root)
            tensors = [(torch.from_numpy(p) / 255, torch.from_numpy(m) > 128) for p, m in pairs]
            times = [
                call(lambda pairs=pairs: [toolbox.score(*pair) for pair in pairs]) / len(pairs),
                call(partial(meter, tensors, "auto")) / len(pairs),
                call(partial(meter, tensors[:50], "torch"), 1) / len(pairs[:50]),
            ]
            ours = (f"{1e3 * one:.2f} ms, {theirs / one:.1f}×" for one in times)
            yield [name, f"{1e3 * theirs:.1f} ms", *ours]

    header = ["PySODMetrics", "`score`", "Meter, CPU tensors", "Meter, torch backend"]
    print_table(["Per pair, one core", *header], rows())


def further(bench: Bench) -> None:
    cv2.setNumThreads(1)
    samples = {name: root for name, root in bench.samples().items() if "64" not in name}
    shared = ["hce"]

    def cell(name: str, root: Path) -> str:
        pairs = load(root)

        def ours() -> None:
            meter = toolbox.SaliencyMeter("pysodmetrics", metrics=name)
            for pair in pairs:
                meter.update(*pair)
            meter.compute()

        seconds = call(ours, 1) / len(pairs)
        if name not in shared:
            return f"{1e3 * seconds:.2f} ms"
        theirs = float(process([*bench.peer(), name, root], repeats=1).output)
        return f"{1e3 * seconds:.2f} ms, {theirs / seconds:.1f}×"

    names = [*shared, "bde", "mba", "mean_biou"]
    rows = ([f"`{name}`", *(cell(name, root) for root in samples.values())] for name in names)
    print_table(["One score, per pair, one core", *samples], rows)


def protocols(bench: Bench) -> None:
    roots = {name: bench.tree(name) for name in [HEADLINE[0], "500 maps to resize"]}
    base: dict[Path, float] = {}

    def cell(protocol: str, root: Path) -> str:
        seconds = bench.timed("eval", root, "--no-plots", "--protocol", protocol).seconds
        return f"{seconds:.2f} s, {seconds / base.setdefault(root, seconds):.2f} times"

    rows = (
        [f"`{one}`", *(cell(one, root) for root in roots.values())] for one in toolbox.PROTOCOLS
    )
    print_table(["`eval`, against `codtoolbox`", *roots], rows)


def spawning(bench: Bench) -> None:
    """As on Windows and macOS, where workers cannot be forked."""

    def seconds(method: str, root: Path) -> float:
        start = (
            f"import multiprocessing, sys; multiprocessing.set_start_method({method!r}); "
            f"sys.path.insert(0, {str(HERE.parent)!r}); from toolbox.cli.main import run; run()"
        )
        command = [sys.executable, "-c", start, *bench.command("eval", root, "--no-plots")[2:]]
        return process(command, 1, bench.empty_out).seconds

    def rows() -> Rows:
        for name in (HEADLINE[0], "5,000 pairs"):
            times = [
                [seconds(one, bench.tree(name)) for one in ("fork", "spawn")] for _ in range(3)
            ]
            forked, spawned = np.median(times, axis=0)
            yield [name, f"{forked:.2f} s", f"{spawned:.2f} s, {spawned / forked:.2f} times"]

    print_table(["`eval --no-plots`", "`fork`", "`spawn`"], rows())


def segmentation(bench: Bench) -> None:
    import torch
    from torchmetrics.classification import MulticlassConfusionMatrix

    torch.set_num_threads(os.cpu_count())
    random = np.random.default_rng(0)
    blocks = random.integers(19, size=(20, 2, 16, 32)).repeat(64, 2).repeat(64, 3)
    sets = {"19 classes, 1024×2048": (19, blocks)}
    sets["noise, 640×640"] = 19, random.integers(19, size=(50, 2, 640, 640))
    if bench.real:
        leaf = bench.real / "leaf"
        files = [(leaf / "pred" / path.name, path) for path in sorted(leaf.glob("gt/*"))]
        sets["leaf"] = 3, np.array([[np.asarray(Image.open(one)) for one in two] for two in files])

    def count(make, pairs: torch.Tensor):
        meter = make()
        for labels, truth in pairs:
            meter.update(labels, truth)
        return meter.compute()

    def rows() -> Rows:
        for name, (classes, array) in sets.items():
            for dtype in (torch.int64, torch.uint8):
                pairs = torch.from_numpy(array).to(dtype)
                ours = partial(count, partial(toolbox.SegmentationMeter, classes), pairs)
                seconds, cells = call(ours), []
                for validate in (True, False):
                    make = partial(MulticlassConfusionMatrix, classes, validate_args=validate)
                    np.testing.assert_array_equal(ours().confusion, count(make, pairs))
                    theirs = call(partial(count, make, pairs), 1)
                    cells.append(f"{1e3 * theirs / len(pairs):.2f} ms, {theirs / seconds:.1f}×")
                yield [f"{name}, {str(dtype)[6:]}", f"{1e3 * seconds / len(pairs):.2f} ms", *cells]

    header = ["`SegmentationMeter`", "torchmetrics", "torchmetrics without checks"]
    print_table(["Per pair of CPU tensors", *header], rows())


def commands(bench: Bench) -> None:
    paper, saved = bench.work / "paper", bench.work / "saved"
    for name in "ABCDE" if not paper.exists() else "":
        write_tree(paper, [(96, 128)] * 1000, methods=20, dataset=name, distinct=40)
    process([*bench.command("eval", paper, "--no-plots"), "--out", saved], repeats=1)
    process([*MAIN, "export", saved, "--out", bench.work / "legacy"], repeats=1)
    figures = ["--out", bench.work / "figures"]
    timed = {
        "`--help`": [*MAIN, "--help"],
        "`import toolbox`": [
            sys.executable,
            "-c",
            f"import sys; sys.path[0] = {str(HERE.parent)!r}; import toolbox",
        ],
        "`table`, 20 methods on 5 sets of 1,000": [*MAIN, "table", saved, "--format", "latex"],
        "`table`, from 100 `.mat` files": [*MAIN, "table", bench.work / "legacy"],
        "`plot`: 4 curves, 3 formats": [*MAIN, "plot", saved, *figures],
        "`plot`: 3 charts, 3 formats": [
            *MAIN,
            "plot",
            saved,
            *figures,
            "--charts",
            "bars,distributions,e-vs-s",
        ],
        "`report`": [*MAIN, "report", saved, "--out", bench.work / "report.html"],
        "`eval` with figures, 1,000 pairs": bench.command("eval", bench.tree(HEADLINE[0])),
    }
    if bench.real:
        sod, leaf = bench.real / "sod", bench.real / "leaf"
        check = bench.command("crosscheck", sod, "--methods", "DSS")
        timed |= {
            "`crosscheck --against`, 300 pairs": [*check, "--against", sod / "matlab/SOD/DSS.mat"],
            "`crosscheck --value`, 300 pairs": [*check, "--value", "max_f=0.8439"],
            "`seg --no-plots`, leaf": bench.command("seg", leaf, "--classes", 3, "--no-plots"),
        }
    timings = ((name, process(command, prepare=bench.empty_out)) for name, command in timed.items())
    rows = ([name, f"{one.seconds:.2f} s", f"{one.megabytes:.0f} MB"] for name, one in timings)
    print_table(["Whole process", "Time", "Peak"], rows)


def scale(bench: Bench) -> None:
    trees = {
        "5,000 images": {"shapes": USUAL * 1250},
        "50,000 images": {"shapes": USUAL * 12500},
        "3 methods, 1,000 masks": {"shapes": USUAL * 250, "methods": 3, "distinct": 100},
        "30 methods, 1,000 masks": {"shapes": USUAL * 250, "methods": 30, "distinct": 100},
        "8 pairs of 5 megapixels": {"shapes": [(2000, 2500)] * 8, "distinct": 2},
        "8 pairs of 50 megapixels": {"shapes": [(6250, 8000)] * 8, "distinct": 2},
    }

    def rows() -> Rows:
        for name, tree in trees.items():
            one = bench.timed("eval", bench.tree(name, **tree), "--no-plots", repeats=1)
            pixels = np.prod(tree["shapes"], axis=1).sum() * tree.get("methods", 1)
            per_pixel = f"{1e9 * one.seconds / pixels:.1f} ns"
            yield [name, f"{one.seconds:.1f} s", per_pixel, f"{one.megabytes:.0f} MB"]

    print_table(["`eval --no-plots`", "Time", "Per pixel", "Peak"], rows())


SUITES = {
    **{one.__name__: one for one in (headline, inputs, protocols, spawning, library, further)},
    "further_scores": further_scores,
    "segmentation": segmentation,
    "adding": adding.suite,
    "commands": commands,
    "tables": tables.suite,
    "figures": figures.suite,
    "training": training.suite,
    "reading": reading.suite,
    "kernels": kernels.suite,
    "legacy": legacy.suite,
    "scale": scale,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "suites", nargs="*", help=f"of {', '.join(SUITES)}, or all; default: headline"
    )
    parser.add_argument("--real", type=Path, help="the folder that `parity --download` filled")
    parser.add_argument(
        "--peer", type=Path, default=HERE.parent / ".venv-peer", help="made if absent"
    )
    parser.add_argument("--work", type=Path, help="keeps the drawn images between runs")
    options = parser.parse_args()
    if unknown := set(options.suites) - {*SUITES, "all"}:
        parser.error(f"unknown suite: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, options.work or Path(scratch))
        for name in SUITES if "all" in options.suites else options.suites or ["headline"]:
            SUITES[name](bench)


if __name__ == "__main__":
    main()
