"""Human correction effort (Qin et al., ECCV 2022): the mouse clicks that would mend a map.

A wrong region is cut away from its neighbours with a polygon, at one click a vertex. One that
touches no such neighbour takes a single click. Slivers along the outline are forgiven.
"""

from collections import defaultdict
from itertools import pairwise

import cv2
import numpy as np

from toolbox.measures.pair import Mask, Pair, once
from toolbox.measures.polygons import Points, count_vertices
from toolbox.measures.registry import UNBOUNDED, Reads, register
from toolbox.measures.skeleton import Skeleton
from toolbox.pixels.arrays import Levels
from toolbox.pixels.boxes import bounds

CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
FORGIVEN_WIDTH = 5
POLYGON_TOLERANCE = 2.0


@register("HCE", Reads.PIXELS, lower_is_better=True, bounds=UNBOUNDED)
def hce(pair: Pair) -> float:
    """The clicks that would mend the map, cut at `p > 0.5`."""
    predicted = pair.where(pair.scaled_by_level > 0.5)
    union: Levels = predicted | pair.mask.pixels
    box = bounds(union)
    if box is None:
        return 0.0
    box = box.grown(FORGIVEN_WIDTH + 1, union.shape)
    predicted, truth = predicted[box].copy(), pair.mask.pixels[box].copy()

    core = cv2.erode(union[box], CROSS, iterations=FORGIVEN_WIDTH)
    extra = _unforgiven(predicted, truth, core)
    missed = _unforgiven(truth, predicted, core)
    # A missed pixel on the mask's skeleton is never forgiven.
    if len(forgiven := np.flatnonzero(truth > predicted | missed)):
        rows, columns = np.divmod(forgiven, truth.shape[1])
        on_skeleton = _skeleton(pair.mask).holds(rows + box.rows.start, columns + box.columns.start)
        missed.ravel()[forgiven] = on_skeleton

    kept = (predicted & truth) | missed
    extra_cuts, extra_uncut = _cuts(extra, kept)
    missed_cuts, missed_uncut = _cuts(missed, (kept | extra) ^ 1)
    vertices = count_vertices(extra_cuts + missed_cuts, POLYGON_TOLERANCE)
    return float(vertices + extra_uncut + missed_uncut)


def _unforgiven(own: Levels, other: Levels, core: Levels) -> Levels:
    """What `own` has and `other` lacks, as far as it can be regrown from the core."""
    outside = other ^ 1
    region: Levels = outside & core
    for _ in range(FORGIVEN_WIDTH):
        region = np.bitwise_and(cv2.dilate(region, CROSS), outside)
    return np.asarray(region & own)


@once
def _skeleton(mask: Mask) -> Skeleton:
    return Skeleton(mask.pixels)


def _cuts(regions: Levels, neighbours: Levels) -> tuple[list[Points], int]:
    """The lines that part the regions from those neighbours, and how many regions have none."""
    contours, hierarchy = cv2.findContours(regions, cv2.RETR_TREE, cv2.CHAIN_APPROX_NONE)
    if not contours:
        return [], 0
    x, y = np.concatenate(contours)[:, 0].T
    pixels = y * regions.shape[1] + x
    touching = cv2.dilate(neighbours, CROSS).take(pixels).nonzero()[0]
    # A contour can pass a pixel twice. Only the first time counts.
    on_cut = touching[np.sort(np.unique(pixels[touching], return_index=True)[1])]

    # A run is a stretch of consecutive points on one contour.
    owners = np.cumsum([len(contour) for contour in contours]).searchsorted(on_cut, "right")
    firsts = np.flatnonzero(np.diff(on_cut + owners, prepend=-2) > 1)
    points, runs = x[on_cut] + 1j * y[on_cut], defaultdict(list)
    spans = pairwise([*firsts.tolist(), len(on_cut)])
    for contour, (start, stop) in zip(owners[firsts].tolist(), spans, strict=True):
        runs[contour].append(points[start:stop])

    outer = _outer_contours(hierarchy[0, :, 3].tolist())
    uncut = {*outer} - {outer[contour] for contour in runs}
    return [line for own in runs.values() for line in _joined(own)], len(uncut)


def _joined(runs: list[Points]) -> list[Points]:
    """A contour's last run takes its first, reversed, if the two meet."""
    if len(runs) > 1 and abs(runs[0][0] - runs[-1][-1]) < 2:
        return [*runs[1:-1], np.concatenate([runs[-1], runs[0][::-1]])]
    return runs


def _outer_contours(parents: list[int]) -> list[int]:
    """For each contour, the outer one of its region. OpenCV lists parents before their children."""
    outer: list[int] = []
    for contour, parent in enumerate(parents):
        is_hole = parent >= 0 and outer[parent] == parent
        outer.append(parent if is_hole else contour)
    return outer
