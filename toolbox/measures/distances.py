"""Distances between the outlines of the binary map and the mask, in pixels.

The Hausdorff distance, its 95th percentile and the average symmetric surface distance follow
MedPy 0.5.2 (Huttenlocher et al., TPAMI 1993; Heimann et al., TMI 2009). They compare rims: the
foreground pixels that have background above, below, left or right of them.
"""

import math
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from toolbox.measures.confusion import f_measure
from toolbox.measures.nearest import Outline, total_distance
from toolbox.measures.pair import Mask, Pair, once
from toolbox.measures.registry import UNBOUNDED, Reads, register
from toolbox.notes import Note
from toolbox.pixels.arrays import Levels

CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
#: Relaxed boundary F counts a rim pixel as found within this distance, and has this β².
RELAXED_DISTANCE, RELAXED_BETA2 = 3, 0.3


_register_distance = partial(
    register, reads=Reads.PIXELS, lower_is_better=True, bounds=UNBOUNDED, note=Note.NO_OUTLINES
)


class RimDistances(NamedTuple):
    largest: float
    percentile_95: float
    mean: float
    #: The shares of the map's rim and of the mask's rim that lie close to the other rim.
    precision: float = 0.0
    recall: float = 0.0


@_register_distance("HD")
def hd(pair: Pair) -> float:
    return _rim_distances(pair).largest


@_register_distance("HD95")
def hd95(pair: Pair) -> float:
    return _rim_distances(pair).percentile_95


@_register_distance("ASSD")
def assd(pair: Pair) -> float:
    return _rim_distances(pair).mean


@register("relaxed boundary F", Reads.PIXELS)
def relaxed_boundary_f(pair: Pair) -> float:
    """Qin et al., CVPR 2019."""
    found = _rim_distances(pair)
    return float(f_measure(np.array(found.precision), np.array(found.recall), RELAXED_BETA2))


@once
def _rim_distances(pair: Pair) -> RimDistances:
    of_map, of_mask = _rim(pair.fixed_map), _mask_rim(pair.mask)
    if not (of_map and of_mask):
        # A miss gets the image's diagonal, which is worse than any real distance.
        distance = math.hypot(*pair.levels.shape) if of_map or of_mask else 0.0
        return RimDistances(distance, distance, distance)
    directions = of_map.squared_distances_to(of_mask), of_mask.squared_distances_to(of_map)
    precision, recall = (
        np.count_nonzero(one <= RELAXED_DISTANCE**2) / len(one) for one in directions
    )
    squares = np.concatenate(directions)
    mean = total_distance(squares) / len(squares)
    index, twentieths = divmod(19 * (len(squares) - 1), 20)
    squares.partition(index)
    below, greater = math.sqrt(squares[index]), squares[index + 1 :]
    percentile = below + (math.sqrt(greater.min()) - below) * twentieths / 20
    return RimDistances(math.sqrt(greater.max()), percentile, mean, precision, recall)


def _rim(image: Levels) -> Outline:
    return Outline(image > cv2.erode(image, CROSS, borderValue=(0,)))


@once
def _mask_rim(mask: Mask) -> Outline:
    return _rim(mask.pixels)


@register("BDE", Reads.PIXELS, lower_is_better=True, bounds=UNBOUNDED)
def bde(pair: Pair) -> float:
    """Boundary displacement error (Freixenet et al., ECCV 2002). It always takes `p >= t`."""
    of_map = _boundary(pair.where(pair.scaled_by_level >= pair.protocol.threshold))
    of_mask = _mask_boundary(pair.mask)
    directions = of_map.squared_distances_to(of_mask), of_mask.squared_distances_to(of_map)
    return sum(total_distance(squares) / len(squares) for squares in directions) / 2


def _boundary(image: Levels) -> Outline:
    """The pixels whose central-difference gradient is not 0. For a constant image, its frame."""
    padded = cv2.copyMakeBorder(image, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    edge = (padded[2:, 1:-1] != padded[:-2, 1:-1]) | (padded[1:-1, 2:] != padded[1:-1, :-2])
    if not edge.any():
        edge[[0, -1]] = edge[:, [0, -1]] = True
    return Outline(edge)


@once
def _mask_boundary(mask: Mask) -> Outline:
    return _boundary(mask.pixels)
