"""Rectangles, for working only on the part of an image that matters."""

from collections.abc import Iterator
from typing import NamedTuple

from toolbox.pixels.arrays import Levels


class Box(NamedTuple):
    """A rectangle, which is also its own index into an image."""

    rows: slice
    columns: slice

    @classmethod
    def of(cls, top: int, bottom: int, left: int, right: int) -> "Box":
        return cls(slice(top, bottom), slice(left, right))

    @property
    def edges(self) -> tuple[int, int, int, int]:
        return self.rows.start, self.rows.stop, self.columns.start, self.columns.stop

    @property
    def area(self) -> int:
        top, bottom, left, right = self.edges
        return (bottom - top) * (right - left)

    def grown(self, margin: int, shape: tuple[int, ...]) -> "Box":
        top, bottom, left, right = self.edges
        grown = Box.of(top - margin, bottom + margin, left - margin, right + margin)
        return grown.clipped(Box.of(0, shape[0], 0, shape[1]))

    def within(self, outer: "Box") -> "Box":
        """The same pixels as an index into `image[outer]`."""
        (top, bottom, left, right), (y, _, x, _) = self.edges, outer.edges
        return Box.of(top - y, bottom - y, left - x, right - x)

    def joined(self, other: "Box") -> "Box":
        top, bottom, left, right = zip(self.edges, other.edges, strict=True)
        return Box.of(min(top), max(bottom), min(left), max(right))

    def clipped(self, other: "Box") -> "Box":
        top, bottom, left, right = zip(self.edges, other.edges, strict=True)
        return Box.of(max(top), min(bottom), max(left), min(right))

    def shrunk_to(self, content: Levels) -> "Box | None":
        """The bounds of the non-zero pixels of `content`, an image of this box."""
        # OpenCV's boundingRect is no faster, and in version 4.9 it is wrong on narrow arrays.
        rows = content.max(axis=1).nonzero()[0]
        if not len(rows):
            return None
        top, bottom = int(rows[0]), int(rows[-1]) + 1
        columns = content[top:bottom].max(axis=0).nonzero()[0]
        y, x = self.rows.start, self.columns.start
        return Box.of(y + top, y + bottom, x + int(columns[0]), x + int(columns[-1]) + 1)


def tiles(shape: tuple[int, ...], size: int) -> Iterator[Box]:
    for y in range(0, shape[0], size):
        for x in range(0, shape[1], size):
            yield Box.of(y, min(y + size, shape[0]), x, min(x + size, shape[1]))


def bounds(image: Levels) -> Box | None:
    """The box around the non-zero pixels, if there are any."""
    return Box.of(0, image.shape[0], 0, image.shape[1]).shrunk_to(image)
