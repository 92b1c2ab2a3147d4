"""Scores of a binarised map: precision, recall, F, E, Dice, IoU and their curves.

A ratio of 0 to 0 is 0. `mean_` and `max_` scores are the mean and the maximum of a curve: for a
data set, of its mean curve.
"""

import numpy as np

from toolbox.measures.batch import EPS, Batch, Confusion, Pool, ratio
from toolbox.measures.registry import Reads, mean_and_max, register
from toolbox.named import Curves
from toolbox.pixels.arrays import Floats
from toolbox.protocols import Protocol


def precision(counts: Confusion) -> Floats:
    return ratio(counts.true_positive, counts.predicted)


def recall(counts: Confusion) -> Floats:
    return ratio(counts.true_positive, counts.foreground)


def f_measure(precision: Floats, recall: Floats, beta2: float) -> Floats:
    """Achanta et al., CVPR 2009."""
    return ratio((1 + beta2) * precision * recall, beta2 * precision + recall)


def e_measure(counts: Confusion) -> Floats:
    """Enhanced alignment (Fan et al., IJCAI 2018).

    Both images are binary, so there are only four kinds of pixel. The legacy tools divide by
    one pixel too few, and so does this: a perfect map scores a little over 1.
    """
    pixels = counts.foreground + counts.background
    map_mean, mask_mean = counts.predicted / pixels, counts.foreground / pixels

    # Both centred, along new axes for "the map is 1, 0" and "the mask is 1, 0".
    u, v = np.array([[1 - map_mean], [-map_mean]]), np.array([1 - mask_mean, -mask_mean])
    alignment = 2 * v * u / (u * u + (v * v + EPS))
    missed, rejected = counts.false_negative, counts.true_negative
    kinds = np.array([[counts.true_positive, counts.false_positive], [missed, rejected]])
    total = (kinds * (alignment + 1) ** 2).sum(axis=(0, 1)) / 4
    uniform_mask = (counts.foreground == 0) | (counts.background == 0)
    right = counts.true_positive + rejected
    return np.asarray(np.where(uniform_mask, right, total) / (pixels - 1 + EPS))


def curves(counts: Confusion, counts_for_e: Confusion, protocol: Protocol) -> dict[str, Floats]:
    """Every curve, of each image or of pooled counts."""
    hits, p, r = counts.true_positive, precision(counts), recall(counts)
    specificity = ratio(counts.true_negative, counts.background)
    return {
        "precision": p,
        "recall": r,
        "f": f_measure(p, r, protocol.beta2),
        "e": e_measure(counts_for_e),
        "fpr": ratio(counts.false_positive, counts.background),
        "specificity": specificity * (hits > 0) if protocol.specificity_needs_hit else specificity,
        "dice": ratio(2 * hits, counts.predicted + counts.foreground),
        "iou": ratio(hits, counts.false_positive + counts.foreground),
    }


@register("adaptive F", Reads.STATISTICS)
def adaptive_f(batch: Batch) -> Floats:
    return f_measure(precision(batch.adaptive), recall(batch.adaptive), batch.protocol.beta2)[:, 0]


@register("fixed F", Reads.STATISTICS)
def fixed_f(batch: Batch) -> Floats:
    counts = batch.fixed
    return f_measure(precision(counts), recall(counts), batch.protocol.beta2)[:, 0]


@register("adaptive E", Reads.STATISTICS)
def adaptive_e(batch: Batch) -> Floats:
    return e_measure(batch.adaptive_for_e)[:, 0]


@register("adaptive precision", Reads.STATISTICS)
def adaptive_precision(batch: Batch) -> Floats:
    return precision(batch.adaptive)[:, 0]


@register("adaptive recall", Reads.STATISTICS)
def adaptive_recall(batch: Batch) -> Floats:
    return recall(batch.adaptive)[:, 0]


mean_and_max("f", "F", "f")
mean_and_max("e", "E", "e")
mean_and_max("dice", "Dice", "dice")
mean_and_max("iou", "IoU", "iou")
mean_and_max("sensitivity", "sensitivity", "recall")
mean_and_max("specificity", "specificity", "specificity")


@register("AUC", Reads.CURVES)
def auc(curves: Curves) -> Floats:
    """The area under the ROC curve, over the thresholds alone: no corner points are added."""
    widths = curves.fpr[..., :-1] - curves.fpr[..., 1:]
    return np.asarray((widths * (curves.recall[..., :-1] + curves.recall[..., 1:])).sum(-1) / 2)


@register("AP", Reads.POOL)
def ap(pool: Pool) -> float:
    """Average precision: each step in recall, from the highest threshold down, times precision."""
    steps = pool.curves.pooled_recall - np.append(pool.curves.pooled_recall[1:], 0)
    return float((steps * pool.curves.pooled_precision).sum())


@register("pooled max F", Reads.POOL)
def pooled_max_f(pool: Pool) -> float:
    return float(pool.curves.pooled_f.max())
