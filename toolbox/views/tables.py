"""The paper's table: methods by data sets, in LaTeX, Markdown or CSV."""

import csv
import io
import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from toolbox.errors import InputError
from toolbox.measures import registry
from toolbox.results.cells import guarded
from toolbox.results.collection import Collection, ResultsLike, collect
from toolbox.results.native import Run
from toolbox.views import text

log = logging.getLogger("toolbox")

#: Each field's usual columns.
PRESETS = {
    "sod": ("max_f", "mae", "weighted_f", "s_measure", "mean_e"),
    "cod": ("s_measure", "mean_e", "weighted_f", "mae"),
    "polyp": ("mean_dice", "mean_iou", "weighted_f", "s_measure", "max_e", "mae"),
    "dis": ("max_f", "weighted_f", "mae", "s_measure", "mean_e", "hce"),
}
LATEX_SYMBOLS = {
    "s_measure": r"$S_\alpha$",
    "weighted_f": r"$F_\beta^w$",
    **{
        f"{kind}_{letter}": rf"${symbol}^{{\mathrm{{{short}}}}}$"
        for letter, symbol in [("f", r"F_\beta"), ("e", r"E_\phi")]
        for kind, short in [("max", "max"), ("mean", "mean"), ("adaptive", "adp"), ("fixed", "fix")]
    },
    "mean_dice": "mDice",
    "mean_iou": "mIoU",
}


@dataclass(frozen=True)
class Cell:
    #: None where the method lacks the data set or the score.
    text: str | None
    #: 1 for the best of its column, 2 for the second best, else 0.
    rank: int


@dataclass(frozen=True)
class Grid:
    datasets: list[str]
    metrics: list[str]
    #: By the method's label: its cells, for each data set in turn, and its signature.
    rows: dict[str, tuple[list[Cell], str]]
    signatures: list[str]


def heading(name: str) -> str:
    return registry.label(name) + ("↓" if registry.lower_is_better(name) else "↑")


def table(
    results: ResultsLike | Iterable[ResultsLike],
    format: str = "markdown",
    *,
    metrics: str | Iterable[str] | None = None,
    preset: str | None = None,
    methods: Sequence[str] | None = None,
    datasets: Sequence[str] | None = None,
    names: Mapping[str, str] | None = None,
    digits: int = 3,
    mix_protocols: bool = False,
) -> str:
    """The table of some results, or of the folders and files that hold them, as text."""
    if format not in FORMATS:
        raise InputError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    runs = collect(
        results, methods=methods, datasets=datasets, names=names, mix_protocols=mix_protocols
    )
    return FORMATS[format](arrange(runs, columns(runs, metrics, preset), digits))


def columns(runs: Collection, metrics: str | Iterable[str] | None, preset: str | None) -> list[str]:
    """The scores to show: a preset's and the named ones, or by default a few usual ones."""
    present = list(dict.fromkeys(name for run in runs.runs.values() for name in run.scores))
    if metrics is None and preset is None:
        further = [name for name, score in registry.SCORES.items() if score.needs_pixels]
        usual = [*PRESETS["sod"], *further]
        usual += [registry.SEQUENCE_PREFIX + name for name in usual]
        few = len(present) <= len(registry.HEADLINE) // 2
        return ([] if few else [name for name in usual if name in present]) or present
    if preset is not None and preset not in PRESETS:
        raise InputError(f"unknown preset {preset!r}; choose from {', '.join(PRESETS)}")
    chosen = list(PRESETS[preset]) if preset else []
    if lacking := [name for name in chosen if name not in present]:
        log.warning(f"no run has {', '.join(lacking)}; `eval --metrics all` computes every score")
    for name in registry.split_names(metrics or ()):
        if name not in (*present, "all"):
            hint = (
                f". `eval --metrics default,{name}` computes it" if name in registry.SCORES else ""
            )
            raise InputError(registry.unknown_score(name, present) + hint)
        chosen += present if name == "all" else [name]
    return list(dict.fromkeys(chosen))


