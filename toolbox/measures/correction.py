"""Human correction effort (Qin et al., ECCV 2022): the mouse clicks that would mend a map.

A wrong region is cut away from its neighbours with a polygon, at one click a vertex. One that
touches no such neighbour takes a single click. Slivers along the outline are forgiven.
"""

import cv2
import numpy as np

from toolbox.measures.pair import Mask, Pair, once
from toolbox.measures.registry import UNBOUNDED, Reads, register
from toolbox.pixels.arrays import Levels
from toolbox.pixels.boxes import bounds

CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
FORGIVEN_WIDTH = 5
POLYGON_TOLERANCE = 2.0


@register("HCE", Reads.PIXELS, lower_is_better=True, bounds=UNBOUNDED)
def hce(pair: Pair) -> float:
    predicted = pair.where(pair.scaled_by_level > 0.5)
    box = bounds(predicted | pair.mask.pixels)
    if box is None:
        return 0.0
    box = box.grown(FORGIVEN_WIDTH + 1, predicted.shape)
    predicted, truth = predicted[box], pair.mask.pixels[box]

    core = cv2.erode(np.maximum(predicted, truth), CROSS, iterations=FORGIVEN_WIDTH)
    extra = _unforgiven(predicted, truth, core)
    missed = _unforgiven(truth, predicted, core)
    if (truth > predicted).any():
        missed |= _skeleton(pair.mask)[box] > predicted
    kept = (predicted & truth) | missed
    return float(_clicks(extra, kept) + _clicks(missed, (kept | extra) ^ 1))


def _unforgiven(own: Levels, other: Levels, core: Levels) -> Levels:
    """What `own` has and `other` lacks, as far as it can be regrown from the core."""
    outside = other ^ 1
    region: Levels = own & outside & core
    for _ in range(FORGIVEN_WIDTH):
        region = np.minimum(cv2.dilate(region, CROSS), outside)
    return np.asarray(region & own)


@once
def _skeleton(mask: Mask) -> Levels:
    from skimage.morphology import skeletonize

    skeleton, box = np.zeros_like(mask.pixels), bounds(mask.pixels)
    skeleton[box] = skeletonize(mask.pixels[box].view(bool))
    return skeleton


def _clicks(regions: Levels, neighbours: Levels) -> int:
    """The clicks that part the regions from those neighbours."""
    contours, _ = cv2.findContours(regions, cv2.RETR_TREE, cv2.CHAIN_APPROX_NONE)
    if not contours:
        return 0
    points = np.concatenate(contours)[:, 0]
    pixels = points[:, 1] * regions.shape[1] + points[:, 0]
    on_cut = np.zeros(len(points), bool)
    on_cut[np.unique(pixels, return_index=True)[1]] = True
    on_cut &= cv2.dilate(neighbours, CROSS).ravel()[pixels] > 0

    count, labels = cv2.connectedComponents(regions, connectivity=8)
    uncut = count - 1 - len(np.unique(labels.ravel()[pixels[on_cut]]))
    owners = np.repeat(np.arange(len(contours)), [len(contour) for contour in contours])
    cuts = _cuts(points, np.flatnonzero(on_cut), owners)
    return uncut + sum(len(cv2.approxPolyDP(cut, POLYGON_TOLERANCE, False)) for cut in cuts)


def _cuts(points: Levels, chosen: Levels, owners: Levels) -> list[Levels]:
    """Runs of consecutive chosen points. A contour's last run takes its first, if they meet."""
    breaks = np.flatnonzero((np.diff(chosen) > 1) | (np.diff(owners[chosen]) > 0)) + 1
    by_contour: dict[int, list[Levels]] = {}
    for run in np.split(chosen, breaks) if len(chosen) else []:
        by_contour.setdefault(owners[run[0]], []).append(points[run])
    for runs in by_contour.values():
        if len(runs) > 1 and np.abs(runs[0][0] - runs[-1][-1]).max() == 1:
            first = runs.pop(0)
            runs[-1] = np.concatenate([runs[-1], first[::-1]])
    return [run for runs in by_contour.values() for run in runs]
