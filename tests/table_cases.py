"""Results with chosen scores, for the tests of tables."""

import csv
import io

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
