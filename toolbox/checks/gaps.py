"""The differences between two sets of scores, per score and per curve."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from toolbox.results.printed import rounding
from toolbox.results.scores import Scores


@dataclass(frozen=True)
class Gap:
    """One score or curve at the place where the two sides differ most."""

    name: str
    per_image: bool
    theirs: float
    ours: float
    tolerance: float
    #: The images past the tolerance.
    images: list[str] = field(default_factory=list)
    #: Values left out because the other tool has NaN there.
    undefined: int = 0

    @property
    def difference(self) -> float:
        return abs(self.theirs - self.ours)

    @property
    def comparable(self) -> bool:
        return not np.isnan(self.theirs)

    @property
    def passes(self) -> bool:
        return not self.comparable or self.difference <= self.tolerance


def find_gaps(theirs: Scores, ours: Scores, tolerance: float) -> list[Gap]:
    """Everything that `theirs` holds, for the data set and, where it has them, for each image.

    A score that was read from print may also differ by its rounding.
    """
    expected, found = _by_name(theirs, theirs.curves), _by_name(ours, ours.curves)
    gaps = [
        _gap(name, value, found[name], tolerance + rounding(theirs.digits.get(name)), None)
        for name, value in expected.items()
    ]
    if theirs.per_image and ours.per_image:
        names = theirs.per_image.names or ours.per_image.names
        if (theirs.images or len(names)) != len(names) or set(names) - set(ours.per_image.names):
            return [*gaps, Gap("images", False, theirs.images or 0, ours.images or 0, -1)]
        position = {name: row for row, name in enumerate(ours.per_image.names)}
        rows = [position[name] for name in names]
        expected = _by_name(theirs.per_image.scores, theirs.per_image.curves)
        found = _by_name(ours.per_image.scores, ours.per_image.curves)
        gaps += [_gap(n, expected[n], found[n][rows], tolerance, names) for n in expected]
    return gaps


def _by_name(scores: Mapping[str, Any], curves: Mapping[str, Any]) -> dict[str, Any]:
    return {**scores, **{f"{name} curve": curves[name] for name in curves if name != "threshold"}}


def _gap(name: str, theirs: Any, ours: Any, tolerance: float, images: list[str] | None) -> Gap:
    theirs, ours = (np.reshape(side, (len(images or [""]), -1)) for side in (theirs, ours))
    undefined = np.isnan(theirs)
    distance = np.where(undefined, -1, np.abs(theirs - ours))
    worst = distance.argmax()
    return Gap(
        name,
        per_image=images is not None,
        theirs=float(theirs.flat[worst]),
        ours=float(ours.flat[worst]),
        tolerance=tolerance,
        images=[images[row] for row in np.flatnonzero(distance.max(1) > tolerance)]
        if images
        else [],
        undefined=int(undefined.sum()),
    )
