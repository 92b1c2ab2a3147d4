"""`table` on large results: each format, a score added later, and breakdowns."""

import random

from bench import Bench, Rows
from timing import MAIN, call, print_table, process

import toolbox

METHODS, IMAGES, GROUPS = 20, 5000, 9


def suite(bench: Bench) -> None:
    title = f"`table`, {METHODS} methods on {IMAGES:,} images"
    print_table([title, "Command", "Python", "Peak memory"], _rows(bench))


def _rows(bench: Bench) -> Rows:
    # A table reads no pixels, so small images do.
    root = bench.tree("tables", shapes=[(48, 64)] * IMAGES, methods=METHODS, distinct=100)
    saved = bench.work / "for tables"
    toolbox.evaluate(gt=root / "gt", pred=root / "pred").save(saved)
    # As with SOC's attributes, the groups overlap: each image is in two.
    draw, groups = random.Random(0), bench.work / "groups.csv"
    lines = [f"{i:05},g{group}" for i in range(IMAGES) for group in draw.sample(range(GROUPS), 2)]
    groups.write_text("\n".join(["image,group", *lines]))
    for title, options in {
        "LaTeX": {"format": "latex"},
        "Excel": {"out": bench.work / "table.xlsx"},
        "Scores added from saved statistics": {"preset": "shadow"},
        f"By {GROUPS} groups, each image in two": {"by": groups},
        "By size": {"by": "size"},
    }.items():
        arguments = [part for name, value in options.items() for part in (f"--{name}", value)]
        command = process([*MAIN, "table", saved, *arguments])
        seconds = call(lambda options=options: toolbox.table(saved, **options), repeats=1)
        yield [title, f"{command.seconds:.2f} s", f"{seconds:.2f} s", f"{command.megabytes:.0f} MB"]
