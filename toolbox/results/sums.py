"""Sums over images that are exact, so that neither batching nor their order changes a bit."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from toolbox.measures.batch import Confusion
from toolbox.pixels.arrays import Floats, Integers
from toolbox.results.rows import Rows

#: Adding and subtracting these rounds a number to a multiple of 2**-26 or 2**-54. Up to 2**25
#: such multiples add up in float64 without rounding.
_COARSE, _FINE = 1.5 * 2.0**26, 1.5 * 2.0**-2


@dataclass(frozen=True)
class Sums:
    """The curves and the pixel counts of some images, added up."""

    images: int
    #: Each as a coarse and a fine part, along the first axis.
    curves: dict[str, Floats]
    counts: Confusion
    counts_for_e: Confusion
    #: If there is only one image, its curves as they are: a mean of one value is that value.
    only: dict[str, Floats] | None = None

    @classmethod
    def of(cls, rows: Rows, chosen: Integers | slice) -> Sums:
        batch = rows.batch
        images = len(batch.pixels[chosen])

        def total(counts: Floats) -> Floats:
            summed: Floats = np.add.reduce(counts[chosen])
            return summed

        return cls(
            images,
            {name: _in_two_parts(curve[chosen]) for name, curve in rows.curves.items()},
            batch.counts.confusion.apply(total),
            batch.counts_for_e.confusion.apply(total),
            {name: one[chosen][0].copy() for name, one in rows.curves.items()}
            if images == 1
            else None,
        )

    def __add__(self, other: Sums) -> Sums:
        return Sums(
            self.images + other.images,
            {name: parts + other.curves[name] for name, parts in self.curves.items()},
            self.counts.apply(np.add, other.counts),
            self.counts_for_e.apply(np.add, other.counts_for_e),
        )

    def mean_curves(self) -> dict[str, Floats]:
        return self.only or {
            name: (parts[0] + parts[1]) / self.images for name, parts in self.curves.items()
        }


def _in_two_parts(values: Floats) -> Floats:
    sums = np.empty((2, values.shape[1]))
    part = values + _COARSE
    part -= _COARSE
    np.add.reduce(part, out=sums[0])
    np.subtract(values, part, out=part)
    part += _FINE
    part -= _FINE
    np.add.reduce(part, out=sums[1])
    return sums
