"""For the tests of tables: results with chosen scores, and readers of each format."""

import csv
import io
import re
import shutil

import pytest
from helpers import run

import toolbox
from toolbox.named import Curves


def run_of(method, dataset, values, notes=None, images=1):
    scores = toolbox.Scores(
        values,
        signature="codtoolbox",
        images=images,
        curves=Curves({}),
        notes=notes or {},
        per_image=None,
    )
    return toolbox.Run(method, dataset, scores)


def results_of(values, scores=("mae", "max_f")):
    """`values` has each run's scores by (method, data set)."""
    runs = [run_of(*key, dict(zip(scores, own, strict=True))) for key, own in values.items()]
    return toolbox.Results(toolbox.Protocol(), runs)


SMALL = results_of(
    {
        ("A", "X"): (0.0304, 0.80),
        ("B", "X"): (0.0296, 0.90),
        ("C", "X"): (0.0500, 0.70),
        ("C", "Y"): (0.1000, 0.60),
    }
)


def write(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def body(markdown):
    """The lines of a Markdown table below its heading, as lists of cells."""
    lines = [line for line in markdown.splitlines() if line.startswith("|")]
    return [line[2:-2].split(" | ") for line in lines[2:]]


def by_method(text):
    """A CSV table's rows."""
    return {row["method"]: row for row in csv.DictReader(io.StringIO(text))}


def compiled(folder, source, engine="pdflatex"):
    """The log and the text of a LaTeX document. Skips if the installation lacks a part of it."""
    for program in (engine, "kpsewhich", "pdftotext"):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    preamble = source.partition(r"\begin{document}")[0]
    for package in ",".join(re.findall(r"usepackage(?:\[.*?\])?\{(.*?)\}", preamble)).split(","):
        if not run("kpsewhich", f"{package}.sty").stdout:
            pytest.skip(f"the LaTeX package {package} is not installed")
    write(folder / "paper.tex", source)
    done = run(engine, "-halt-on-error", "-interaction=batchmode", "paper.tex", cwd=folder)
    log = (folder / "paper.log").read_text(errors="replace")
    assert done.returncode == 0, log
    return log, run("pdftotext", "-layout", folder / "paper.pdf", "-").stdout
