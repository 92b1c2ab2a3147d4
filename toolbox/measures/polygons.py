"""Count the vertices that OpenCV's `approxPolyDP` leaves of open lines, from version 4.13 on.

Earlier versions measure a point's distance to the whole line through a segment's ends, and so
give other counts. This takes all lines at once, and gives one count on every version.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from toolbox.pixels.arrays import Flags, Integers

#: Points as `x + iy`. For two steps `u` and `v`, the real part of `u * conj(v)` is their dot
#: product, and the imaginary part is their cross product.
Points = NDArray[np.complex128]


def count_vertices(lines: Sequence[Points], tolerance: float) -> int:
    """The vertices of polygons within `tolerance` of the lines. No line may hold a point twice."""
    if not lines:
        return 0
    points, lengths = np.concatenate(lines), np.array([len(line) for line in lines])
    lasts = lengths.cumsum() - 1
    is_end = np.zeros(len(points), bool)
    is_end[lasts] = is_end[lasts + 1 - lengths] = True
    is_vertex = is_end.copy()
    starts, stops = lasts + 1 - lengths, lasts
    # Ramer, Douglas and Peucker: split each segment at its farthest point, until all are close.
    while (has_points := stops - starts > 1).any():
        starts, stops = starts[has_points], stops[has_points]
        farthest, too_far = _farthest(points, starts, stops, tolerance)
        farthest = farthest[too_far]
        is_vertex[farthest] = True
        starts = np.concatenate([starts[too_far], farthest])
        stops = np.concatenate([farthest, stops[too_far]])
    vertices = points[is_vertex]
    return len(vertices) - _count_needless(vertices, is_end[is_vertex], tolerance)


def _farthest(
    points: Points, starts: Integers, stops: Integers, tolerance: float
) -> tuple[Integers, Flags]:
    """For each segment, the first of its farthest points, and whether that is too far."""
    lengths = stops - starts
    firsts = lengths.cumsum() - lengths
    indices = np.arange(firsts[-1] + lengths[-1]) + (starts - firsts).repeat(lengths)
    origins = points.take(starts)
    directions = (points.take(stops) - origins).conj()
    squared_lengths = directions.real**2 + directions.imag**2
    products = (points.take(indices) - origins.repeat(lengths)) * directions.repeat(lengths)
    # Each is a squared distance times the segment's squared length, and so a whole number.
    past_ends = np.maximum(-products.real, products.real - squared_lengths.repeat(lengths))
    distances = products.imag**2 + np.maximum(past_ends, 0) ** 2
    greatest = np.maximum.reduceat(distances, firsts)
    found = (distances == greatest.repeat(lengths)).nonzero()[0]
    return indices[found[found.searchsorted(firsts)]], greatest > tolerance**2 * squared_lengths


def _count_needless(vertices: Points, is_end: Flags, tolerance: float) -> int:
    """OpenCV then drops vertices on nearly straight, slanted stretches, but never two in a row."""
    before, after = vertices[1:-1] - vertices[:-2], vertices[2:] - vertices[1:-1]
    turns, chords = after * before.conj(), before + after
    close = turns.imag**2 <= tolerance**2 / 2 * (chords.real**2 + chords.imag**2)
    needless = close & (turns.real >= 0) & (chords.real * chords.imag != 0) & ~is_end[1:-1]
    count, last_dropped = 0, -2
    for index in needless.nonzero()[0].tolist():
        if index > last_dropped + 1:
            count, last_dropped = count + 1, index
    return count
