"""Scores of the error `|p - g|`: its mean, and weighted F."""

import numpy as np

from toolbox.measures.batch import BACKGROUND, EPS, Batch, Pool, ratio
from toolbox.measures.registry import Reads, register
from toolbox.pixels.arrays import Floats


def absolute_error(batch: Batch) -> Floats:
    """The sum of `|p - g|` over each image."""
    stretch = batch.protocol.minmax_mae & (batch.low < batch.high)
    return batch.absolute_error(np.where(stretch, batch.low, batch.zero_level), batch.one_level)


@register("MAE", Reads.STATISTICS, lower_is_better=True)
def mae(batch: Batch) -> Floats:
    """Mean absolute error (Perazzi et al., CVPR 2012)."""
    return np.asarray(absolute_error(batch) / batch.pixels)


@register("pooled MAE", Reads.POOL, lower_is_better=True)
def pooled_mae(pool: Pool) -> float:
    return pool.absolute_error / pool.pixels


@register("weighted F", Reads.STATISTICS, family="weighted_f")
def weighted_f(batch: Batch) -> Floats:
    """Margolin et al., CVPR 2014. An empty mask scores 0."""
    object_error = batch.statistics.object_error / batch.span
    on_background = batch.classes.mean[:, BACKGROUND] * batch.background
    false = 2 * on_background - batch.statistics.background_discount / batch.span
    hit = batch.foreground - object_error
    recall = ratio(hit, batch.foreground)
    precision = hit / (EPS + hit + false)
    return np.asarray(2 * recall * precision / (EPS + recall + precision))
