"""`plot`: draw many figures at once."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from toolbox.errors import InputError
from toolbox.jobs import resources, workers
from toolbox.named import select_names
from toolbox.results.collection import Collection, Key, ResultsLike, collect
from toolbox.results.segmentation import SegmentationScores
from toolbox.results.writing import PathLike
from toolbox.views import charts, curves, lacking, page, saving, tables, traces
from toolbox.views.styles import styles

log = logging.getLogger("toolbox")

CHARTS = ("bars", "distributions", "e-vs-s")

#: Functions that draw a figure, by the name of its files.
Drawings = dict[str, Callable[[], Figure]]


def plot(
    results: ResultsLike | Iterable[ResultsLike],
    out: PathLike = "figures",
    *,
    curves: str | Sequence[str] | None = None,
    charts: str | Sequence[str] = (),
    metrics: str | Sequence[str] | None = None,
    formats: str | Sequence[str] = page.FORMATS,
    pooled: bool = False,
    width: str | float | None = None,
    columns: int | None = None,
    xlim: Sequence[float] | None = None,
    ylim: Sequence[float] | None = None,
    emphasise: str | None = None,
    colours: Mapping[str, str] | None = None,
    methods: Sequence[str] | None = None,
    datasets: Sequence[str] | None = None,
    names: Mapping[str, str] | None = None,
    mix_protocols: bool = False,
) -> list[Path]:
    """Draw curves and charts at print size, with one panel for each data set.

    Args:
        results: Results in memory, the path of a results folder or file, or a list of these.
        out: The folder to write to.
        curves: Some of `pr`, `f`, `e` and `roc`. By default all that the results hold, unless
            `charts` is given.
        charts: Some of `bars`, `distributions` and `e-vs-s`.
        metrics: The scores of the charts. By default `s_measure`, and `mean_e` for `e-vs-s`.
        formats: Some of `pdf`, `svg` and `png`.
        pooled: Draw the curves of pixels pooled over the data set, not averaged over images.
        width: `column`, `page` or inches. By default a column for one data set, else a page.
        columns: How many panels stand in a row. By default all, if they fit.
        xlim: The low and high end of the curves' x axis. By default their tails are left out.
        ylim: The same for the y axis.
        emphasise: The method to draw thick, black and on top.
        colours: Your own colours, by method.
        methods: Only these methods, in this order.
        datasets: Only these data sets, in this order.
        names: Display names, by the name of a method or data set.
        mix_protocols: Show results of different protocols together, each labelled with its own.

    Returns:
        The files that were written.
    """
    charts = select_names(charts, CHARTS, "chart")
    runs = collect(
        results,
        methods=methods,
        datasets=datasets,
        names=names,
        mix_protocols=mix_protocols,
    )
    saving.check_figure_folder(Path(out), runs)
    runs = tables.with_named_scores(runs, metrics)
    files = draw(
        runs,
        curve_names=curves or (() if charts else None),
        chart_names=charts,
        metrics=tables.columns(runs, metrics, None) if metrics else ["s_measure"],
        formats=formats,
        pooled=pooled,
        sheet=sheet_for(runs, width, columns, emphasise, colours),
        xlim=traces.checked_limits(xlim, "--xlim"),
        ylim=traces.checked_limits(ylim, "--ylim"),
    )
    return saving.save(Path(out), files, runs.files)


def sheet_for(
    runs: Collection,
    width: str | float | None = None,
    columns: int | None = None,
    emphasise: str | None = None,
    colours: Mapping[str, str] | None = None,
) -> page.Sheet:
    if width is None:
        width = "column" if len(runs.datasets) == 1 else "page"
    return page.Sheet(page.inches(width), styles(runs, emphasise, colours), columns)


def draw(
    runs: Collection,
    *,
    curve_names: Sequence[str] | None = (),
    chart_names: Sequence[str] = (),
    metrics: Sequence[str] = ("s_measure",),
    formats: Sequence[str] = page.FORMATS,
    pooled: bool = False,
    sheet: page.Sheet | None = None,
    xlim: traces.Limits | None = None,
    ylim: traces.Limits | None = None,
) -> dict[str, bytes]:
    """The figures' files, by name. `curve_names=None` draws each curve that some run has."""
    formats = select_names(formats, page.FORMATS, "format")
    sheet = sheet or sheet_for(runs)
    drawings: Drawings = {}
    gaps = _Gaps(runs)
    for name in select_names(curve_names, list(traces.KINDS), "curve"):
        kind = traces.kind_of(name, pooled)
        holders = {(m, d) for d in runs.datasets for m in traces.traces(runs.on(d), kind)}
        if holders or curve_names is not None:
            gaps.add(kind.title, holders)
            drawings["pooled_" * pooled + name] = partial(
                curves.figure, runs, kind, sheet, xlim, ylim
            )
    for score in metrics if "bars" in chart_names else ():
        gaps.add(score, {key for key, run in runs.runs.items() if charts.has_scores(run, score)})
        drawings[f"bars_{score}"] = partial(charts.bars, runs, score, sheet)
    for score in metrics if "distributions" in chart_names else ():
        holders = {(m, d) for d in runs.datasets for m in traces.spreads(runs.on(d), score)}
        gaps.add(f"{score} per image", holders)
        drawings[f"distribution_{score}"] = partial(charts.distributions, runs, score, sheet)
    if "e-vs-s" in chart_names:
        score = next((name for name in metrics if name.endswith("_e")), "mean_e")
        holders = {k for k, run in runs.runs.items() if charts.has_scores(run, score, "s_measure")}
        gaps.add(f"pair of {score} and s_measure", holders)
        drawings["e_vs_s"] = partial(charts.e_against_s, runs, score, sheet)
    if not drawings:
        raise InputError(
            "these results hold no such curves. Reported numbers and a _result.txt have none, and "
            "only the results of `eval` have pooled ones"
        )
    gaps.warn()
    return _render(drawings, formats, [*runs.methods, *runs.datasets])


def draw_confusion(scores: SegmentationScores, formats: Sequence[str]) -> dict[str, bytes]:
    return _render({"confusion": partial(charts.confusion, scores)}, formats, scores.names)


class _Gaps:
    """The runs that the figures must leave out, so that one note can name them."""

    def __init__(self, runs: Collection) -> None:
        self.runs = runs
        self.things: dict[str, list[str]] = {}

    def add(self, what: str, holders: set[Key]) -> None:
        if not holders:
            raise InputError(
                f"none of these results holds the {what}; choose another, or run `eval`"
            )
        if names := lacking.named(self.runs, self.runs.runs.keys() - holders):
            self.things.setdefault(names, []).append(what)

    def warn(self) -> None:
        for names, things in self.things.items():
            log.warning(f"{names}: left out where the results lack the {', the '.join(things)}")


def _render(drawings: Drawings, formats: Sequence[str], names: Sequence[str]) -> dict[str, bytes]:
    def files_of(name: str) -> dict[str, bytes]:
        figure = drawings[name]()
        return {f"{name}.{format}": page.render(figure, format) for format in formats}

    # matplotlib is not thread-safe, so without fork the figures take turns.
    count = min(resources.worker_count(None), len(drawings)) if workers.can_fork() else 1
    with page.house_style(names), workers.run(files_of, drawings, count) as rendered:
        files = {file: content for some in rendered for file, content in some.items()}
    return dict(sorted(files.items()))
