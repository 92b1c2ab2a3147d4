"""PR, F, E and ROC curves. The axes hold every point of every curve."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from toolbox.errors import InputError
from toolbox.named import select_names
from toolbox.results.collection import Collection, ResultsLike, collect
from toolbox.results.native import Run
from toolbox.views import page, text
from toolbox.views.styles import Style, styles

log = logging.getLogger("toolbox")

#: The distance between markers along a curve, as a share of the panel's diagonal.
MARKER_SPACING = 0.22


class Kind(NamedTuple):
    x: str
    y: str
    x_label: str
    y_label: str


KINDS = {
    "pr": Kind("recall", "precision", "Recall", "Precision"),
    "f": Kind("threshold", "f", "Threshold", "F-measure"),
    "e": Kind("threshold", "e", "Threshold", "E-measure"),
    "roc": Kind("fpr", "recall", "False-positive rate", "True-positive rate"),
}


def axes_of(curve: str, pooled: bool) -> Kind:
    (name,) = select_names([curve], list(KINDS), "curve")
    kind = KINDS[name]
    if not pooled:
        return kind
    x = kind.x if kind.x == "threshold" else f"pooled_{kind.x}"
    return Kind(x, f"pooled_{kind.y}", kind.x_label, f"{kind.y_label} (pooled)")


def has_curve(run: Run, kind: Kind) -> bool:
    return kind.x in run.curves and kind.y in run.curves


def figure(runs: Collection, kind: Kind, looks: Mapping[str, Style], width: float) -> Figure:
    drawn = {key for key, run in runs.runs.items() if has_curve(run, kind)}
    datasets = [d for d in runs.datasets if any((m, d) in drawn for m in runs.methods)]
    methods = [m for m in runs.methods if any((m, d) in drawn for d in datasets)]
    legend = {runs.label(method): looks[method] for method in methods}
    sheet, panels = page.panels(datasets, width, legend=legend)
    for axes, dataset in zip(panels, datasets, strict=True):
        _draw(axes, runs.on(dataset), kind, looks)
        axes.grid()
    return sheet


def draw_curves(
    axes: Axes,
    results: ResultsLike | Iterable[ResultsLike],
    curve: str = "pr",
    *,
    dataset: str | None = None,
    methods: Sequence[str] | None = None,
    names: Mapping[str, str] | None = None,
    pooled: bool = False,
    emphasise: str | None = None,
    legend: bool = True,
    mix_protocols: bool = False,
) -> list[Line2D]:
    """Draw one data set's `pr`, `f`, `e` or `roc` curves on your own axes, and return the lines."""
    runs = collect(
        results,
        methods=methods,
        datasets=None if dataset is None else [dataset],
        names=names,
        mix_protocols=mix_protocols,
    )
    if len(runs.datasets) > 1:
        raise InputError(f"pass dataset= to choose one of {', '.join(runs.datasets)}")
    kind = axes_of(curve, pooled)
    if lacking := [method for (method, _), run in runs.runs.items() if not has_curve(run, kind)]:
        raise InputError(f"{', '.join(lacking)} saved no such curve; leave it out with methods=")
    lines = _draw(axes, runs.on(runs.datasets[0]), kind, styles(runs.methods, emphasise))
    if legend:
        labels = [text.matplotlib(runs.label(method)) for method in runs.methods]
        font = {"family": page.font_families(runs.methods), "size": "small"}
        axes.legend(lines, labels, prop=font, handlelength=3.4)
    return lines


def _draw(
    axes: Axes, runs: Mapping[str, Run], kind: Kind, looks: Mapping[str, Style]
) -> list[Line2D]:
    lines = []
    for method, run in runs.items():
        if has_curve(run, kind):
            spacing = (looks[method].phase * MARKER_SPACING, MARKER_SPACING)
            points = np.array([run.curves[kind.x], run.curves[kind.y]])
            x, y = points[:, np.isfinite(points).all(axis=0)]
            label = text.matplotlib(method)
            lines += axes.plot(x, y, label=label, markevery=spacing, **looks[method].line())
    low, high = axes.dataLim.intervaly
    axes.set_xlim(-0.02, 1.02)
    axes.set_ylim(low - 0.03, high + 0.03)
    axes.set(xlabel=kind.x_label, ylabel=kind.y_label)
    return lines
