"""`plot` and `report`."""

import logging
from argparse import Namespace
from pathlib import Path

from toolbox.cli.console import log
from toolbox.cli.saved import collect_from, save_beside
from toolbox.errors import InputError
from toolbox.results.writing import check_writable
from toolbox.views import tables


def run_plot(options: Namespace) -> int:
    from toolbox.views.figures import plot

    plot(
        options.results,
        options.out,
        curves=options.curves,
        charts=options.charts,
        metrics=options.metrics,
        formats=options.formats,
        pooled=options.pooled,
        width=options.width,
        columns=options.columns,
        xlim=options.xlim,
        ylim=options.ylim,
        emphasise=options.emphasise,
        colours=dict(options.colour),
        methods=options.methods,
        datasets=options.datasets,
        names=dict(options.rename),
        mix_protocols=options.mix_protocols,
    )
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
