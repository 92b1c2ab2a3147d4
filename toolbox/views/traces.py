"""What both the printed figures and the report draw: curves, their limits, and distributions."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from toolbox.errors import InputError
from toolbox.named import select_names
from toolbox.pixels.arrays import Flags, Floats
from toolbox.results.runs import Run

Limits = tuple[float, float]
EVERYWHERE = -np.inf, np.inf

#: The default view shows every point whose merit is at least this share of its curve's best.
NEARLY_BEST = 0.95
#: Room around those points, as a share of their range, and the least room.
MARGIN, LEAST_MARGIN = 0.05, 0.01


@dataclass(frozen=True)
class Kind:
    """A kind of curve. `x` and `y` are names in `Run.curves`."""

    title: str
    x: str
    y: str
    x_label: str
    y_label: str
    #: How good each point is, from its x and y.
    merit: Callable[[Floats, Floats], Floats]


def _harmonic_mean(x: Floats, y: Floats) -> Floats:
    return np.asarray(2 * x * y / np.maximum(x + y, np.finfo(float).tiny))


KINDS = {
    "pr": Kind("PR curve", "recall", "precision", "Recall", "Precision", _harmonic_mean),
    "f": Kind("F curve", "threshold", "f", "Threshold", "F-measure", lambda _, f: f),
    "e": Kind("E curve", "threshold", "e", "Threshold", "E-measure", lambda _, e: e),
    "roc": Kind(
        "ROC curve",
        "fpr",
        "recall",
        "False-positive rate",
        "True-positive rate",
        lambda fpr, recall: _harmonic_mean(1 - fpr, recall),
    ),
}


def kind_of(curve: str, pooled: bool = False) -> Kind:
    (name,) = select_names([curve], list(KINDS), "curve")
    kind = KINDS[name]
    if not pooled:
        return kind
    return replace(
        kind,
        title=f"pooled {kind.title}",
        x=kind.x if kind.x == "threshold" else f"pooled_{kind.x}",
        y=f"pooled_{kind.y}",
        y_label=f"{kind.y_label} (pooled)",
    )


class Trace(NamedTuple):
    """One method's curve, ascending by threshold."""

    threshold: Floats
    x: Floats
    y: Floats

    def within(self, xlim: Limits, ylim: Limits) -> Flags:
        (left, right), (bottom, top) = xlim, ylim
        return (left <= self.x) & (self.x <= right) & (bottom <= self.y) & (self.y <= top)


def traces(runs: Mapping[str, Run], kind: Kind) -> dict[str, Trace]:
    """The curves of those methods that have one, without the points that are not numbers."""
    found = {}
    for method, run in runs.items():
        if kind.x in run.curves and kind.y in run.curves:
            points = np.array([run.curves[name] for name in ("threshold", kind.x, kind.y)])
            if (finite := np.isfinite(points).all(axis=0)).any():
                found[method] = Trace(*points[:, finite])
    return found


def view(
    curves: Collection[Trace], kind: Kind, xlim: Limits | None = None, ylim: Limits | None = None
) -> tuple[Limits, Limits]:
    """Limits of x and y that leave out the tails, where all methods fall together.

    They hold the better half of every curve's points and all that are nearly its best, so a weak
    method is never hidden. If one axis has limits already, only the points within those count.
    """
    xs, ys = [], []
    for curve in curves:
        inside = curve.within(xlim or EVERYWHERE, ylim or EVERYWHERE)
        x, y = (curve.x[inside], curve.y[inside]) if inside.any() else (curve.x, curve.y)
        merit = kind.merit(x, y)
        good = merit >= min(np.median(merit), NEARLY_BEST * merit.max())
        xs.append(x[good])
        ys.append(y[good])
    if xlim is None:
        xlim = (0.0, 1.0) if kind.x == "threshold" else around(np.concatenate(xs))
    if ylim is None:
        top = max(y.max() for y in ys)  # A curve may leave through the bottom, never the top.
        ys += [curve.y[curve.within(xlim, (top, np.inf))] for curve in curves]
        ylim = around(np.concatenate(ys))
    return xlim, ylim


def around(values: Floats | Sequence[float]) -> Limits:
    """Limits that hold those values, with a little room."""
    low, high = float(np.min(values)), float(np.max(values))
    room = max(MARGIN * (high - low), LEAST_MARGIN)
    return low - room, high + room


def checked_limits(limits: Sequence[float] | None, option: str) -> Limits | None:
    """A user's limits for one axis."""
    if limits is None:
        return None
    match [float(limit) for limit in limits]:
        case [low, high] if -np.inf < low < high < np.inf and low < 1 and high > 0:
            return low, high
    raise InputError(
        f"{option} is {','.join(f'{limit:g}' for limit in limits)}; give LOW,HIGH with LOW under "
        "HIGH, on the curves' scale of 0 to 1, such as 0.6,1"
    )


class Spread(NamedTuple):
    """How a score varies over one run's images."""

    #: The least and greatest value of all images, of the middle 90%, and of the middle 50%.
    ranges: list[Limits]
    median: float


def spreads(runs: Mapping[str, Run], score: str) -> dict[str, Spread]:
    """For those methods that have the score per image."""
    found = {}
    for method, run in runs.items():
        if run.per_image and score in run.per_image.scores:
            values = run.per_image.scores[score]
            if len(values := values[np.isfinite(values)]):
                ends = np.quantile(values, [[0, 1], [0.05, 0.95], [0.25, 0.75]]).tolist()
                found[method] = Spread(list(map(tuple, ends)), float(np.median(values)))
    return found
