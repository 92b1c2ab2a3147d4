"""Figures of scores: bars, distributions over images, E against S, and the confusion matrix."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from toolbox.results.collection import Collection
from toolbox.results.segmentation import SegmentationScores
from toolbox.views import page
from toolbox.views.styles import Style
from toolbox.views.tables import heading

#: Up to this many classes, each cell of the confusion matrix shows its number; and up to the
#: second, each class its name.
NUMBERED_CLASSES, NAMED_CLASSES = 20, 50


def _few_ticks(axes: Axes) -> None:
    wide = axes.get_window_extent().width / axes.figure.dpi > 1.5
    axes.xaxis.set_major_locator(MaxNLocator(6 if wide else 2, steps=[1, 2, 5]))


def bars(runs: Collection, score: str, looks: Mapping[str, Style], width: float) -> Figure:
    sheet, panels = page.panels(
        runs.datasets, width, row_labels=list(map(runs.label, runs.methods))
    )
    for axes, dataset in zip(panels, runs.datasets, strict=True):
        values = {
            m: run.scores[score]
            for m, run in runs.on(dataset).items()
            if np.isfinite(run.scores.get(score, np.nan))
        }
        rows = [runs.methods.index(method) for method in values]
        drawn = axes.barh(rows, list(values.values()), 0.7, color=[looks[m].colour for m in values])
        axes.bar_label(drawn, fmt="%.3f", padding=1.5, fontsize=page.FONT_SIZE - 1)
        # Bars start at 0, and the longest leaves room for its number.
        room = axes.get_position().width * width
        longest = max(values.values(), default=0) or 1
        axes.set_xlim(0, longest * room / (room - page.text_width(f"{longest:.3f}") - 0.03))
        _few_ticks(axes)
        axes.set_xlabel(heading(score))
        axes.spines[["top", "right"]].set_visible(False)
    return sheet


def distributions(runs: Collection, score: str, looks: Mapping[str, Style], width: float) -> Figure:
    """Per method: the range, the middle 90% and 50% of the images, and the median."""
    sheet, panels = page.panels(
        runs.datasets, width, row_labels=list(map(runs.label, runs.methods))
    )
    for axes, dataset in zip(panels, runs.datasets, strict=True):
        values = {
            method: run.per_image.scores[score]
            for method, run in runs.on(dataset).items()
            if run.per_image and score in run.per_image.scores
        }
        if values:
            rows = [runs.methods.index(method) for method in values]
            shares = [0, 0.05, 0.25, 0.5, 0.75, 0.95, 1]
            marks = np.array([np.nanquantile(one, shares) for one in values.values()]).T
            colours = [looks[method].colour for method in values]
            for level, thickness in enumerate([0.5, 2, 6]):
                axes.hlines(rows, marks[level], marks[-1 - level], colours, linewidth=thickness)
            axes.plot(marks[3], rows, "o", ms=2.6, mfc="white", mec="black", mew=0.4)
        _few_ticks(axes)
        axes.set_xlabel(f"{heading(score)} per image")
        axes.grid(axis="x")
    return sheet


def e_against_s(runs: Collection, score: str, looks: Mapping[str, Style], width: float) -> Figure:
    """Points are numbered, since a marker without its dashes may not tell two methods apart."""
    numbers = {method: number for number, method in enumerate(runs.methods, 1)}
    legend = {
        f"{number}. {runs.label(method)}": looks[method] for method, number in numbers.items()
    }
    sheet, panels = page.panels(runs.datasets, width, legend=legend, long_ticks=True)
    for axes, dataset in zip(panels, runs.datasets, strict=True):
        for method, run in runs.on(dataset).items():
            if {"s_measure", score} <= run.scores.keys():
                style = looks[method].line()
                style["markersize"] *= 1.5
                point = run.scores.s_measure, run.scores[score]
                axes.plot(*point, **style)
                axes.annotate(
                    str(numbers[method]),
                    point,
                    (3, 1),
                    textcoords="offset points",
                    size=5.5,
                    zorder=5,
                )
        axes.set(xlabel=heading("s_measure"), ylabel=heading(score))
        axes.margins(0.12)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5]))
        axes.ticklabel_format(useOffset=False)
        axes.grid()
    return sheet


def confusion(scores: SegmentationScores) -> Figure:
    """Rows as shares of the true class. Ignored classes that are never predicted are left out."""
    predicted = scores.confusion.sum(axis=0)
    shown = [i for i in range(len(scores.names)) if i not in scores.ignore or predicted[i]]
    counts = scores.confusion[np.ix_(shown, shown)]
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = page.WIDTHS["column" if len(shown) <= 8 else "page"]
    sheet = Figure((side, side * 0.85), layout="compressed")
    axes = sheet.add_subplot(xlabel="Predicted class", ylabel="True class")
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=100, interpolation="nearest")
    sheet.colorbar(image, label="% of the true class")
    ticks = range(0, len(shown), -(-len(shown) // NAMED_CLASSES))
    names = [page.fitted(scores.names[shown[tick]], side * 0.25) for tick in ticks]
    if max(map(len, names)) > 2:
        axes.set_xticks(ticks, names, rotation=45, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(ticks, names)
    axes.set_yticks(ticks, names)
    for row, column in np.argwhere(shares >= 0.05) if len(shown) <= NUMBERED_CLASSES else []:
        share = shares[row, column]
        colour = "white" if share > 55 else "black"
        axes.text(column, row, f"{share:.1f}", color=colour, ha="center", va="center", size=6)
    return sheet
