"""`plot` and `report`."""

import logging
from argparse import Namespace
from pathlib import Path

from toolbox.cli.console import log
from toolbox.cli.saved import collect_from, save_beside
from toolbox.errors import InputError
from toolbox.inputs.folders import Folder
from toolbox.named import select_names
from toolbox.results.collection import Collection
from toolbox.results.writing import check_writable
from toolbox.views import tables


def _check_not_images(folder: Path, runs: Collection) -> None:
    """Among the maps, a PNG figure would be taken for one, or replace one."""
    sources = [results.source for results in runs.origins.values() if results.source]
    roots = {Path(source[side]).resolve() for source in sources for side in ("gt", "pred")}
    if folder.is_dir() and any(map(folder.resolve().is_relative_to, roots)):
        content = Folder(folder)
        if content.images and not content.holds_only_figures():
            raise InputError(f"{folder} holds masks or maps; choose another --out")


def run_plot(options: Namespace) -> int:
    from toolbox.views import figures

    charts = select_names(options.charts, figures.CHARTS, "chart")
    runs, out = collect_from(options, per_image="distributions" in charts), Path(options.out)
    _check_not_images(out, runs)
    check_writable(out)
    names = dict(options.rename)
    files = figures.draw(
        runs,
        curve_names=options.curves or (() if charts else None),
        chart_names=charts,
        metrics=tables.columns(runs, options.metrics, None) if options.metrics else ["s_measure"],
        formats=options.formats,
        pooled=options.pooled,
        width=options.width,
        emphasise=names.get(options.emphasise, options.emphasise),
        colours={names.get(method, method): colour for method, colour in options.colour},
    )
    save_beside(out, files, options.results)
    return 0


def run_report(options: Namespace) -> int:
    from toolbox.views.report import report

    runs, out = collect_from(options, per_image=True), Path(options.out)
    if out.is_dir():
        out /= "report.html"
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out} is no name for a report; end --out in .html")
    check_writable(out.parent)
    log.setLevel(logging.WARNING)  # Finding the images again would list every pairing.
    metrics = tables.columns(runs, options.metrics, options.preset)
    html = report(runs, metrics, options.digits, options.worst, options.seed)
    save_beside(out.parent, {out.name: html}, options.results)
    return 0