def arrange(runs: Collection, metrics: Sequence[str], digits: int) -> Grid:
    if digits not in range(18):
        raise InputError(f"the number of digits must be 0 to 17, not {digits}")
    by_column = [
        _ranked([runs.runs.get((method, dataset)) for method in runs.methods], name, digits)
        for dataset in runs.datasets
        for name in metrics
    ]
    rows = {}
    for index, method in enumerate(runs.methods):
        run = next(run for (name, _), run in runs.runs.items() if name == method)
        rows[runs.label(method)] = [column[index] for column in by_column], run.scores.signature
    return Grid(runs.datasets, list(metrics), rows, runs.signatures)


def _ranked(runs: Sequence[Run | None], name: str, digits: int) -> list[Cell]:
    """Ranked by the printed digits, so that numbers that look alike are marked alike."""
    values = [run.scores.get(name, math.nan) if run else math.nan for run in runs]
    texts = [f"{value:.{digits}f}" if math.isfinite(value) else None for value in values]
    printed = [one for one in texts if one]
    podium = sorted(set(printed), key=float, reverse=not registry.lower_is_better(name))[:2]
    contest = len(printed) > 1
    return [Cell(one, podium.index(one) + 1 if one in podium and contest else 0) for one in texts]


def _cells(cells: Sequence[Cell], dash: str, best: str, second: str) -> list[str]:
    return [("%s", best, second)[cell.rank] % cell.text if cell.text else dash for cell in cells]


def as_latex(grid: Grid) -> str:
    span = len(grid.metrics)
    symbols = [
        LATEX_SYMBOLS.get(name, text.latex(registry.label(name)))
        + (r"$\downarrow$" if registry.lower_is_better(name) else r"$\uparrow$")
        for name in grid.metrics
    ]
    titles = [rf"\multicolumn{{{span}}}{{c}}{{{text.latex(name)}}}" for name in grid.datasets]
    starts = range(2, 2 + span * len(grid.datasets), span)
    body = [
        [text.latex(label), *_cells(cells, "--", r"\textbf{%s}", r"\underline{%s}")]
        for label, (cells, _) in grid.rows.items()
    ]
    lines = [
        f"% Protocol: {text.printable(', '.join(grid.signatures))}",
        r"% Needs \usepackage{booktabs}.",
        rf"\begin{{tabular}}{{l{'c' * span * len(grid.datasets)}}}",
        r"\toprule",
        " & ".join(["", *titles]) + r" \\",
        " ".join(rf"\cmidrule(lr){{{start}-{start + span - 1}}}" for start in starts),
        " & ".join(["Method", *symbols * len(grid.datasets)]) + r" \\",
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in body),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    if max("".join([*grid.rows, *grid.datasets])) > "\u017f":
        lines.insert(
            2, r"% Names beyond Latin need XeLaTeX and a font: for Chinese, \usepackage{xeCJK}."
        )
    return "\n".join(lines) + "\n"


def as_markdown(grid: Grid) -> str:
    titles = [f"{name} {heading(metric)}" for name in grid.datasets for metric in grid.metrics]
    rows = [
        ["Method", *map(text.markdown, titles)],
        [":--", *["--:"] * len(titles)],
        *(
            [text.markdown(label), *_cells(cells, "-", "**%s**", "_%s_")]
            for label, (cells, _) in grid.rows.items()
        ),
    ]
    footer = f"Protocol: {text.markdown(', '.join(grid.signatures))}"
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + f"\n{footer}\n"


def as_csv(grid: Grid) -> str:
    """Without marks, so that the numbers stay numbers."""
    titles = [f"{name} {metric}" for name in grid.datasets for metric in grid.metrics]
    writer = csv.writer(stream := io.StringIO(), lineterminator="\n")
    writer.writerow(["method", *(guarded(text.printable(title)) for title in titles), "signature"])
    for label, (cells, signature) in grid.rows.items():
        name, signature = (guarded(text.printable(one)) for one in (label, signature))
        writer.writerow([name, *_cells(cells, "-", "%s", "%s"), signature])
    return stream.getvalue()


FORMATS = {"latex": as_latex, "markdown": as_markdown, "csv": as_csv}
