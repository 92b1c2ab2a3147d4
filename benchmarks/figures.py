"""`plot`, `gallery` and `report`, on a small paper's results and on ten times as many images."""

import sys

from bench import USUAL, Bench, Rows
from scenes import write_tree
from timing import HERE, MAIN, print_table, process

METHODS, DATASETS = 11, "ABCD"
#: For each command: its options as keywords, and its --out.
JOBS = {
    "plot": ({"curves": "pr,f", "formats": "pdf,png"}, "figures"),
    "gallery": ({"wins": "method00"}, "gallery.pdf"),
    "report": ({}, "report.html"),
}


def suite(bench: Bench) -> None:
    def rows() -> Rows:
        for images in (48, 480):
            tree, saved = (bench.work / f"figures-{part}-{images}" for part in ("tree", "results"))
            for name in "" if tree.exists() else DATASETS:
                write_tree(tree, USUAL * (images // 4), methods=METHODS, dataset=name, distinct=12)
            process([*bench.command("eval", tree, "--no-plots"), "--out", saved], repeats=1)
            for job, (keywords, name) in JOBS.items():
                out = bench.work / name
                options = [part for key, value in keywords.items() for part in (f"--{key}", value)]
                command = process([*MAIN, job, saved, "--out", out, *options], repeats=1)
                script = (
                    f"import sys; sys.path[0] = {str(HERE.parent)!r}; import toolbox; "
                    f"toolbox.{job}({str(saved)!r}, {str(out)!r}, **{keywords!r})"
                )
                call = process([sys.executable, "-c", script], repeats=1)
                yield [
                    f"`{job}`, {images} images a set",
                    f"{command.seconds:.1f} s",
                    f"{call.seconds:.1f} s",
                    f"{command.megabytes:.0f} MB",
                ]

    title = f"{METHODS} methods on {len(DATASETS)} data sets, whole process"
    print_table([title, "Command", "Python", "Peak"], rows())
