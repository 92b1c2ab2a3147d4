"""Figures of scores: bars, distributions over images, E against S, and the confusion matrix."""

from collections.abc import Set

import numpy as np
from matplotlib.figure import Figure

from toolbox.results.collection import Collection, Key
from toolbox.results.runs import Run
from toolbox.results.segmentation import SegmentationScores
from toolbox.views import page, traces
from toolbox.views.tables import cell_of, column_for, heading

#: Up to this many classes, each cell of the confusion matrix shows its number.
NUMBERED_CLASSES = 20
#: The confusion matrix names at most this many classes.
NAMED_CLASSES = 50


def bars(runs: Collection, score: str, sheet: page.Sheet) -> Figure:
    """One bar for each method, from 0 to its score."""
    methods, datasets = _shown(runs, {k for k, run in runs.runs.items() if has_scores(run, score)})
    labels = list(map(runs.label, methods))
    figure, panels = sheet.panels(datasets, heading(score), row_labels=labels)
    for axes, dataset in zip(panels, datasets, strict=True):
        shown = {m: run for m, run in runs.on(dataset).items() if has_scores(run, score)}
        drawn = axes.barh(
            [methods.index(method) for method in shown],
            [run.scores[score] for run in shown.values()],
            height=0.7,
            color=[sheet.looks[method].colour for method in shown],
        )
        numbers = [cell_of(run, run.scores, column_for(score)).number for run in shown.values()]
        axes.bar_label(drawn, numbers, padding=1.5, fontsize=page.FONT_SIZE - 1)
        axes.margins(x=0.25)  # Room for the numbers.
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _shown(runs: Collection, keys: Set[Key]) -> tuple[list[str], list[str]]:
    """The methods and the data sets of those runs, in display order."""
    methods, datasets = {method for method, _ in keys}, {dataset for _, dataset in keys}
    return [m for m in runs.methods if m in methods], [d for d in runs.datasets if d in datasets]


def has_scores(run: Run, *scores: str) -> bool:
    return all(np.isfinite(run.scores.get(score, np.nan)) for score in scores)


def distributions(runs: Collection, score: str, sheet: page.Sheet) -> Figure:
    """For each method: the range, the middle 90% and 50% of the images, and the median."""
    by_dataset = {dataset: traces.spreads(runs.on(dataset), score) for dataset in runs.datasets}
    methods, datasets = _shown(runs, {(m, d) for d, some in by_dataset.items() for m in some})
    labels = list(map(runs.label, methods))
    figure, panels = sheet.panels(datasets, f"{heading(score)} per image", row_labels=labels)
    for axes, dataset in zip(panels, datasets, strict=True):
        spreads = by_dataset[dataset]
        rows = [methods.index(method) for method in spreads]
        colours = [sheet.looks[method].colour for method in spreads]
        ranges = np.array([one.ranges for one in spreads.values()]).transpose(1, 2, 0)
        for (lows, highs), thickness in zip(ranges, [0.5, 2, 6], strict=True):
            axes.hlines(rows, lows, highs, colours, linewidth=thickness)
        medians = [one.median for one in spreads.values()]
        axes.plot(medians, rows, "o", ms=2.6, mfc="white", mec="black", mew=0.4)
        axes.grid(axis="x")
    return figure


def e_against_s(runs: Collection, score: str, sheet: page.Sheet) -> Figure:
    """Points are numbered, since a marker without its dashes may not tell two methods apart."""
    shown = {key: run for key, run in runs.runs.items() if has_scores(run, "s_measure", score)}
    methods, datasets = _shown(runs, shown.keys())
    numbers = {method: number for number, method in enumerate(methods, 1)}
    legend = {f"{numbers[m]}. {runs.label(m)}": sheet.looks[m] for m in methods}
    figure, panels = sheet.panels(datasets, heading("s_measure"), heading(score), legend=legend)
    for (method, dataset), run in shown.items():
        axes, style = panels[datasets.index(dataset)], sheet.looks[method].line()
        style["markersize"] *= 1.6
        point = run.scores.s_measure, run.scores[score]
        axes.plot(*point, **style)
        axes.annotate(
            str(numbers[method]), point, (3, 1), textcoords="offset points", size=5.5, zorder=5
        )
    for axes in panels:
        axes.margins(0.12)
        axes.grid()
    return figure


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
