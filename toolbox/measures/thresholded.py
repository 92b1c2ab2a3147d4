"""Scores of a binarised map: each formula on the four counts, at each kind of threshold.

`mean_` and `max_` scores are the mean and the maximum of a curve. For a data set, that is its
mean curve.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from toolbox.measures import confusion
from toolbox.measures.batch import Batch, CountFormula, Counts, Pool
from toolbox.measures.counting import ADAPTIVE, CURVE, FIXED
from toolbox.measures.registry import Reads, mean_and_max, register, register_curve
from toolbox.named import Curves
from toolbox.pixels.arrays import Floats
from toolbox.protocols import Protocol

#: The kinds of single threshold: what a score of that kind reads, and which threshold it takes.
THRESHOLDS = {
    "adaptive": (Reads.STATISTICS, ADAPTIVE),
    "fixed": (Reads.STATISTICS, FIXED),
    "pooled_fixed": (Reads.POOL, FIXED),
}
#: The curves of summed pixels that results hold.
POOLED = (confusion.precision, confusion.recall, confusion.f, confusion.e, confusion.fpr)


def _add(
    formula: CountFormula,
    label: str,
    *,
    kinds: tuple[str, ...] = (*THRESHOLDS, "curve"),
    defaults: tuple[str, ...] = (),
    **facts: Any,
) -> None:
    """Register the formula's curve and its scores of those kinds."""
    name = formula.__name__
    register_curve(Reads.STATISTICS, name=name)(_at(CURVE, formula))
    for kind in kinds:
        own = {"default": kind in defaults, "family": name, **facts}
        if kind == "curve":
            mean_and_max(name, label, name, **own)
        else:
            reads, threshold = THRESHOLDS[kind]
            heading = f"{kind.replace('_', ' ')} {label}"
            register(heading, reads, name=f"{kind}_{name}", **own)(_at(threshold, formula))


def _at(thresholds: int | slice, formula: CountFormula) -> Callable[[Batch | Pool], Floats]:
    return lambda source: source.counts.at(thresholds, formula)


_USUAL = ("adaptive", "fixed", "curve")
_add(confusion.f, "F", defaults=_USUAL)
_add(confusion.precision, "precision", defaults=("adaptive",))
_add(confusion.recall, "recall", kinds=tuple(THRESHOLDS), defaults=("adaptive",))
_add(confusion.dice, "Dice", defaults=_USUAL)
_add(confusion.iou, "IoU", defaults=_USUAL)
# Polyp papers, which print these two, call recall sensitivity.
mean_and_max("sensitivity", "sensitivity", "recall", family="recall")
_add(confusion.specificity, "specificity", defaults=("curve",))
_add(confusion.accuracy, "accuracy")
_add(confusion.ber, "BER", lower_is_better=True)
_add(confusion.kappa, "kappa", bounds=(-1.0, 1.0))
_add(confusion.fpr, "FPR", kinds=("fixed", "pooled_fixed"), lower_is_better=True)
_add(confusion.fnr, "FNR", kinds=("fixed", "pooled_fixed"), lower_is_better=True)


# E has counts of its own, since some protocols give it `p > t`.
@register_curve(Reads.STATISTICS)
def e(batch: Batch) -> Floats:
    return batch.counts_for_e.at(CURVE, confusion.e)


@register("adaptive E", Reads.STATISTICS, family="e")
def adaptive_e(batch: Batch) -> Floats:
    return batch.counts_for_e.at(ADAPTIVE, confusion.e)


mean_and_max("e", "E", "e")


@register("AUC", Reads.CURVES, curves=("fpr", "recall"))
def auc(curves: Curves) -> Floats:
    """The area under the ROC curve, over the thresholds alone: no corner points are added."""
    rate, recall = curves["fpr"], curves["recall"]
    areas = (rate[..., :-1] - rate[..., 1:]) * (recall[..., :-1] + recall[..., 1:])
    return np.asarray(areas.sum(axis=-1) / 2)


@register("AP", Reads.POOL)
def ap(pool: Pool) -> Floats:
    """Average precision: each step in recall, from the highest threshold down, times precision."""
    steps = pool.counts.at(CURVE, confusion.recall).copy()
    steps[..., :-1] -= steps[..., 1:]
    return np.asarray((steps * pool.counts.at(CURVE, confusion.precision)).sum(axis=-1))


@register("pooled max F", Reads.POOL, family="f")
def pooled_max_f(pool: Pool) -> Floats:
    return np.asarray(pool.counts.at(CURVE, confusion.f).max(axis=-1))


@register("max F of means", Reads.POOL, family="f", curves=("precision", "recall"), default=False)
def max_f_of_means(pool: Pool) -> Floats:
    """The "max F" of BASNet, F3Net and MINet."""
    return np.asarray(f_of_means(pool.curves, pool.protocol).max(axis=-1))


def f_of_means(means: Curves, protocol: Protocol) -> Floats:
    return confusion.f_measure(means["precision"], means["recall"], protocol.beta2)


def data_set_curves(means: dict[str, Floats], protocol: Protocol) -> Curves:
    """The means of the images' curves, but for F where the protocol forms it from two of them."""
    if protocol.f_of_means and "f" in means:
        return Curves(means | {"f": f_of_means(Curves(means), protocol)})
    return Curves(means)


def pooled_curves(counts: Counts, counts_for_e: Counts) -> dict[str, Floats]:
    return {
        f"pooled_{one.__name__}": (counts_for_e if one is confusion.e else counts).at(CURVE, one)
        for one in POOLED
    }
