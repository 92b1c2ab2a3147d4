"""The results that other tools wrote, which `parity` checks against: bundled, or downloaded."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from toolbox.errors import InputError
from toolbox.named import Curves, Named
from toolbox.notes import Notes
from toolbox.results.legacy import read_mat
from toolbox.results.native import reading
from toolbox.results.runs import Run
from toolbox.results.scores import PerImage, Scores


@dataclass(frozen=True)
class Origin:
    """What wrote some results, under which protocol, and how close ours must be."""

    written_by: str
    protocol: str
    tolerance: float
    #: The scores and curves that have a tolerance of their own.
    exceptions: Mapping[str, float] = field(default_factory=dict)
    #: Whether the tool stretched the maps.
    normalize: bool = True


_CONTEXT = {"context_measure": 1e-6, "camouflage_context_measure": 1e-6}
#: By folder under `expected/`.
BUNDLED = {
    "codtoolbox": Origin(
        "Octave", "codtoolbox", 1e-9, {"precision curve": 1e-12, "recall curve": 1e-12}
    ),
    "pranet": Origin("Octave", "pranet", 1e-9),
    "sal-eval": Origin("Octave", "sal-eval", 1e-9),
    "pysodmetrics": Origin("PySODMetrics", "pysodmetrics", 2e-8),
    "evaluate-sod": Origin("Evaluate-SOD", "evaluate-sod", 1e-6),
    "further": Origin("various", "pysodmetrics", 1e-9, {"bde": 1e-5}),
    "pysodmetrics-more": Origin("PySODMetrics", "pysodmetrics", 1e-12, _CONTEXT),
    "mirrornet": Origin("MirrorNet", "codtoolbox", 1e-12, normalize=False),
    "deep-shadows": Origin("Unveiling-Deep-Shadows", "codtoolbox", 1e-12, normalize=False),
    "scikit-learn": Origin("scikit-learn", "codtoolbox", 1e-12, normalize=False),
    "birefnet": Origin("BiRefNet", "pysodmetrics", 1e-12),
    "medpy": Origin("MedPy", "pysodmetrics", 1e-9),
    "relaxed-f": Origin("SOD_Evaluation_Metrics", "pysodmetrics", 1e-6),
    "davis": Origin("davis2017-evaluation", "pysodmetrics", 1e-12),
    "defined": Origin("the formulas", "pysodmetrics", 1e-12, _CONTEXT),
}
MATLAB_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Suite:
    """Expected runs on the images under one folder, which holds `gt/` and `pred/`."""

    root: Path
    title: str
    origin: Origin
    expected: list[Run]
    #: The images that were scored. None stands for all.
    images: tuple[str, ...] | None = None

    @property
    def protocol(self) -> str:
        return self.origin.protocol

    @property
    def written_by(self) -> str:
        return self.origin.written_by


def reference_folder() -> Path:
    """Inside the package once installed, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    installed = package / "reference_results"
    return installed if installed.is_dir() else package.parent / "reference_results"


def bundled_suites() -> Iterator[Suite]:
    for title, origin in BUNDLED.items():
        folders = sorted(reference_folder().glob(f"*/expected/{title}"))
        if not folders:
            raise InputError(f"{reference_folder()} lacks the results of {title}; install again")
        for folder in folders:
            by_images: dict[tuple[str, ...] | None, list[Run]] = {}
            for file in sorted(folder.glob("*/[!.]*")):
                for images, run in _read(file):
                    by_images.setdefault(images, []).append(run)
            for images, runs in by_images.items():
                yield Suite(folder.parents[1], title, origin, runs, images)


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
        yield Suite(folder, protocol, Origin("MATLAB", protocol, MATLAB_TOLERANCE), runs)


def _read(file: Path) -> list[tuple[tuple[str, ...] | None, Run]]:
    """A file's runs, with their images if it names them. A second run leaves out the end frames."""
    if file.suffix == ".mat":
        return [(None, read_mat(file).runs[0])]
    with reading(file, "reference results"):
        document = json.loads(file.read_bytes())
        rows = document.get("images", {})
        values, curves = document.get("scores", {}), document.get("curves", {})
        found = {tuple(rows) or None: as_scores(values, rows, curves)}
        if "scores_with_skip_ends" in document:
            found[tuple(rows)[1:-1]] = as_scores(document["scores_with_skip_ends"])
    return [(images, Run(file.stem, file.parent.name, one)) for images, one in found.items()]


def as_scores(
    values: Mapping[str, float],
    rows: Mapping[str, Mapping[str, Any]] | None = None,
    curves: Mapping[str, Iterable[float]] | None = None,
) -> Scores:
    """From a data set's `values` and `curves`, and `rows` by image. A missing value is NaN."""
    rows = rows or {}
    columns = {
        name: np.array([row.get(name) for row in rows.values()], np.float64)
        for name in dict.fromkeys(name for row in rows.values() for name in row)
    }
    return Scores(
        values,
        signature="",
        images=None,
        curves=Curves({name: np.array(curve) for name, curve in (curves or {}).items()}),
        notes=Notes(),
        per_image=PerImage(list(rows), Named(columns)) if rows else None,
    )
