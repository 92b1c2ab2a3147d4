"""The report's curves and distributions, as the numbers that its template draws."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from matplotlib.ticker import MaxNLocator

from toolbox.measures import registry
from toolbox.results.collection import Collection
from toolbox.views import traces
from toolbox.views.lacking import left_out
from toolbox.views.report.sections import Group, Section
from toolbox.views.styles import Style
from toolbox.views.tables.model import Column, Table

#: Of the values that are read off a curve.
DECIMALS = 4
#: In pixels, as in the style sheet.
LINE_WIDTH = 2


@dataclass(frozen=True)
class Tick:
    text: str
    #: Its place along the axis.
    percent: float


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    most_ticks: int = 6

    def percent(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    @property
    def ticks(self) -> list[Tick]:
        values = MaxNLocator(self.most_ticks, steps=[1, 2, 5, 10]).tick_values(self.low, self.high)
        ticks = (Tick(f"{round(value, 9) + 0.0:g}", self.percent(value)) for value in values)
        return [tick for tick in ticks if 0 <= tick.percent <= 100]


@dataclass(frozen=True)
class Line:
    method: str
    label: str
    colour: str
    #: These three are lists in SVG's notation.
    dashes: str
    points: str
    thresholds: str


@dataclass(frozen=True)
class Plot:
    dataset: str
    x: Axis
    y: Axis
    over_threshold: bool
    #: How many steps lead from the first threshold to the last.
    steps: int
    lines: list[Line]
    #: For readers who cannot see it.
    description: str


def curves(runs: Collection, looks: Mapping[str, Style]) -> Section[Plot]:
    """Each kind of curve that some run has, on each data set."""
    bare = [key for key, run in runs.runs.items() if not run.curves.keys() - {"threshold"}]
    groups, remarks = [], list(left_out(runs, bare, "curves"))
    for kind in traces.KINDS.values():
        found = {dataset: traces.traces(runs.on(dataset), kind) for dataset in runs.datasets}
        plots = [_plot(runs, d, some, kind, looks) for d, some in found.items() if some]
        if plots:
            groups.append(Group(kind.title, plots))
            lacking = [(m, d) for m, d in runs.runs if m not in found[d] and (m, d) not in bare]
            remarks += left_out(runs, lacking, f"{kind.title}s")
    return Section(groups, remarks)


def _plot(
    runs: Collection,
    dataset: str,
    found: Mapping[str, traces.Trace],
    kind: traces.Kind,
    looks: Mapping[str, Style],
) -> Plot:
    xlim, ylim = traces.view(found.values(), kind)
    lines = [
        Line(
            method,
            runs.label(method),
            looks[method].colour,
            dashes=" ".join(f"{LINE_WIDTH * one:g}" for one in looks[method].dashes) or "none",
            points=" ".join(
                f"{x:.{DECIMALS}f},{y:.{DECIMALS}f}"
                for x, y in zip(curve.x.tolist(), curve.y.tolist(), strict=True)
            ),
            thresholds=" ".join(f"{one:.{DECIMALS}f}" for one in curve.threshold.tolist()),
        )
        for method, curve in found.items()
    ]
    return Plot(
        dataset,
        Axis(kind.x_label, *xlim),
        Axis(kind.y_label, *ylim),
        over_threshold=kind.x == "threshold",
        steps=max(len(runs.runs[method, dataset].curves.threshold) for method in found) - 1,
        lines=lines,
        description=f"{kind.y_label} against {kind.x_label.lower()} on {dataset}. "
        f"Each method's best point, the best first: {'; '.join(_best_points(found, kind))}.",
    )


def _best_points(found: Mapping[str, traces.Trace], kind: traces.Kind) -> Iterator[str]:
    merits = {method: kind.merit(curve.x, curve.y) for method, curve in found.items()}
    for method in sorted(merits, key=lambda method: -merits[method].max()):
        curve, best = found[method], merits[method].argmax()
        yield f"{method}, {curve.y[best]:.3f} at {kind.x_label.lower()} {curve.x[best]:.3f}"


@dataclass(frozen=True)
class Bar:
    label: str
    colour: str
    #: The ends of the three ranges, and the median, as percentages of the axis.
    ranges: list[tuple[float, float]]
    median_at: float
    median: str
    description: str


@dataclass(frozen=True)
class Bars:
    dataset: str
    x: Axis
    bars: list[Bar]


def distributions(runs: Collection, table: Table, looks: Mapping[str, Style]) -> Section[Bars]:
    """How each score of the table varies over the images."""
    columns: dict[str, Column] = {}
    for _, column in table.columns:
        score = column.score.removeprefix(registry.SEQUENCE_PREFIX)
        columns.setdefault(score, replace(column, score=score, qualifier=""))
    bare = [key for key, run in runs.runs.items() if not run.per_image]
    groups, remarks, pooled = [], list(left_out(runs, bare, "scores per image")), []
    for column in columns.values():
        known = registry.find(column.score)
        if known and not known.per_image:
            pooled.append(column.title)
            continue
        found = {d: traces.spreads(runs.on(d), column.score) for d in runs.datasets}
        if panels := [_bars(runs, d, some, column, looks) for d, some in found.items() if some]:
            own_best = known and not known.mean_over_images
            title = f"{column.heading} per image" + ", each at its own threshold" * bool(own_best)
            groups.append(Group(title, panels))
        lacking = [
            (m, d)
            for (m, d), run in runs.runs.items()
            if column.score in run.scores and m not in found[d] and (m, d) not in bare
        ]
        remarks += left_out(runs, lacking, f"values of {column.title} per image")
    if pooled:
        remarks.append(f"A single image has no value of {', '.join(pooled)}.")
    return Section(groups, remarks)


def _bars(
    runs: Collection,
    dataset: str,
    found: Mapping[str, traces.Spread],
    column: Column,
    looks: Mapping[str, Style],
) -> Bars:
    scale = 100 if column.percent else 1
    ends = [end for spread in found.values() for end in spread.ranges[0]]
    low, high = traces.around(ends)
    axis = Axis(column.heading, scale * low, scale * high, most_ticks=3)
    bars = []
    for method, spread in found.items():
        median = f"{scale * spread.median:.{column.digits}f}"
        whole, most, half = (
            " to ".join(f"{scale * end:.{column.digits}f}" for end in one) for one in spread.ranges
        )
        bars.append(
            Bar(
                runs.label(method),
                looks[method].colour,
                [(axis.percent(scale * a), axis.percent(scale * b)) for a, b in spread.ranges],
                axis.percent(scale * spread.median),
                median,
                f"{column.title} of {method} on {dataset}: median {median}, middle 50% {half}, "
                f"middle 90% {most}, all images {whole}.",
            )
        )
    return Bars(dataset, axis, bars)
