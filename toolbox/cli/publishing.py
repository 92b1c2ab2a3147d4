"""`table`, `plot`, `report` and `export`: from saved results to the paper."""

import logging
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

from toolbox.cli import console
from toolbox.cli.console import log
from toolbox.errors import InputError
from toolbox.inputs.folders import Folder
from toolbox.named import choose
from toolbox.results import legacy
from toolbox.results.collection import Collection, collect, find_files
from toolbox.results.native import PER_IMAGE_FILE, load_results
from toolbox.results.writing import Content, check_not_input, check_writable, write_files
from toolbox.views import tables


def _collect(options: Namespace, per_image: bool = False) -> Collection:
    return collect(
        options.results,
        methods=options.methods,
        datasets=options.datasets,
        names=dict(options.rename),
        mix_protocols=options.mix_protocols,
        per_image=per_image,
    )


def _save(folder: Path, files: Mapping[str, Content], sources: Sequence[str]) -> None:
    inputs = [file for source in sources for file in find_files(source)]
    inputs += [file.with_name(PER_IMAGE_FILE) for file in inputs]
    check_not_input([folder / name for name in files], inputs)
    write_files(folder, files)
    log.setLevel(logging.INFO)
    log.info(f"wrote {', '.join(files)} in {folder}")


def _check_not_images(folder: Path, runs: Collection) -> None:
    """Among the maps, a PNG figure would be taken for one, or replace one."""
    sources = [results.source for results in runs.origins.values() if results.source]
    roots = {Path(source[side]).resolve() for source in sources for side in ("gt", "pred")}
    if folder.is_dir() and any(map(folder.resolve().is_relative_to, roots)):
        content = Folder(folder)
        if content.images and not content.holds_only_figures():
            raise InputError(f"{folder} holds masks or maps; choose another --out")


def run_table(options: Namespace) -> int:
    runs = _collect(options)
    grid = tables.arrange(
        runs, tables.columns(runs, options.metrics, options.preset), options.digits
    )
    console.show(tables.FORMATS[options.format](grid))
    return 0


def run_plot(options: Namespace) -> int:
    from toolbox.views import figures

    charts = choose(options.charts, figures.CHARTS, "chart")
    runs, out = _collect(options, per_image="distributions" in charts), Path(options.out)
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
    _save(out, files, options.results)
    return 0


def run_report(options: Namespace) -> int:
    from toolbox.views.report import report

    runs, out = _collect(options, per_image=True), Path(options.out)
    if out.is_dir():
        out /= "report.html"
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out} is no name for a report; end --out in .html")
    check_writable(out.parent)
    log.setLevel(logging.WARNING)  # Finding the images again would list every pairing.
    metrics = tables.columns(runs, options.metrics, options.preset)
    html = report(runs, metrics, options.digits, options.worst, options.seed)
    _save(out.parent, {out.name: html}, options.results)
    return 0


def run_export(options: Namespace) -> int:
    files = legacy.codtoolbox_files(load_results(options.results, per_image=False))
    _save(Path(options.out), files, [options.results])
    return 0
