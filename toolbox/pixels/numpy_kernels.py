"""The kernels on NumPy and OpenCV. The work on a mask is done once for all its maps."""

from collections.abc import Sequence

import cv2
import numpy as np

from toolbox.pixels import numpy_counts, numpy_weighted
from toolbox.pixels.arrays import Levels, full_scale
from toolbox.pixels.boxes import bounds_of_lines
from toolbox.pixels.levels import anchors
from toolbox.pixels.statistics import Stack, Statistics, centroid_cut
from toolbox.protocols import Protocol

# glibc returns freed memory to the system at once, until it has seen one large block freed. The
# kernels would then spend 40% of their time on page faults. This block is never touched.
np.empty(2**24, np.uint8)


def statistics(stacks: Sequence[Stack], protocol: Protocol, weighted: bool) -> Statistics:
    """The statistics of every pair, in order. `weighted` adds the two sums of weighted F."""
    parts = []
    for stack in stacks:
        groups = [stack.maps] if len(stack.masks) == 1 else stack.maps[:, None]
        for maps, mask in zip(groups, stack.masks, strict=True):
            maps, mask = np.ascontiguousarray(maps), np.ascontiguousarray(mask)
            parts.append(_against_one_mask(maps, mask.view(np.uint8), protocol, weighted))
    return Statistics.join(parts)


def _against_one_mask(maps: Levels, mask: Levels, protocol: Protocol, weighted: bool) -> Statistics:
    per_row = cv2.reduce(mask, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
    per_column = cv2.reduce(mask, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
    area = int(per_row.sum())
    y, x = (
        centroid_cut(int(line.dot(np.arange(len(line)))), area, protocol.centroid)
        for line in (per_row, per_column)
    )
    count = numpy_counts.count_8_bits if maps.itemsize == 1 else numpy_counts.count_16_bits
    histogram, moments = count(maps, mask, (y, x))

    extent = bounds_of_lines(per_row, per_column) if weighted else None
    if extent is None:
        return Statistics(histogram, moments, np.zeros(len(maps)), np.zeros(len(maps)))
    ends = [
        anchors(int(levels.min()), int(levels.max()), full_scale(maps), protocol.scaling)
        for levels in maps
    ]
    return Statistics(
        histogram,
        moments,
        numpy_weighted.object_error(maps, mask, extent, [one for _, one in ends]),
        numpy_weighted.background_discount(maps, mask, extent, [zero for zero, _ in ends]),
    )
