"""Draw many figures at once, as the bytes of their files."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from matplotlib.figure import Figure

from toolbox.errors import InputError
from toolbox.jobs import resources, workers
from toolbox.named import select_names
from toolbox.results.collection import Collection
from toolbox.results.segmentation import SegmentationScores
from toolbox.views import charts, curves, page
from toolbox.views.styles import styles

log = logging.getLogger("toolbox")

CHARTS = ("bars", "distributions", "e-vs-s")


def draw(
    runs: Collection,
    *,
    curve_names: Sequence[str] | None = (),
    chart_names: Sequence[str] = (),
    metrics: Sequence[str] = ("s_measure",),
    formats: Sequence[str] = page.FORMATS,
    pooled: bool = False,
    width: str | None = None,
    emphasise: str | None = None,
    colours: Mapping[str, str] | None = None,
) -> dict[str, bytes]:
    """By file name. `curve_names=None` draws each kind of curve that some run has."""
    formats = select_names(formats, page.FORMATS, "format")
    page_of: dict[str, Any] = {
        "looks": styles(runs.methods, emphasise, colours),
        "width": page.inches(width, len(runs.datasets)),
    }
    sheets: dict[str, Callable[[], Figure]] = {}
    for name in select_names(curve_names, list(curves.KINDS), "curve"):
        kind = curves.axes_of(name, pooled)
        has = {key: curves.has_curve(run, kind) for key, run in runs.runs.items()}
        if any(has.values()) or curve_names is not None:
            _check_present(f"{name} curve", has)
            sheets["pooled_" * pooled + name] = partial(curves.figure, runs, kind, **page_of)
    for chart in select_names(chart_names, CHARTS, "chart"):
        if chart == "e-vs-s":
            score = next((name for name in metrics if name.endswith("_e")), "mean_e")
            has = {key: {score, "s_measure"} <= run.scores.keys() for key, run in runs.runs.items()}
            _check_present(f"{score} and s_measure", has)
            sheets["e_vs_s"] = partial(charts.e_against_s, runs, score, **page_of)
        for score in metrics if chart == "bars" else ():
            _check_present(score, {key: score in run.scores for key, run in runs.runs.items()})
            sheets[f"bars_{score}"] = partial(charts.bars, runs, score, **page_of)
        for score in metrics if chart == "distributions" else ():
            has = {
                k: bool(r.per_image and score in r.per_image.scores) for k, r in runs.runs.items()
            }
            _check_present(f"{score} per image", has)
            sheets[f"distribution_{score}"] = partial(charts.distributions, runs, score, **page_of)
    if not sheets:
        raise InputError(
            "these results hold no such curves; a _result.txt has none, and only ours are pooled"
        )
    return _render(sheets, formats, [*runs.methods, *runs.datasets])


def draw_confusion(scores: SegmentationScores, formats: Sequence[str]) -> dict[str, bytes]:
    return _render({"confusion": partial(charts.confusion, scores)}, formats, scores.names)


def _check_present(what: str, has: Mapping[tuple[str, str], bool]) -> None:
    if not any(has.values()):
        raise InputError(f"none of these results holds the {what}; choose another, or run `eval`")
    if lacking := [
        f"{method} on {dataset}" for (method, dataset), found in has.items() if not found
    ]:
        log.warning(f"the {what} is not drawn for {', '.join(lacking)}, whose file lacks it")


def _render(
    sheets: Mapping[str, Callable[[], Figure]], formats: Sequence[str], names: Sequence[str]
) -> dict[str, bytes]:
    def files_of(name: str) -> dict[str, bytes]:
        figure = sheets[name]()
        return {f"{name}.{format}": page.render(figure, format) for format in formats}

    # matplotlib is not thread-safe, so without fork the figures take turns.
    count = min(resources.worker_count(None), len(sheets)) if workers.can_fork() else 1
    with page.house_style(names), workers.run(files_of, sheets, count) as rendered:
        files = {file: content for some in rendered for file, content in some.items()}
    return {f"{name}.{format}": files[f"{name}.{format}"] for name in sheets for format in formats}
