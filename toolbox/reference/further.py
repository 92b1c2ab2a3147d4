"""Scores of outlines and of single objects.

`p` is the map and `g` the mask. Where a score cuts the map, it takes `p >= 0.5`. Pass a binary map
for any other cut.
"""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from toolbox.reference.binary import EPS, Binary, Map, f_measure, fpr, harmonic_mean, iou, recall
from toolbox.reference.thresholded import THRESHOLDS, adaptive_threshold, curve


def _distances(points: Binary, targets: Binary) -> Map:
    """From each of the points to the nearest of the targets."""
    return np.asarray(ndimage.distance_transform_edt(~targets)[points])


def _rim_distances(p: Map, g: Binary) -> tuple[Map, Map]:
    """From the map's rim to the mask's, and back. If only one is empty, the image's diagonal."""
    of_map, of_mask = (image & ~ndimage.binary_erosion(image) for image in (p >= 0.5, g))
    if not (of_map.any() and of_mask.any()):
        missed = np.array([math.hypot(*g.shape) * (of_map.any() or of_mask.any())])
        return missed, missed
    return _distances(of_map, of_mask), _distances(of_mask, of_map)


def hd(p: Map, g: Binary) -> float:
    """The Hausdorff distance (Huttenlocher et al., TPAMI 1993) of the map `p` and the mask `g`."""
    return float(np.concatenate(_rim_distances(p, g)).max())


def hd95(p: Map, g: Binary) -> float:
    """The 95th percentile of the distances between the rims of the map `p` and the mask `g`."""
    return float(np.percentile(np.concatenate(_rim_distances(p, g)), 95))


def assd(p: Map, g: Binary) -> float:
    """The mean distance between the rims of the map `p` and the mask `g` (Heimann et al., 2009)."""
    return float(np.concatenate(_rim_distances(p, g)).mean())


def relaxed_boundary_f(p: Map, g: Binary) -> float:
    """F of the rims of the map `p` and the mask `g`, within 3 pixels (Qin et al., CVPR 2019)."""
    if not ((p >= 0.5).any() and g.any()):
        return 0.0
    to_mask, to_map = _rim_distances(p, g)
    return harmonic_mean(float((to_mask <= 3).mean()), float((to_map <= 3).mean()))


def bde(p: Map, g: Binary) -> float:
    """Boundary displacement error (Freixenet et al., ECCV 2002) of the map `p` and the mask `g`."""

    def boundary(image: Binary) -> Binary:
        if image.all() or not image.any():
            return ~np.asarray(ndimage.binary_erosion(np.ones_like(image)))
        axes = [axis for axis in (0, 1) if image.shape[axis] > 1]
        return np.asarray(np.any([np.gradient(1.0 * image, axis=axis) for axis in axes], axis=0))

    of_map, of_mask = boundary(p >= 0.5), boundary(g)
    return float(_distances(of_map, of_mask).mean() + _distances(of_mask, of_map).mean()) / 2


def mba(p: Map, g: Binary) -> float:
    """Mean boundary accuracy (Cheng et al., CVPR 2020) of the unscaled map `p` on the mask `g`."""
    right = (np.rint(p * 255) > 128) == g
    if g.all() or not g.any():
        return float(right.mean())
    shares = []
    for step in range(5):
        r = 1 + int((sum(g.shape) / 300 - 1) / 5 * step)
        y, x = np.mgrid[-r : r + 1, -r : r + 1]
        ellipse = np.abs(x) <= np.rint(np.sqrt(r**2 - y**2))
        band = ndimage.binary_dilation(g, ellipse) & ndimage.binary_dilation(~g, ellipse)
        shares.append(right[band].mean())
    return float(np.mean(shares))


def biou_curve(p: Map, g: Binary) -> Map:
    """Boundary IoU (Cheng et al., CVPR 2021) of the map `p` and the mask `g`, at 256 levels."""
    side = 2 * max(1, round(0.02 * math.hypot(*g.shape))) + 1
    of_map, of_mask = (
        image - ndimage.minimum_filter(image, side, mode="constant")
        for image in (np.floor(p * 255), 1.0 * g)
    )
    return curve(iou, of_map, of_mask > 0, range(256))


def mean_biou(p: Map, g: Binary) -> float:
    """The mean of the boundary IoU curve of the map `p` and the mask `g`."""
    return float(biou_curve(p, g).mean())


def max_biou(p: Map, g: Binary) -> float:
    """The maximum of the boundary IoU curve of the map `p` and the mask `g`."""
    return float(biou_curve(p, g).max())


def davis_j(p: Map, g: Binary) -> float:
    """Region similarity J (Perazzi et al., CVPR 2016) of the map `p` and the mask `g`."""
    return iou(p >= 0.5, g) if ((p >= 0.5) | g).any() else 1.0


