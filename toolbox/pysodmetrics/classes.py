"""The five classes. Each names its scores and curves, and gives them PySODMetrics' keys."""

import importlib
import warnings
from dataclasses import replace
from types import ModuleType
from typing import Any

import numpy as np

from toolbox.errors import InputError
from toolbox.jobs.queued_tally import QueuedTally, Started
from toolbox.pixels.arrays import Array, Floats, Levels, to_host
from toolbox.pysodmetrics.pairs import PROTOCOLS, Pair, read_pair
from toolbox.results.recipe import Recipe
from toolbox.results.rows import Rows

#: A recipe computes a curve only if one of its scores needs it.
_SCORES_OF_CURVES = {
    "e": "max_e",
    "f": "max_f",
    "precision": "max_precision",
    "recall": "max_sensitivity",
}


def _reference() -> ModuleType:
    """Imported on first use, because it needs SciPy."""
    return importlib.import_module("toolbox.reference")


class _Measure:
    """The means over images of one score, and of some curves."""

    def __init__(
        self, score: str, curves: tuple[str, ...] = (), *, beta2: float = 0.3, usual: bool = True
    ) -> None:
        """`usual` is false for an alpha or beta that the meter's formulas do not have."""
        self._score, self._curves, self._usual = score, curves, usual
        metrics = score, *(_SCORES_OF_CURVES[name] for name in curves)
        #: By `normalize`.
        self._queues = {
            normalize: QueuedTally(
                Recipe(replace(protocol, beta2=beta2), metrics, usual_curves=False)
            )
            for normalize, protocol in PROTOCOLS.items()
        }
        #: For the images that no queue has: their score and their curves, end to end, summed.
        self._other_sums: Floats = np.zeros(1 + 256 * len(curves))
        self._images = 0
        #: Whether some mask has foreground, and whether some mask is not black.
        self._any_object = self._any_level = False

    def step(self, pred: Array, gt: Array, normalize: bool = True) -> None:
        """Add one image.

        Args:
            pred: The map, shaped (H, W).
            gt: Its mask, of the same size.
            normalize: If true, both have levels from 0 to 255. The map is stretched to [0, 1], and
                mask levels above 128 are foreground. If false, the map has floats in [0, 1] and
                the mask booleans, and both are taken as they are.
        """
        pair = read_pair(pred, gt, bool(normalize))
        if pair.levels is None or not self._usual:
            self._other_sums += self._of_floats(pair)
        else:
            queue = self._queues[bool(normalize)]
            queue.add(Started([self._images], False, pair.statistics(queue.tally.recipe.weighted)))
        self._images += 1
        if not self._any_object:
            self._any_object = bool(pair.mask.any())
            self._any_level |= bool(to_host(gt).any())

    def _of_floats(self, pair: Pair) -> float | Floats:
        """The score of `pair.p`, followed by its curves."""
        raise NotImplementedError

    def _means(self) -> tuple[np.float64, list[Floats]]:
        """The score, and the curves from the highest threshold down."""
        if not self._images:
            raise InputError("no image has been counted; call step first")
        if self._any_level and not self._any_object:
            # Not logged, because each class would repeat it, and `warnings` shows it once.
            warnings.warn(
                "no mask has a level above 128, so all count as empty, as in PySODMetrics. "
                "Multiply masks of 0 and 1 by 255",
                stacklevel=1,
            )
        means = self._other_sums / self._images
        for queue in self._queues.values():
            if len(tally := queue.finish()):
                scores = tally.scores()
                own = [
                    np.array([scores[self._score]]),
                    *(scores.curves[name] for name in self._curves),
                ]
                means += np.concatenate(own) * (len(tally) / self._images)
        return means[0], [curve[::-1].copy() for curve in means[1:].reshape(-1, 256)]


class _Thresholded(_Measure):
    """A score at the adaptive threshold, with its curve first among the curves."""

    def _of_floats(self, pair: Pair) -> Floats:
        p = pair.p
        adaptive = (p >= min(2 * p.mean(), 1)) * np.uint8(255)
        # A binary map has the same score at every threshold above 0.
        score = self._curves_of(adaptive, pair)[0][-1]
        return np.hstack([score, *self._curves_of((p * 255).astype(np.uint8), pair)])

    def _curves_of(self, levels: Levels, pair: Pair) -> list[Floats]:
        statistics = pair.statistics_of(levels, normalize=False, weighted=False).result()
        rows = Rows.from_kernels(statistics, [], self._queues[False].tally.recipe)
        return [rows.curves[name][0] for name in self._curves]


class MAE(_Measure):
    """The mean absolute error."""

    def __init__(self) -> None:
        super().__init__("mae")

    def _of_floats(self, pair: Pair) -> float:
        return float(_reference().mae(pair.p, pair.mask))

    def get_results(self) -> dict[str, Any]:
        """`{"mae": value}`"""
        return {"mae": self._means()[0]}


class Smeasure(_Measure):
    """The structure measure. `alpha` is the weight of its object term."""

    def __init__(self, alpha: float = 0.5) -> None:
        super().__init__("s_measure", usual=alpha == 0.5)
        self.alpha = alpha

    def _of_floats(self, pair: Pair) -> float:
        return float(_reference().s_measure(pair.p, pair.mask, self.alpha, half_even=True))

    def get_results(self) -> dict[str, Any]:
        """`{"sm": value}`"""
        return {"sm": self._means()[0]}


class WeightedFmeasure(_Measure):
    """Weighted F. As in PySODMetrics, `beta` is what the papers call β²."""

    def __init__(self, beta: float = 1) -> None:
        super().__init__("weighted_f", usual=beta == 1)
        self.beta = beta

    def _of_floats(self, pair: Pair) -> float:
        return float(_reference().weighted_f(pair.p, pair.mask, self.beta))

    def get_results(self) -> dict[str, Any]:
        """`{"wfm": value}`"""
        return {"wfm": self._means()[0]}


class Emeasure(_Thresholded):
    """The enhanced-alignment measure."""

    def __init__(self) -> None:
        super().__init__("adaptive_e", ("e",))

    def get_results(self) -> dict[str, Any]:
        """`{"em": {"adp": value, "curve": curve}}`. The curve runs from level 255 down to 0."""
        adaptive, (curve,) = self._means()
        return {"em": {"adp": adaptive, "curve": curve}}


class Fmeasure(_Thresholded):
    """F, precision and recall. As in PySODMetrics, `beta` is what the papers call β²."""

    def __init__(self, beta: float = 0.3) -> None:
        super().__init__("adaptive_f", ("f", "precision", "recall"), beta2=beta)
        self.beta = beta

    def get_results(self) -> dict[str, Any]:
        """`{"fm": {"adp": value, "curve": curve}, "pr": {"p": curve, "r": curve}}`.

        The curves run from level 255 down to 0.
        """
        adaptive, (curve, precision, recall) = self._means()
        return {"fm": {"adp": adaptive, "curve": curve}, "pr": {"p": precision, "r": recall}}
