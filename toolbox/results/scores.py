"""The scores of one method on one set of images."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from toolbox.named import Curves, Named
from toolbox.notes import Note, Notes
from toolbox.pixels.arrays import Floats


@dataclass(frozen=True, eq=False)
class PerImage:
    """One row per image, in the order of the masks' file names."""

    names: list[str]
    scores: Named[Floats]
    #: (images, thresholds). Kept only for comparisons, since they outweigh all else.
    curves: Curves = field(default_factory=lambda: Curves({}))


class Scores(Named[float]):
    """Scores by name, as attributes or as a mapping, with what they were derived from."""

    # Declared for editors and type checkers. Any other computed score is an attribute too.
    mae: float
    s_measure: float
    weighted_f: float
    adaptive_f: float
    fixed_f: float
    mean_f: float
    max_f: float
    adaptive_e: float
    mean_e: float
    max_e: float

    def __init__(
        self,
        values: Mapping[str, float],
        *,
        signature: str,
        images: int | None,
        curves: Curves,
        notes: Notes | Mapping[str, Any],
        per_image: PerImage | Callable[[], PerImage] | None,
        digits: Mapping[str, int] | None = None,
    ) -> None:
        super().__init__(values)
        #: The protocol and its settings. Scores with equal signatures are comparable.
        self.signature = signature
        #: How many images were scored. A legacy file may not say.
        self.images = images
        self.curves = curves
        self.noted = notes if isinstance(notes, Notes) else Notes.from_dict(notes)
        #: The scores per image, or a function that computes them when they are first needed.
        self.rows = per_image
        #: For each score that was read from print, how many decimals it had there.
        self.digits = dict(digits or {})

    @property
    def per_image(self) -> PerImage | None:
        if callable(self.rows):
            self.rows = self.rows()
        return self.rows

    @property
    def notes(self) -> dict[str, Any]:
        """The notes as in `results.json`: mostly `{kind: {"count": n, "images": [names]}}`."""
        return self.noted.as_dict()

    def with_more(self, values: Mapping[str, float]) -> Scores:
        extended = copy.copy(self)
        extended._values = {**self._values, **values}
        return extended

    def joined(self, other: Scores) -> Scores:
        """With the scores, curves and notes that only the other has, or has to more digits."""
        better = {
            name: value
            for name, value in other.items()
            if name not in self
            or other.digits.get(name, math.inf) > self.digits.get(name, math.inf)
        }
        joined = self.with_more(better)
        joined.digits = {
            name: digits
            for name in joined
            if (digits := (other if name in better else self).digits.get(name)) is not None
        }
        joined.images = self.images or other.images
        joined.curves = Curves({**self.curves, **other.curves, **self.curves})
        joined.noted = replace(self.noted, images={**other.noted.images, **self.noted.images})
        joined.rows = self.rows or other.rows
        return joined


def coverage(images: int | None, notes: Notes) -> str | None:
    """For a run that lacks some maps, how many it has: "10 of 15"."""
    missing = len(notes[Note.MISSING_MAPS])
    return f"{images} of {images + missing}" if missing and images is not None else None