def davis_f(p: Map, g: Binary) -> float:
    """Contour accuracy F (Perazzi et al., CVPR 2016) of the map `p` and the mask `g`."""

    def contour(image: Binary) -> Binary:
        more = np.pad(image, (0, 1), mode="edge")
        return np.asarray(
            (image != more[:-1, 1:]) | (image != more[1:, :-1]) | (image != more[1:, 1:])
        )

    of_map, of_mask = contour(p >= 0.5), contour(g)
    if not (of_map.any() and of_mask.any()):
        return float(of_map.any() == of_mask.any())
    r = math.ceil(0.008 * math.sqrt(g.shape[0] ** 2 + g.shape[1] ** 2))
    to_mask, to_map = _distances(of_map, of_mask), _distances(of_mask, of_map)
    return harmonic_mean(float((to_mask <= r).mean()), float((to_map <= r).mean()), beta2=1)


def davis_jf(p: Map, g: Binary) -> float:
    """The mean of J and F of the map `p` and the mask `g`."""
    return (davis_j(p, g) + davis_f(p, g)) / 2


def davis_j_recall(p: Map, g: Binary) -> float:
    """1 if J of the map `p` and the mask `g` is above 0.5, else 0."""
    return float(davis_j(p, g) > 0.5)


def davis_f_recall(p: Map, g: Binary) -> float:
    """1 if the contour accuracy of the map `p` and the mask `g` is above 0.5, else 0."""
    return float(davis_f(p, g) > 0.5)


def decay(frames: Sequence[float]) -> float:
    """DAVIS's decay of one sequence, from J or F of its `frames` in order."""
    i = [math.floor((k * (len(frames) - 1) + 2) / 4) for k in range(5)]
    return float(np.mean(frames[i[0] : i[1] + 1]) - np.mean(frames[i[3] : i[4] + 1]))


def msiou(b: Binary, g: Binary) -> float:
    """Multi-scale IoU (Ahmadzadeh et al., ICIP 2021) of the binary map `b` and the mask `g`."""

    def edge(image: Binary) -> Binary:
        down, across = (ndimage.sobel(1.0 * image, axis, mode="constant") for axis in (0, 1))
        return np.asarray((down != 0) | (across != 0))

    # The grids start at the bottom right corner. Each next one joins 2×2 cells.
    cells, r = np.array([edge(b), edge(g)])[:, ::-1, ::-1], []
    for _ in range(10):
        of_map, of_mask = cells
        r.append((np.count_nonzero(of_map & of_mask) + 1) / (np.count_nonzero(of_mask) + 1))
        for axis in (1, 2):
            cells = np.logical_or.reduceat(cells, np.arange(0, cells.shape[axis], 2), axis)
    return (sum(r) - (r[0] + r[-1]) / 2) / 9


def fixed_msiou(p: Map, g: Binary) -> float:
    """Multi-scale IoU of the map `p`, cut at 0.5, and the mask `g`."""
    return msiou(p >= 0.5, g)


def adaptive_msiou(p: Map, g: Binary) -> float:
    """Multi-scale IoU of the map `p`, cut at its adaptive threshold, and the mask `g`."""
    return msiou(p >= adaptive_threshold(p), g)


def msiou_curve(p: Map, g: Binary) -> Map:
    """Multi-scale IoU of the map `p` and the mask `g`, at 257 levels."""
    return curve(msiou, np.floor(p * 255), g, range(257))


def mean_msiou(p: Map, g: Binary) -> float:
    """The mean of the multi-scale IoU curve of the map `p` and the mask `g`."""
    return float(msiou_curve(p, g).mean())


def max_msiou(p: Map, g: Binary) -> float:
    """The maximum of the multi-scale IoU curve of the map `p` and the mask `g`."""
    return float(msiou_curve(p, g).max())


def _boxes(g: Binary) -> list[Binary]:
    """For each object, an image that is true in its bounding box."""
    if not g.any():
        return [np.ones_like(g)]
    labels = ndimage.label(g)[0]
    areas = np.bincount(labels[g])[1:]
    boxes = []
    for where, area in zip(ndimage.find_objects(labels), areas, strict=True):
        if area >= min(50, areas.max()):
            boxes.append(np.zeros_like(g))
            boxes[-1][where] = True
    return boxes


def si_mae(p: Map, g: Binary) -> float:
    """Size-invariant MAE (Li et al., ICML 2024) of the map `p` against the mask `g`."""
    e, boxes = np.abs(p - g), _boxes(g)
    union = np.any(boxes, axis=0)
    total = sum(e[box].mean() for box in boxes) + e[~union].sum() / union.sum()
    return float(total / (len(boxes) + (~union).sum() / union.sum()))


def si_mean_f(p: Map, g: Binary, thresholds: Sequence[float] = THRESHOLDS) -> float:
    """The mean F over the `thresholds` of the map `p`, for each object of the mask `g`."""
    curves = [curve(f_measure, p * box, g & box, thresholds) for box in _boxes(g)]
    return float(np.mean(curves))


