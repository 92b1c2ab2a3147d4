"""Scores that take the map `p` as it is, with no threshold."""

import math

import numpy as np
from scipy import ndimage

from toolbox.reference.binary import EPS, Binary, Map, check


def stretch(x: Map) -> Map:
    """The map `p` from an image `x` in [0, 1], such as `levels / 255`.

    This is MATLAB's `mapminmax`, which multiplies by the reciprocal. A constant image stays.
    """
    return x if x.min() == x.max() else (x - x.min()) * (1 / (x.max() - x.min()))


def mae(p: Map, g: Binary) -> float:
    """The mean absolute error (Perazzi et al., CVPR 2012) of the map `p` against the mask `g`."""
    check(p, g)
    return float(np.abs(p - g).mean())


def mse(p: Map, g: Binary) -> float:
    """The mean squared error of the map `p` against the mask `g`."""
    check(p, g)
    return float(((p - g) ** 2).mean())


def s_measure(p: Map, g: Binary, alpha: float = 0.5, half_even: bool = False) -> float:
    """The structure measure (Fan et al., ICCV 2017) of the map `p` against the mask `g`.

    `alpha` is the weight of the object term. The region term has the rest. `half_even` rounds
    the centroid as PySODMetrics does, and not as the authors' code does.
    """
    check(p, g)
    mu = float(g.mean())
    if mu in (0, 1):
        return 1 - mae(p, g)
    s_object = mu * _object_score(p[g]) + (1 - mu) * _object_score(1 - p[~g])

    # The mask's centroid, rounded half up, is the last row and column of the first of four blocks.
    centroid = [float(indices.mean()) for indices in np.nonzero(g)]
    y, x = (1 + (round(c) if half_even else math.floor(c + 0.5)) for c in centroid)
    blocks = [np.s_[:y, :x], np.s_[:y, x:], np.s_[y:, :x], np.s_[y:, x:]]
    s_region = sum(g[k].size / g.size * _ssim(p[k], g[k]) for k in blocks if g[k].size)
    return max(0.0, alpha * s_object + (1 - alpha) * s_region)


def _object_score(x: Map) -> float:
    sigma = x.std(ddof=1) if x.size > 1 else 0
    return float(2 * x.mean() / (x.mean() ** 2 + 1 + sigma + EPS))


def _ssim(x: Map, y: Binary) -> float:
    mean_x, mean_y, freedom = _mean(x), y.mean(), x.size - 1 + EPS
    variance_x = ((x - mean_x) ** 2).sum() / freedom
    variance_y = ((y - mean_y) ** 2).sum() / freedom
    covariance = ((x - mean_x) * (y - mean_y)).sum() / freedom
    a = 4 * mean_x * mean_y * covariance
    b = (mean_x**2 + mean_y**2) * (variance_x + variance_y)
    return float(a / (b + EPS) if a != 0 else b == 0)


def _mean(x: Map) -> float:
    """Exact if all values are equal. SSIM jumps from 0 to 1 where the variance is exactly 0."""
    return float(x.min() + (x - x.min()).mean())


def weighted_f(p: Map, g: Binary, beta2: float = 1.0) -> float:
    """Weighted F (Margolin et al., CVPR 2014) of the map `p` on the mask `g`. `beta2` is β²."""
    check(p, g)
    if not g.any():
        return 0.0
    e = np.abs(p - g)
    # Of several nearest object pixels SciPy takes the leftmost, then the highest, as MATLAB does.
    distance, nearest = ndimage.distance_transform_edt(~g, return_indices=True)

    # An error on the object is forgiven as far as its neighbours' errors are smaller.
    y, x = np.mgrid[-3:4, -3:4]
    gaussian = np.exp(-(x**2 + y**2) / (2 * 5**2))
    ea = ndimage.correlate(e[tuple(nearest)], gaussian / gaussian.sum(), mode="constant")

    # An error on the background weighs more, the farther it is from the object. MATLAB's
    # distances are float32, so each step of the weight is rounded to that.
    exponent = np.float32(math.log(0.5) / 5) * distance.astype(np.float32)
    importance = 2 - np.exp(exponent.astype(np.float64)).astype(np.float32)

    e_w = np.where(g, np.minimum(e, ea), e * importance)
    tp_w, fp_w = g.sum() - e_w[g].sum(), e_w[~g].sum()
    recall, precision = 1 - e_w[g].mean(), tp_w / (EPS + tp_w + fp_w)
    return float((1 + beta2) * recall * precision / (EPS + recall + beta2 * precision))
