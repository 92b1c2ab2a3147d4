"""Exact, fast scores for salient and camouflaged object detection."""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.2.0"

if TYPE_CHECKING:
    from toolbox.checks.crosscheck import crosscheck as crosscheck
    from toolbox.checks.parity import check_parity as check_parity
    from toolbox.errors import InputError as InputError
    from toolbox.errors import WorkerError as WorkerError
    from toolbox.jobs.evaluate import evaluate as evaluate
    from toolbox.jobs.in_memory import score as score
    from toolbox.jobs.meter import SaliencyMeter as SaliencyMeter
    from toolbox.jobs.segmentation import evaluate_segmentation as evaluate_segmentation
    from toolbox.jobs.segmentation_meter import SegmentationMeter as SegmentationMeter
    from toolbox.protocols import PROTOCOLS as PROTOCOLS
    from toolbox.protocols import Protocol as Protocol
    from toolbox.results.bootstrap import Difference as Difference
    from toolbox.results.bootstrap import compare as compare
    from toolbox.results.exporting import export as export
    from toolbox.results.native import load_results as load_results
    from toolbox.results.runs import Results as Results
    from toolbox.results.runs import Run as Run
    from toolbox.results.scores import Scores as Scores
    from toolbox.results.segmentation import SegmentationScores as SegmentationScores
    from toolbox.results.segmentation import load_segmentation as load_segmentation
    from toolbox.views.curves import draw_curves as draw_curves
    from toolbox.views.figures import plot as plot
    from toolbox.views.gallery import gallery as gallery
    from toolbox.views.report import report as report
    from toolbox.views.tables import table as table

# Names load on first use: start-up is a large part of a short run.
_EXPORTS = {
    "errors": ["InputError", "WorkerError"],
    "jobs.evaluate": ["evaluate"],
    "jobs.meter": ["SaliencyMeter"],
    "jobs.in_memory": ["score"],
    "jobs.segmentation": ["evaluate_segmentation"],
    "jobs.segmentation_meter": ["SegmentationMeter"],
    "protocols": ["PROTOCOLS", "Protocol"],
    "results.bootstrap": ["Difference", "compare"],
    "results.native": ["load_results"],
    "results.runs": ["Results", "Run"],
    "checks.parity": ["check_parity"],
    "results.exporting": ["export"],
    "checks.crosscheck": ["crosscheck"],
    "results.scores": ["Scores"],
    "results.segmentation": ["SegmentationScores", "load_segmentation"],
    "views.curves": ["draw_curves"],
    "views.figures": ["plot"],
    "views.gallery": ["gallery"],
    "views.report": ["report"],
    "views.tables": ["table"],
}

if not TYPE_CHECKING:
    __all__ = [name for names in _EXPORTS.values() for name in names]

    def __getattr__(name: str) -> object:
        for module, names in _EXPORTS.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f"toolbox.{module}"), name)
                return globals()[name]
        if name in ("pysodmetrics", "reference"):
            return importlib.import_module(f"toolbox.{name}")
        raise AttributeError(f"module 'toolbox' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
