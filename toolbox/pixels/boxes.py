"""Rectangles, for working only on the part of an image that matters."""

from collections.abc import Iterator
from typing import NamedTuple

from toolbox.pixels.arrays import Array, Levels


class Box(NamedTuple):
    """A rectangle, which is also its own index into an image: `image[box]`."""

    rows: slice
    columns: slice

    @classmethod
    def of(cls, top: int, bottom: int, left: int, right: int) -> "Box":
        return cls(slice(top, bottom), slice(left, right))

    @property
    def edges(self) -> tuple[int, int, int, int]:
        rows, columns = self
        return rows.start, rows.stop, columns.start, columns.stop

    @property
    def area(self) -> int:
        top, bottom, left, right = self.edges
        return (bottom - top) * (right - left)

    def grown(self, margin: int, shape: tuple[int, ...]) -> "Box":
        """With a margin on every side, as far as an image of that shape has room for it."""
        top, bottom, left, right = self.edges
        return Box(
            slice(max(top - margin, 0), min(bottom + margin, shape[0])),
            slice(max(left - margin, 0), min(right + margin, shape[1])),
        )

    def within(self, outer: "Box") -> "Box":
        """The same pixels as an index into `image[outer]`."""
        (top, bottom, left, right), (y, _, x, _) = self.edges, outer.edges
        return Box(slice(top - y, bottom - y), slice(left - x, right - x))

    def joined(self, other: "Box") -> "Box":
        """The smallest box that holds both."""
        a, b = self.edges, other.edges
        return Box.of(min(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), max(a[3], b[3]))

    def clipped(self, other: "Box") -> "Box":
        """What lies in both. They must overlap."""
        a, b = self.edges, other.edges
        return Box.of(max(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), min(a[3], b[3]))

    def shrunk_to(self, content: Levels) -> "Box | None":
        """The bounds of the non-zero pixels of `content`, an image of this box."""
        # OpenCV's boundingRect is no faster, and in version 4.9 it is wrong on narrow arrays.
        rows, columns = content.max(axis=1), content.max(axis=0)
        return bounds_of_lines(rows, columns, self.rows.start, self.columns.start)

    def tiles(self, size: int) -> Iterator["Box"]:
        """Squares of that side which cover the box, cut off at its lower and right edges."""
        top, bottom, left, right = self.edges
        for y in range(top, bottom, size):
            for x in range(left, right, size):
                yield Box.of(y, min(y + size, bottom), x, min(x + size, right))


def tiles(shape: tuple[int, ...], size: int) -> Iterator[Box]:
    """Squares of that side which cover a whole image."""
    return Box.of(0, shape[0], 0, shape[1]).tiles(size)


def bounds(image: Levels) -> Box | None:
    """The box around the non-zero pixels, if there are any."""
    return Box.of(0, image.shape[0], 0, image.shape[1]).shrunk_to(image)


def bounds_of_lines(per_row: Array, per_column: Array, top: int = 0, left: int = 0) -> Box | None:
    """The box around the rows and columns whose value is not 0, counted from `top` and `left`."""
    rows, columns = per_row.nonzero()[0], per_column.nonzero()[0]
    if not len(rows):
        return None
    return Box(
        slice(top + int(rows[0]), top + int(rows[-1]) + 1),
        slice(left + int(columns[0]), left + int(columns[-1]) + 1),
    )
