"""Run every backend against results that the legacy tools wrote."""

import csv
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from toolbox.checks.gaps import Gap, find_gaps
from toolbox.errors import InputError
from toolbox.inputs.layout import Location
from toolbox.inputs.pairing import pair_up
from toolbox.jobs.evaluation import Execution, score_plan
from toolbox.jobs.segmentation import evaluate_segmentation
from toolbox.measures import registry
from toolbox.named import Curves, Named
from toolbox.pixels.backends import Backend, choose_backend, has_torch
from toolbox.protocols import PROTOCOLS
from toolbox.results.legacy import read_mat
from toolbox.results.native import Run, reading
from toolbox.results.scores import PerImage, Scores
from toolbox.results.tally import Recipe

#: By folder under `expected/`: the protocol, what wrote the files, and the tolerance.
BUNDLED = {
    "codtoolbox": ("codtoolbox", "Octave", 1e-9),
    "pranet": ("pranet", "Octave", 1e-9),
    "sal-eval": ("sal-eval", "Octave", 1e-9),
    "pysodmetrics": ("pysodmetrics", "PySODMetrics", 2e-8),
    "evaluate-sod": ("evaluate-sod", "Evaluate-SOD", 1e-6),
    "further": ("pysodmetrics", "various", 1e-9),
}
#: Exceptions by folder and score.
OWN_TOLERANCES = {
    ("codtoolbox", "precision curve"): 1e-12,
    ("codtoolbox", "recall curve"): 1e-12,
    ("further", "bde"): 1e-5,
}
MATLAB_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Suite:
    """Expected runs on the images under one folder."""

    root: Path
    title: str
    protocol: str
    written_by: str
    tolerance: float
    expected: list[Run]


def reference_folder() -> Path:
    """Inside the package once installed, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    installed = package / "reference_results"
    return installed if installed.is_dir() else package.parent / "reference_results"


def backends_present() -> list[Backend]:
    if not has_torch():
        return [Backend()]
    return list(dict.fromkeys([Backend(), Backend("torch"), choose_backend("torch", "auto")]))


def bundled_suites() -> Iterator[Suite]:
    for title, (protocol, written_by, tolerance) in BUNDLED.items():
        folders = sorted(reference_folder().glob(f"*/expected/{title}"))
        if not folders:
            raise InputError(f"{reference_folder()} lacks the results of {title}; install again")
        for folder in folders:
            expected = [_read_expected(file) for file in sorted(folder.glob("*/[!.]*"))]
            yield Suite(folder.parents[1], title, protocol, written_by, tolerance, expected)


def real_suites(root: Path) -> Iterator[Suite]:
    folders = sorted([*root.glob("matlab"), *root.glob("*/matlab")])
    files = [
        (folder.parent, file) for folder in folders for file in sorted(folder.glob("*/[!.]*.mat"))
    ]
    if not files:
        raise InputError(
            f"{root} holds no <set>/matlab/<dataset>/<method>.mat; add --download to fetch them"
        )
    found: dict[tuple[Path, str], list[Run]] = {}
    for folder, file in files:
        results = read_mat(file)
        found.setdefault((folder, results.protocol.name), []).extend(results.runs)
    for (folder, protocol), runs in found.items():
        yield Suite(folder, protocol, protocol, "MATLAB", MATLAB_TOLERANCE, runs)


def _read_expected(file: Path) -> Run:
    if file.suffix == ".mat":
        return read_mat(file).runs[0]
    with reading(file, "reference results"):
        document = json.loads(file.read_bytes())
        rows = document.get("images", {})
        columns = {
            name: np.array([row[name] for row in rows.values()], np.float64)
            for name in next(iter(rows.values()), ())
        }
        scores = Scores(
            document.get("scores", {}),
            signature="",
            images=None,
            curves=Curves({n: np.array(c) for n, c in document.get("curves", {}).items()}),
            notes={},
            per_image=PerImage(list(rows), Named(columns)) if rows else None,
        )
    return Run(file.stem, file.parent.name, scores)


def check(suite: Suite, backend: Backend, workers: int | None = None) -> list[Gap]:
    protocol = PROTOCOLS[suite.protocol]
    plan = pair_up(
        Location(str(suite.root / "gt"), str(suite.root / "pred"), "method/dataset"),
        protocol,
    ).only({(run.method, run.dataset) for run in suite.expected})
    metrics = registry.select("all" if suite.title == "further" else "default")
    execution = Execution(backend.name, backend.device, workers)
    results = score_plan(plan, Recipe(protocol, metrics, keep_curves=True), execution)
    return [
        replace(gap, tolerance=OWN_TOLERANCES.get((suite.title, gap.name), gap.tolerance))
        for run in suite.expected
        for gap in find_gaps(
            run.scores, results.run(run.method, run.dataset).scores, suite.tolerance
        )
    ]


def check_confusion(file: Path, backend: Backend, workers: int | None = None) -> list[Gap]:
    """Against a CSV with a header row and a header column, beside `gt/` and `pred/`."""
    with reading(file, "a confusion matrix"), file.open(encoding="utf-8-sig") as stream:
        theirs = np.array([row[1:] for row in csv.reader(stream) if row][1:], np.int64)
    ours = evaluate_segmentation(
        gt=file.with_name("gt"),
        pred=file.with_name("pred"),
        num_classes=len(theirs),
        backend=backend.name,
        device=backend.device,
        workers=workers,
    ).confusion
    worst = np.abs(theirs - ours).argmax()
    return [Gap("confusion", False, float(theirs.flat[worst]), float(ours.flat[worst]), 0)]


def worst_per_score(gaps: Sequence[Gap]) -> dict[str, Gap]:
    comparable = [gap for gap in gaps if gap.comparable]
    return {
        name: max(
            (g for g in comparable if g.name == name), key=lambda g: (not g.passes, g.difference)
        )
        for name in dict.fromkeys(gap.name for gap in comparable)
    }