def si_max_f(p: Map, g: Binary, thresholds: Sequence[float] = THRESHOLDS) -> float:
    """The best F over the `thresholds` of the map `p`, for each object of the mask `g`."""
    curves = [curve(f_measure, p * box, g & box, thresholds) for box in _boxes(g)]
    return float(np.max(curves, axis=1).mean())


def si_auc(p: Map, g: Binary, thresholds: Sequence[float] = THRESHOLDS) -> float:
    """The area under the ROC curve over the `thresholds` of the map `p`, by object of mask `g`."""
    areas = []
    for box in _boxes(g):
        points = zip(
            *(curve(rate, p * box, g & box, thresholds) for rate in (fpr, recall)), strict=True
        )
        x, y = np.transpose(sorted(points, key=lambda point: (point[0], -point[1])))
        areas.append((np.diff(x) * (y[:-1] + y[1:]) / 2).sum())
    return float(np.mean(areas))


def context_measure(p: Map, g: Binary, d: Map | float = 0, beta2: float = 1) -> float:
    """The Context-measure (Wang et al., arXiv 2512.07076) of the map `p` against the mask `g`.

    `d` is each pixel's camouflage degree, and `beta2` is β².
    """
    kernel = _context_kernel(g)

    def filtered(x: Map) -> Map:
        margins = [(side // 2, side // 2) for side in kernel.shape]
        windows = np.lib.stride_tricks.sliding_window_view(
            np.pad(x, margins, "reflect"), kernel.shape
        )
        return np.asarray(np.einsum("yxij,ij->yx", windows, kernel))

    forward = (p * filtered(g.astype(float))).sum() / (p.sum() + EPS)
    v = g * (1.0 + d)
    reverse = math.e / (math.e - 1) * (v * (1 - np.exp(-filtered(p)))).sum() / (v.sum() + EPS)
    return float((1 + beta2) * forward * reverse / (beta2 * forward + reverse + EPS))


def _context_kernel(g: Binary) -> Map:
    points = np.argwhere(g)
    c = np.cov(points.T) if len(points) > 1 else None
    sigma = np.eye(2) / 4 if c is None else 36 * c / np.trace(c)
    # Rounding twice keeps an exact half from being decided by the last bit.
    rows, columns = (1, 1) if c is None else np.rint((3 * np.sqrt(sigma.diagonal())).round(9))
    z = np.moveaxis(np.mgrid[-rows : rows + 1, -columns : columns + 1], 0, -1)
    normal = None if c is None else (points[-1] - points[0])[::-1] * [1, -1]
    if normal is not None and not ((points - points[0]) @ normal).any():
        weights = (z @ normal == 0) * np.exp(-(z**2).sum(axis=-1) / 72)
    else:
        weights = np.exp(-((z @ np.linalg.inv(sigma)) * z).sum(axis=-1) / 2)
    return np.asarray(weights / weights.sum())


def camouflage_context_measure(p: Map, g: Binary, photo: NDArray[np.uint8]) -> float:
    """The Context-measure of the map `p` and the mask `g`, weighted by the 8-bit RGB `photo`."""
    return context_measure(p, g, camouflage_degree(g, photo), beta2=1.2)


def camouflage_degree(g: Binary, photo: NDArray[np.uint8]) -> Map:
    """How well each pixel of the mask `g` is hidden in the 8-bit RGB `photo`, from 0 to 1."""
    # The definition names these two libraries' colour conversions.
    import cv2
    from skimage.color import deltaE_ciede2000, rgb2lab

    ring = ndimage.maximum_filter(g, 20, mode="constant") & ~g
    corners = product(*(range(0, side - 6, 3) for side in g.shape))
    windows = [np.s_[y : y + 7, x : x + 7] for y, x in corners]
    own, around = ([one for one in windows if region[one].all()] for region in (g, ring))
    if not (own and around):
        return np.zeros(g.shape)

    lab = cv2.cvtColor(photo, cv2.COLOR_RGB2LAB)
    places = np.array([(rows.start, columns.start) for rows, columns in around + own])
    spread = np.where(places.std(axis=0) > 0, places.std(axis=0), 1)
    places = (20 * ((places - places.mean(axis=0)) / spread)).astype(np.float32).astype(float)
    colours = np.array([lab[one].ravel() for one in around + own], float)

    painted, counts = np.zeros(photo.shape), np.zeros((*g.shape, 1))
    for index, window in enumerate(own, len(around)):
        squares = sum(((x[: len(around)] - x[index]) ** 2).sum(axis=1) for x in (places, colours))
        painted[window] += photo[around[int(np.argmin(squares))]]
        counts[window] += 1
    repainted = np.rint(painted / np.maximum(counts, 1)).astype(np.uint8)
    delta_e = deltaE_ciede2000(rgb2lab(repainted), rgb2lab(photo))
    return np.asarray(g * np.expm1(8 * (1 - np.minimum(delta_e / 100, 1))) / np.expm1(8))
