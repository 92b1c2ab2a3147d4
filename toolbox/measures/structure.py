"""The structure measure S (Fan et al., ICCV 2017), with alpha = 0.5."""

import numpy as np

from toolbox.measures.batch import EPS, Batch, ratio
from toolbox.measures.counting import BACKGROUND
from toolbox.measures.registry import Reads, register
from toolbox.pixels.arrays import Floats


@register("S", Reads.STATISTICS, family="s")
def s_measure(batch: Batch) -> Floats:
    mixed: Floats = np.maximum(0, (_object_similarity(batch) + _region_similarity(batch)) / 2)
    has_both = batch.foreground * batch.background > 0
    if has_both.all():
        return mixed
    on_background, on_foreground = batch.classes.mean.T
    return np.where(has_both, mixed, np.where(batch.foreground, on_foreground, 1 - on_background))


def _object_similarity(batch: Batch) -> Floats:
    """Rewards a map that is uniformly high on the object and uniformly low around it."""
    classes = batch.classes
    mean = classes.mean.copy()
    mean[:, BACKGROUND] = 1 - mean[:, BACKGROUND]
    deviation = np.sqrt(classes.scatter / np.maximum(classes.count - 1, 1))
    similarity = 2 * mean / (mean * mean + 1 + deviation + EPS)
    return np.asarray((classes.count * similarity).sum(axis=1) / batch.pixels)


def _region_similarity(batch: Batch) -> Floats:
    """SSIM in the four blocks around the object's centroid, weighted by their area."""
    block, on_object = batch.blocks, batch.object_in_blocks
    x, y = block.mean, ratio(on_object.count, block.count)
    freedom = block.count - 1 + EPS
    covariance = on_object.count * (on_object.mean - x) / freedom
    variances = (block.scatter + on_object.count * (1 - y)) / freedom
    a = 4 * x * y * covariance
    b = (x * x + y * y) * variances
    ssim = np.where(a != 0, a / (b + EPS), b == 0)
    return np.asarray((block.count * ssim).sum(axis=1) / batch.pixels)
