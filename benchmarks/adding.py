"""Adding a method to a results folder, and what the saved statistics make possible."""

import json
import shutil
from functools import partial
from pathlib import Path

from bench import USUAL, Bench, Rows
from timing import MAIN, call, print_table, process

import toolbox


def suite(bench: Bench) -> None:
    print_table(["A results folder", "Time", "Peak", ""], _usual(bench))
    print_table(["At 30 methods and 20,000 masks", "Time", "Peak", ""], _large(bench))


def _cells(timing, remark: str = "") -> list[str]:
    return [f"{timing.seconds:.2f} s", f"{timing.megabytes:.0f} MB", remark]


def _all_but_the_last(bench: Bench, root: Path):
    """The last method's name, and a function that leaves the others' results in `bench.out`."""
    *others, last = sorted(path.name for path in (root / "pred").iterdir())
    saved = root / "saved"
    command = bench.command("eval", root, "--no-plots", "--methods", *others, "--out", saved)
    process(command, repeats=1)

    def restore() -> None:
        bench.empty_out()
        shutil.copytree(saved, bench.out)

    return last, restore


def _usual(bench: Bench) -> Rows:
    root = bench.tree("21 methods", shapes=USUAL * 250, methods=21, distinct=100)
    last, restore = _all_but_the_last(bench, root)
    one = bench.command("eval", root, "--no-plots", pred=f"pred/{last}")
    alone = process(one, prepare=bench.empty_out)
    yield ["One method on 1,000 masks, alone", *_cells(alone)]
    for how, command in [
        ("it", one),
        ("the whole tree", bench.command("eval", root, "--no-plots")),
    ]:
        added = process(command, prepare=restore)
        remark = f"{added.seconds / alone.seconds:.2f} times"
        yield [f"Added to 20, with `--pred` naming {how}", *_cells(added, remark)]
    yield [
        "The same again, with nothing to score",
        *_cells(process(command), _bytes_an_image(bench.out)),
    ]

    first, second, *_ = toolbox.load_results(bench.out).runs
    for name, work in {
        "`subset` of 500 images": partial(first.subset, first.per_image.names[::2]),
        "`compare`, S": partial(toolbox.compare, first, second, "s_measure"),
        "`compare`, max F": partial(toolbox.compare, first, second, "max_f"),
    }.items():
        yield [name, f"{call(work):.3f} s", "", ""]
    if bench.real:
        timing = bench.timed("eval", bench.real / "sod", "--no-plots", repeats=1)
        yield ["SOD, 3 methods", *_cells(timing, _bytes_an_image(bench.out))]


def _large(bench: Bench) -> Rows:
    root = bench.tree("30 methods", shapes=[(48, 64)] * 20_000, methods=30, distinct=100)
    last, restore = _all_but_the_last(bench, root)
    for how, options in [("it", ["--methods", last]), ("the whole tree", [])]:
        added = process(bench.command("eval", root, "--no-plots", *options), 1, restore)
        yield [f"Adding the last of 64×48, naming {how}", *_cells(added)]
    yield ["`table`", *_cells(process([*MAIN, "table", bench.out]), _bytes_an_image(bench.out))]


def _bytes_an_image(folder: Path) -> str:
    images = sum(run["images"] for run in json.loads((folder / "results.json").read_text())["runs"])
    return f"{(folder / 'statistics.npz').stat().st_size / images:.0f} bytes an image"
