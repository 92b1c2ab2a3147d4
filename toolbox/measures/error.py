"""Scores of the error `p - g`: its mean size, its mean square, and weighted F."""

import numpy as np

from toolbox.measures.batch import EPS, Batch, Pool, ratio
from toolbox.measures.counting import BACKGROUND
from toolbox.measures.registry import Reads, register
from toolbox.pixels.arrays import Floats


@register("MAE", Reads.STATISTICS, lower_is_better=True)
def mae(batch: Batch) -> Floats:
    """Mean absolute error (Perazzi et al., CVPR 2012)."""
    return np.asarray(batch.absolute_error / batch.pixels)


@register("pooled MAE", Reads.POOL, family="mae", lower_is_better=True)
def pooled_mae(pool: Pool) -> Floats:
    return pool.absolute_error / pool.counts.confusion.pixels[..., 0]


@register("MSE", Reads.STATISTICS, lower_is_better=True, default=False)
def mse(batch: Batch) -> Floats:
    """Within a class `g` is constant, so the error is the scatter plus the mean's offset."""
    classes = batch.classes
    squares = classes.scatter + classes.count * (classes.mean - [0, 1]) ** 2
    return np.asarray(squares.sum(axis=1) / batch.pixels)


@register("weighted F", Reads.STATISTICS, needs_weighted_sums=True)
def weighted_f(batch: Batch) -> Floats:
    """Margolin et al., CVPR 2014. An empty mask scores 0."""
    statistics = batch.statistics
    true_positive = batch.foreground - statistics.object_error / batch.span
    on_background = batch.classes.mean[:, BACKGROUND] * batch.background
    false_positive = 2 * on_background - statistics.background_discount / batch.span
    recall = ratio(true_positive, batch.foreground)
    precision = true_positive / (EPS + true_positive + false_positive)
    return np.asarray(2 * recall * precision / (EPS + recall + precision))
