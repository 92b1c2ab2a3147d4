"""Scores that first cut the map `p` at a threshold: a fixed one, an adaptive one, or all."""

import operator
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from toolbox.reference.binary import (
    Binary,
    Map,
    accuracy,
    ber,
    check,
    dice,
    e_measure,
    f_measure,
    fnr,
    fpr,
    harmonic_mean,
    iou,
    kappa,
    precision,
    recall,
    specificity,
)

BinaryScore = Callable[[Binary, Binary], float]
Score = Callable[[Map, Binary], float]
Comparison = Callable[[Map, float], Binary]

#: The 256 thresholds, ascending. MATLAB builds `1:-1/255:0` from both ends, and the last bit of
#: each decides whether a pixel that lies on it passes.
THRESHOLDS = (
    *(k * (1 / 255) for k in range(128)),
    *(1 - k * (1 / 255) for k in reversed(range(128))),
)


def adaptive_threshold(p: Map) -> float:
    """Twice the mean of the map `p`, and at most 1 (Achanta et al., CVPR 2009).

    If only the rounding of the mean parts it from 1 or from a value of `p`, it is that value.
    """
    t = 2 * float(p.mean())
    if t > 1 - 1e-12:
        return 1.0
    closest = float(p.flat[np.abs(p - t).argmin()])
    return closest if abs(closest - t) < 1e-12 else t


def curve(
    score: BinaryScore,
    p: Map,
    g: Binary,
    thresholds: Iterable[float] = THRESHOLDS,
    passes: Comparison = operator.ge,
) -> Map:
    """A `score` of the map `p` against the mask `g` at each of the `thresholds`.

    `passes` compares the map with a threshold. The authors' code has `>` for E, else `>=`.
    """
    return np.array([score(passes(p, t), g) for t in thresholds])


def _fixed(score: BinaryScore) -> Score:
    def fixed(p: Map, g: Binary) -> float:
        """The score of the map `p`, cut at 0.5, against the mask `g`."""
        check(p, g)
        return score(p >= 0.5, g)

    return fixed


def _adaptive(score: BinaryScore, passes: Comparison = operator.ge) -> Score:
    def adaptive(p: Map, g: Binary) -> float:
        """The score of the map `p`, cut at its adaptive threshold, against the mask `g`."""
        check(p, g)
        return score(passes(p, adaptive_threshold(p)), g)

    return adaptive


def _over_thresholds(
    summary: Callable[[Map], np.float64], score: BinaryScore, passes: Comparison = operator.ge
) -> Score:
    def over_thresholds(p: Map, g: Binary) -> float:
        """The mean or the best value of the curve of the map `p` against the mask `g`."""
        check(p, g)
        return float(summary(curve(score, p, g, passes=passes)))

    return over_thresholds


fixed_f = _fixed(f_measure)
fixed_precision = _fixed(precision)
fixed_recall = _fixed(recall)
fixed_specificity = _fixed(specificity)
fixed_dice = _fixed(dice)
fixed_iou = _fixed(iou)
fixed_accuracy = _fixed(accuracy)
fixed_ber = _fixed(ber)
fixed_kappa = _fixed(kappa)
fixed_fpr = _fixed(fpr)
fixed_fnr = _fixed(fnr)

adaptive_f = _adaptive(f_measure)
adaptive_e = _adaptive(e_measure, operator.gt)
adaptive_precision = _adaptive(precision)
adaptive_recall = _adaptive(recall)
adaptive_specificity = _adaptive(specificity)
adaptive_dice = _adaptive(dice)
adaptive_iou = _adaptive(iou)
adaptive_accuracy = _adaptive(accuracy)
adaptive_ber = _adaptive(ber)
adaptive_kappa = _adaptive(kappa)

mean_f = _over_thresholds(np.mean, f_measure)
mean_e = _over_thresholds(np.mean, e_measure, operator.gt)
mean_precision = _over_thresholds(np.mean, precision)
mean_sensitivity = _over_thresholds(np.mean, recall)
mean_specificity = _over_thresholds(np.mean, specificity)
mean_dice = _over_thresholds(np.mean, dice)
mean_iou = _over_thresholds(np.mean, iou)
mean_accuracy = _over_thresholds(np.mean, accuracy)
mean_ber = _over_thresholds(np.mean, ber)
mean_kappa = _over_thresholds(np.mean, kappa)

max_f = _over_thresholds(np.max, f_measure)
max_e = _over_thresholds(np.max, e_measure, operator.gt)
max_precision = _over_thresholds(np.max, precision)
max_sensitivity = _over_thresholds(np.max, recall)
max_specificity = _over_thresholds(np.max, specificity)
max_dice = _over_thresholds(np.max, dice)
max_iou = _over_thresholds(np.max, iou)
max_accuracy = _over_thresholds(np.max, accuracy)
min_ber = _over_thresholds(np.min, ber)
max_kappa = _over_thresholds(np.max, kappa)


def auc(p: Map, g: Binary) -> float:
    """The area under the ROC curve of the map `p` against the mask `g`, with no corners added."""
    check(p, g)
    return area_under(curve(fpr, p, g), curve(recall, p, g))


def area_under(x: Map, y: Map) -> float:
    """The trapezoids under the points (`x`, `y`), where `x` falls as the threshold rises."""
    return float(((x[:-1] - x[1:]) * (y[:-1] + y[1:]) / 2).sum())


def ap(p: Map, g: Binary) -> float:
    """Average precision of the map `p` against the mask `g`: steps in recall times precision."""
    check(p, g)
    steps = -np.diff(curve(recall, p, g), append=0)
    return float((steps * curve(precision, p, g)).sum())


def max_f_of_means(maps: Sequence[Map], masks: Sequence[Binary]) -> float:
    """The greatest F of the mean precision and mean recall of the `maps` against their `masks`."""
    for p, g in zip(maps, masks, strict=True):
        check(p, g)
    precisions, recalls = (
        np.mean([curve(score, p, g) for p, g in zip(maps, masks, strict=True)], axis=0)
        for score in (precision, recall)
    )
    return float(max(map(harmonic_mean, precisions, recalls)))
