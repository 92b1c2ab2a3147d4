"""The camouflage degree of Wang et al. (arXiv 2512.07076, 2025), as in PySODMetrics 1.6.2.

The object is repainted with the patches of its surroundings that look most like it. The closer
a pixel's new colour is to its real one, the better it is camouflaged.
"""

from itertools import product

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from toolbox.measures.morphology import eroded
from toolbox.pixels.arrays import Floats, Integers, Levels

#: The side of a patch, and the step between patches.
PATCH, STRIDE = 7, 3
#: The surroundings are the background that a square of this side reaches from the object.
RING = 20
#: How much a patch's position weighs beside its colours, in standard deviations.
POSITION_WEIGHT = 20
#: How steeply the degree falls as the colours part.
STEEPNESS = 8
#: These bound the memory: pairs of patches, and pixels, that are compared at once.
PAIRS_AT_ONCE, PIXELS_AT_ONCE = 2**18, 2**14


def camouflage_degree(photo: Levels, mask: Levels) -> Floats:
    """An image of the degree `d`, from 0 to 1. It is 0 on the background."""
    from skimage.color import deltaE_ciede2000, rgb2lab

    degree = np.zeros(mask.shape)
    ring = cv2.dilate(mask, np.ones((RING, RING), np.uint8)) ^ mask
    of_object, of_ring = _patches(mask), _patches(ring)
    if not (len(of_object) and len(of_ring)):
        return degree
    matches = of_ring[_nearest(cv2.cvtColor(photo, cv2.COLOR_RGB2LAB), of_object, of_ring)]
    colours, counts = _repainted(photo, of_object, matches)
    foreground = np.flatnonzero(mask)
    for start in range(0, len(foreground), PIXELS_AT_ONCE):
        part = foreground[start : start + PIXELS_AT_ONCE]
        painted = np.rint(colours[part] / np.maximum(counts[part, None], 1)).astype(np.uint8)
        real = photo.reshape(-1, 3)[part]
        difference = deltaE_ciede2000(rgb2lab(painted[None]), rgb2lab(real[None]))[0]
        likeness = 1 - np.minimum(difference / 100, 1)
        degree.flat[part] = np.expm1(STEEPNESS * likeness) / np.expm1(STEEPNESS)
    return degree


def _patches(region: Levels) -> Integers:
    """The first row and column of each patch that lies wholly in the region, in row order."""
    reach = PATCH // 2
    return np.argwhere(eroded(region, reach)[reach::STRIDE, reach::STRIDE]) * STRIDE


def _nearest(lab: Levels, of_object: Integers, of_ring: Integers) -> Integers:
    """For each patch of the object, the index of the first among the nearest ring patches."""
    corners = np.concatenate([of_ring, of_object])
    spread = corners.std(axis=0)
    standardised = (corners - corners.mean(axis=0)) / np.where(spread > 0, spread, 1)
    places = (POSITION_WEIGHT * standardised).astype(np.float32).astype(np.float64)
    ring_places, object_places = np.split(places, [len(of_ring)])

    # Sums of 147 products of two levels stay under 2**24, so they are exact in float32.
    windows = sliding_window_view(lab, (PATCH, PATCH, 3))[:, :, 0]

    def colours(patches: Integers) -> Levels:
        return windows[patches[:, 0], patches[:, 1]].reshape(len(patches), -1).astype(np.float32)

    ring = colours(of_ring)
    ring_squares = np.square(ring).sum(axis=1)
    nearest = np.empty(len(of_object), np.int64)
    step = max(1, PAIRS_AT_ONCE // len(of_ring))
    for start in range(0, len(of_object), step):
        part = slice(start, start + step)
        own = colours(of_object[part])
        products = own @ ring.T
        apart = (np.square(own).sum(axis=1)[:, None] - products) + (ring_squares - products)
        down, across = (object_places[part, None, axis] - ring_places[:, axis] for axis in (0, 1))
        nearest[part] = (down * down + across * across + apart).argmin(axis=1)
    return nearest


def _repainted(photo: Levels, patches: Integers, matches: Integers) -> tuple[Levels, Levels]:
    """For each pixel in row order: the sum of the colours that are painted on it, and how many."""
    width, pixels = photo.shape[1], photo.reshape(-1, 3)
    colours, counts = np.zeros(pixels.shape, np.uint16), np.zeros(len(pixels), np.uint8)
    targets, sources = (corners @ [width, 1] for corners in (patches, matches))
    for row, column in product(range(PATCH), repeat=2):
        offset = row * width + column
        colours[targets + offset] += pixels.take(sources + offset, axis=0)
        counts[targets + offset] += 1
    return colours, counts
