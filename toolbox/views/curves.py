"""PR, F, E and ROC curves."""

import logging
from collections.abc import Iterable, Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from toolbox.errors import InputError
from toolbox.results.collection import Collection, ResultsLike, collect
from toolbox.views import page, text
from toolbox.views.styles import Style, styles
from toolbox.views.traces import Kind, Limits, Trace, checked_limits, kind_of, traces, view

log = logging.getLogger("toolbox")

#: The distance between markers along a curve, as a share of the panel's diagonal.
MARKER_SPACING = 0.28


def figure(
    runs: Collection,
    kind: Kind,
    sheet: page.Sheet,
    xlim: Limits | None = None,
    ylim: Limits | None = None,
) -> Figure:
    """One panel for each data set on which some method has that curve."""
    by_dataset = {d: found for d in runs.datasets if (found := traces(runs.on(d), kind))}
    methods = [m for m in runs.methods if any(m in found for found in by_dataset.values())]
    legend = {runs.label(method): sheet.looks[method] for method in methods}
    drawn, panels = sheet.panels(list(by_dataset), kind.x_label, kind.y_label, legend=legend)
    for axes, (dataset, found) in zip(panels, by_dataset.items(), strict=True):
        _draw(axes, dataset, found, kind, sheet.looks, xlim, ylim)
        axes.grid()
    return drawn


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
    colours: Mapping[str, str] | None = None,
    xlim: Sequence[float] | None = None,
    ylim: Sequence[float] | None = None,
    legend: bool = True,
    mix_protocols: bool = False,
) -> list[Line2D]:
    """Draw one data set's curves on your own axes.

    Args:
        axes: Where to draw.
        results: Results in memory, the path of a results folder or file, or a list of these.
        curve: `pr`, `f`, `e` or `roc`.
        dataset: Which data set, if the results hold several.
        methods: Only these methods, in this order.
        names: Display names, by the name of a method or data set.
        pooled: Draw the curves of pixels pooled over the data set, not averaged over images.
        emphasise: The method to draw thick, black and on top.
        colours: Your own colours, by method.
        xlim: The low and high end of the x axis. By default the curves' tails are left out.
        ylim: The same for the y axis.
        legend: Whether to add a legend to the axes.
        mix_protocols: Show results of different protocols together, each labelled with its own.

    Returns:
        One line for each method. It holds the whole curve, whatever the limits.
    """
    runs = collect(
        results,
        methods=methods,
        datasets=None if dataset is None else [dataset],
        names=names,
        mix_protocols=mix_protocols,
    )
    if len(runs.datasets) > 1:
        raise InputError(f"pass dataset= to choose one of {', '.join(runs.datasets)}")
    (dataset,), kind = runs.datasets, kind_of(curve, pooled)
    found = traces(runs.on(dataset), kind)
    if lacking := [method for method in runs.methods if method not in found]:
        raise InputError(f"{', '.join(lacking)} saved no such curve; leave it out with methods=")
    limits = checked_limits(xlim, "xlim"), checked_limits(ylim, "ylim")
    lines = _draw(axes, dataset, found, kind, styles(runs, emphasise, colours), *limits)
    axes.set(xlabel=kind.x_label, ylabel=kind.y_label)
    if legend:
        font = {"family": page.font_families(runs.methods), "size": "small"}
        box = axes.legend(lines, [page.NO_LABEL] * len(lines), prop=font, handlelength=3.4)
        for entry, method in zip(box.get_texts(), runs.methods, strict=True):
            entry.set_text(text.matplotlib(runs.label(method)))
    return lines


def _draw(
    axes: Axes,
    dataset: str,
    curves: Mapping[str, Trace],
    kind: Kind,
    looks: Mapping[str, Style],
    xlim: Limits | None,
    ylim: Limits | None,
) -> list[Line2D]:
    lines = []
    for method, curve in curves.items():
        spacing = (looks[method].phase * MARKER_SPACING, MARKER_SPACING)
        label, style = text.matplotlib(method), looks[method].line()
        lines += axes.plot(curve.x, curve.y, label=label, markevery=spacing, **style)
    xlim, ylim = view(curves.values(), kind, xlim, ylim)
    axes.set(xlim=xlim, ylim=ylim)
    if hidden := [method for method, curve in curves.items() if not curve.within(xlim, ylim).any()]:
        log.warning(
            f"on {dataset}, no point of the {kind.title} of {', '.join(hidden)} lies within the "
            "limits that you gave"
        )
    return lines
