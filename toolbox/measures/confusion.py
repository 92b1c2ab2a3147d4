"""Formulas on the four counts of a binarised map: true and false positives and negatives.

Each takes the counts at any number of thresholds, of one image or summed over many. A ratio of 0
to 0 is 0.
"""

import numpy as np

from toolbox.measures.batch import EPS, Confusion, ratio
from toolbox.pixels.arrays import Floats
from toolbox.protocols import Protocol


def precision(counts: Confusion, protocol: Protocol) -> Floats:
    return ratio(counts.true_positive, counts.predicted)


def recall(counts: Confusion, protocol: Protocol) -> Floats:
    return ratio(counts.true_positive, counts.foreground)


def f_measure(precision: Floats, recall: Floats, beta2: float) -> Floats:
    """Achanta et al., CVPR 2009."""
    return ratio((1 + beta2) * precision * recall, beta2 * precision + recall)


def f(counts: Confusion, protocol: Protocol) -> Floats:
    """`f_measure` with precision and recall written out, which saves two divisions."""
    whole = protocol.beta2 * counts.false_negative
    whole += counts.false_positive
    whole *= 1 / (1 + protocol.beta2)
    whole += counts.true_positive
    return ratio(counts.true_positive, whole)


def dice(counts: Confusion, protocol: Protocol) -> Floats:
    # With an empty mask there is no true positive, so any positive divisor gives 0.
    return 2 * counts.true_positive / (counts.predicted + np.maximum(counts.foreground, 1))


def iou(counts: Confusion, protocol: Protocol) -> Floats:
    return counts.true_positive / (counts.false_positive + np.maximum(counts.foreground, 1))


def specificity(counts: Confusion, protocol: Protocol) -> Floats:
    rate = ratio(counts.true_negative, counts.background)
    return rate * (counts.true_positive > 0) if protocol.specificity_needs_hit else rate


def accuracy(counts: Confusion, protocol: Protocol) -> Floats:
    return (counts.true_positive + counts.true_negative) / counts.pixels


def ber(counts: Confusion, protocol: Protocol) -> Floats:
    """Balanced error rate (Vicente et al., ECCV 2016). An absent class has the rate 0."""
    return 1 - (recall(counts, protocol) + ratio(counts.true_negative, counts.background)) / 2


def kappa(counts: Confusion, protocol: Protocol) -> Floats:
    """Cohen (1960), with both sides of the fraction multiplied by N², so that they are whole."""
    pixels, right = counts.pixels, counts.true_positive + counts.true_negative
    factor = right if protocol.kappa == "pysodmetrics" else counts.background
    by_chance = counts.predicted * counts.foreground + (pixels - counts.predicted) * factor
    room = pixels * pixels - by_chance
    return ratio((pixels * right - by_chance) * (room > 0), room)


def fpr(counts: Confusion, protocol: Protocol) -> Floats:
    return ratio(counts.false_positive, counts.background)


def fnr(counts: Confusion, protocol: Protocol) -> Floats:
    return ratio(counts.false_negative, counts.foreground)


def e(counts: Confusion, protocol: Protocol) -> Floats:
    """Enhanced alignment (Fan et al., IJCAI 2018).

    Both images are binary, so there are only four kinds of pixel. The legacy tools divide by
    one pixel too few, and so does this: a perfect map scores a little over 1.
    """
    pixels = counts.pixels
    map_mean, mask_mean = counts.predicted / pixels, counts.foreground / pixels
    rejected = counts.true_negative
    # The map and the mask minus their means, along new axes for "the map is 1, 0" and "the
    # mask is 1, 0". The rest works in place, since it is the largest part of the formulas' time.
    u, v = np.array([[1 - map_mean], [-map_mean]]), np.array([1 - mask_mean, -mask_mean])
    score = (2 * v) * u
    u *= u
    score /= u + (v * v + EPS)
    score += 1
    score *= score
    score[0, 0] *= counts.true_positive
    score[0, 1] *= counts.false_positive
    score[1, 0] *= counts.false_negative
    score[1, 1] *= rejected
    total = score[0, 0] + score[0, 1] + score[1, 0] + score[1, 1]
    uniform_mask = counts.foreground * counts.background == 0
    if uniform_mask.any():
        total = np.where(uniform_mask, 4 * (counts.true_positive + rejected), total)
    return np.asarray(total / (4 * (pixels - 1 + EPS)))
