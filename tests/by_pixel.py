"""Protocol `codtoolbox` stated pixel by pixel. It shares no code with the package.

Means and variances are taken in fractions, so that a flat block is exactly flat.
"""

import math
from fractions import Fraction
from statistics import mean

import numpy as np

EPS = 2.0**-52


def thresholds():
    step = -1 / 255
    descending = [1 + k * step for k in range(128)] + [0 - k * step for k in range(127, -1, -1)]
    return descending[::-1]


def scaled(levels):
    x = levels / 255
    return x if x.min() == x.max() else (x - x.min()) * (1 / (x.max() - x.min()))


def exactly_scaled(levels):
    low, high = (0, 255) if levels.min() == levels.max() else (int(levels.min()), int(levels.max()))
    return np.array([[Fraction(int(v) - low, high - low) for v in row] for row in levels])


def precision_recall_f(chosen, g):
    hits = (chosen & g).sum()
    if hits == 0:
        return 0, 0, 0
    precision, recall = hits / chosen.sum(), hits / g.sum()
    return precision, recall, 1.3 * precision * recall / (0.3 * precision + recall)


def e_measure(chosen, g):
    b = chosen.astype(float)
    if not g.any():
        pixels = 1 - b
    elif g.all():
        pixels = b
    else:
        u, v = b - b.mean(), g - g.mean()
        pixels = (2 * u * v / (u**2 + v**2 + EPS) + 1) ** 2 / 4
    return pixels.sum() / (g.size - 1 + EPS)


def s_measure(p, g):
    if not g.any():
        return float(1 - mean(p.flat))
    if g.all():
        return float(mean(p.flat))

    def similarity(values):
        x = mean(values)
        deviation = math.sqrt(sum((v - x) ** 2 for v in values) / max(len(values) - 1, 1))
        return 2 * x / (x**2 + 1 + deviation + EPS)

    def ssim(block, truth):
        values, truths = list(block.flat), [Fraction(int(v)) for v in truth.flat]
        x, y, freedom = mean(values), mean(truths), len(values) - 1 + EPS
        covariance = sum((v - x) * (t - y) for v, t in zip(values, truths, strict=True)) / freedom
        variances = (
            sum((v - x) ** 2 for v in values) + sum((t - y) ** 2 for t in truths)
        ) / freedom
        a, b = 4 * x * y * covariance, (x**2 + y**2) * variances
        return a / (b + EPS) if a != 0 else float(b == 0)

    share = g.mean()
    objects = share * similarity(list(p[g])) + (1 - share) * similarity(list(1 - p[~g]))
    y, x = (math.floor(np.mean(indices + 1) + 0.5) for indices in np.nonzero(g))
    blocks = [np.s_[:y, :x], np.s_[:y, x:], np.s_[y:, :x], np.s_[y:, x:]]
    regions = sum(g[b].size / g.size * ssim(p[b], g[b]) for b in blocks if g[b].size)
    return max(0, (objects + regions) / 2)


def weighted_f(p, g):
    if not g.any():
        return 0
    error = np.abs(p - g)
    spread, false = np.zeros((g.shape[0] + 6, g.shape[1] + 6)), 0
    objects = np.argwhere(g).tolist()
    for y, x in np.ndindex(g.shape):
        squared, column, row = min(((y - r) ** 2 + (x - c) ** 2, c, r) for r, c in objects)
        spread[y + 3, x + 3] = error[row, column]
        if not g[y, x]:
            exponent = np.float32(math.log(0.5) / 5) * np.float32(math.sqrt(squared))
            false += error[y, x] * float(np.float32(2) - np.float32(math.exp(exponent)))
    kernel = np.array(
        [[math.exp(-(i * i + j * j) / 50) for i in range(-3, 4)] for j in range(-3, 4)]
    )
    kernel /= kernel.sum()
    miss = sum(min(error[y, x], (spread[y : y + 7, x : x + 7] * kernel).sum()) for y, x in objects)
    hit = g.sum() - miss
    recall, precision = 1 - miss / g.sum(), hit / (EPS + hit + false)
    return 2 * recall * precision / (EPS + recall + precision)


def everything(levels, g):
    """Scores and curves by name."""
    p, exact = scaled(levels), exactly_scaled(levels)
    precision, recall, f = np.array([precision_recall_f(p >= t, g) for t in thresholds()]).T
    e = np.array([e_measure(p > t, g) for t in thresholds()])
    adaptive = 2 * mean(exact.flat)
    at_least, above = (exact >= adaptive, exact > adaptive) if adaptive < 1 else (p >= 1, p > 1)
    return {
        "mae": np.abs(p - g).mean(),
        "s_measure": s_measure(exact, g),
        "weighted_f": weighted_f(p, g),
        "adaptive_f": precision_recall_f(at_least, g)[2],
        "fixed_f": precision_recall_f(p >= 0.5, g)[2],
        "adaptive_e": e_measure(above, g),
        "mean_f": f.mean(),
        "max_f": f.max(),
        "mean_e": e.mean(),
        "max_e": e.max(),
        "threshold": thresholds(),
        "precision": precision,
        "recall": recall,
        "f": f,
        "e": e,
    }
