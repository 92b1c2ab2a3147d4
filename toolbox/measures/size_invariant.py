"""Size-invariant MAE, F and AUC (Li et al., ICML 2024), as in PySODMetrics 1.6.2.

Each object of the mask is scored in its bounding box, so a small one counts as much as a large.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from toolbox.measures.batch import ratio
from toolbox.measures.confusion import f_measure
from toolbox.measures.pair import Mask, Pair, look_up, once, total
from toolbox.measures.registry import Reads, register
from toolbox.pixels.arrays import Flags, Floats, Integers, Levels
from toolbox.pixels.boxes import Box, tiles

#: A region with fewer pixels is no object, unless all regions are that small.
LEAST_AREA = 50
#: These bound the memory: the points of the curves that are held at once, and the side of the
#: part of a box that is counted at once.
POINTS_AT_ONCE, TILE = 2**14, 1024


class BoxScores(NamedTuple):
    """Means over the objects' boxes."""

    mean_f: float
    max_f: float
    auc: float


@register("SI-MAE", Reads.PIXELS, lower_is_better=True)
def si_mae(pair: Pair) -> float:
    """The mean of the boxes' MAE and of the rest's, which weighs by its area over theirs."""
    ideal = pair.mask.pixels * pair.steps.dtype.type(pair.span)
    errors = np.maximum(pair.steps, ideal) - np.minimum(pair.steps, ideal)
    boxes, outside = _object_boxes(pair.mask), _outside_boxes(pair.mask)
    covered = outside.size - np.count_nonzero(outside)
    in_boxes = math.fsum(total(errors[box]) / box.area for box in boxes)
    weight = len(boxes) + (outside.size - covered) / covered
    return (in_boxes + total(errors * outside) / covered) / (weight * pair.span)


@register("SI mean F", Reads.PIXELS, family="si_f")
def si_mean_f(pair: Pair) -> float:
    return _box_scores(pair).mean_f


@register("SI max F", Reads.PIXELS, family="si_f")
def si_max_f(pair: Pair) -> float:
    return _box_scores(pair).max_f


@register("SI-AUC", Reads.PIXELS)
def si_auc(pair: Pair) -> float:
    return _box_scores(pair).auc


@once
def _object_boxes(mask: Mask) -> list[Box]:
    """The box of each 4-connected object. For an empty mask, the whole image."""
    if mask.box is None:
        return [Box.of(0, mask.pixels.shape[0], 0, mask.pixels.shape[1])]
    top, _, left, _ = mask.box.edges
    regions = cv2.connectedComponentsWithStats(mask.pixels[mask.box], connectivity=4)[2][1:]
    areas = regions[:, cv2.CC_STAT_AREA]
    return [
        Box.of(top + y, top + y + height, left + x, left + x + width)
        for x, y, width, height, _ in regions[areas >= min(LEAST_AREA, areas.max())].tolist()
    ]


@once
def _outside_boxes(mask: Mask) -> Flags:
    outside = np.ones(mask.pixels.shape, bool)
    for box in _object_boxes(mask):
        outside[box] = False
    return outside


@once
def _box_scores(pair: Pair) -> BoxScores:
    thresholds, boxes = pair.protocol.thresholds, _object_boxes(pair.mask)
    # One number for each pixel: its class, and the last threshold that it passes.
    table = pair.last_threshold_by_level.astype(np.min_scalar_type(thresholds - 1))
    bins = np.multiply(pair.mask.pixels, thresholds, dtype=np.uint16)
    bins += look_up(table, pair.levels)
    step = POINTS_AT_ONCE // thresholds
    scores = []
    for start in range(0, len(boxes), step):
        counts = np.array(
            [_histogram(bins[box], thresholds) for box in boxes[start : start + step]]
        )
        # Outside its box, every pixel counts as background that passes only the threshold 0.
        counts[:, 0, 0] += bins.size - counts.sum(axis=(1, 2))
        scores.append(_from_histograms(counts, pair.protocol.beta2))
    return BoxScores(*(math.fsum(one) / len(boxes) for one in np.concatenate(scores, axis=1)))


def _histogram(bins: Levels, thresholds: int) -> Integers:
    """Pixels by (class, last threshold passed)."""
    parts = (bins[tile].ravel() for tile in tiles(bins.shape, TILE))
    counts = sum(np.bincount(part, minlength=2 * thresholds) for part in parts)
    return np.reshape(counts, (2, thresholds))


def _from_histograms(counts: Integers, beta2: float) -> Floats:
    """By (field of `BoxScores`, box)."""
    false, hits = counts[..., ::-1].cumsum(axis=-1).swapaxes(0, 1)
    recall, fpr = ratio(hits, hits[:, -1:]), ratio(false, false[:, -1:])
    f = f_measure(ratio(hits, hits + false), recall, beta2)
    # The authors' order: by rising FPR, and at equal FPR by falling recall.
    recall = np.take_along_axis(recall, np.lexsort((-hits, false)), axis=-1)
    auc = (np.diff(fpr) * (recall[:, :-1] + recall[:, 1:])).sum(axis=-1) / 2
    return np.array([f.mean(axis=-1), f.max(axis=-1), auc])
