"""`report`: put the sections together, and write the file."""

import base64
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import jinja2

from toolbox.errors import InputError
from toolbox.measures import registry
from toolbox.results.collection import Collection, ResultsLike, collect
from toolbox.results.writing import PathLike, check_writable
from toolbox.views import saving, tables, text
from toolbox.views.report import leads, notes, plots
from toolbox.views.report.worst import worst_images
from toolbox.views.styles import styles


def report(
    results: ResultsLike | Iterable[ResultsLike],
    out: PathLike = "report.html",
    *,
    worst: int = 4,
    seed: int = 0,
    metrics: str | Iterable[str] | None = None,
    preset: str | None = None,
    digits: int | None = None,
    about: PathLike | None = None,
    top: int = 2,
    sort: str | None = None,
    video_means: str | None = None,
    methods: Sequence[str] | None = None,
    datasets: Sequence[str] | None = None,
    names: Mapping[str, str] | None = None,
    mix_protocols: bool = False,
) -> Path:
    """Write one HTML file that works offline, with scores, leads, curves and the worst images.

    Args:
        results: Results in memory, the path of a results folder or file, or a list of these.
        out: The file to write, or a folder for `report.html`.
        worst: How many of each run's worst images to show.
        seed: Of the bootstrap that tests the leads.
        metrics: The scores to show, in order, or `all`.
        preset: A field's usual scores, such as `cod`.
        digits: The number of decimals. By default 3, or the preset's.
        about: A CSV file with more columns for the table, as for `toolbox.table`.
        top: How many places to mark, from 0 to 3.
        sort: A score. Methods are ordered by its mean over the data sets, the best first.
        video_means: Whether a video set's means are over `frames` or `sequences`.
        methods: Only these methods, in this order.
        datasets: Only these data sets, in this order.
        names: Display names, by the name of a method or data set.
        mix_protocols: Show results of different protocols together, each labelled with its own.

    Returns:
        The file that was written.
    """
    file = Path(out, "report.html") if os.path.isdir(out) else Path(out)
    if file.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{file} is no name for a report; end --out in .html")
    for option, number in [("--worst", worst), ("--seed", seed)]:
        if number < 0:
            raise InputError(f"{option} must be 0 or more, not {number}")
    check_writable(file.parent)
    runs = collect(
        results,
        methods=methods,
        datasets=datasets,
        names=names,
        mix_protocols=mix_protocols,
    )
    # A generator would be used up before its last reading.
    metrics = None if metrics is None else registry.split_names(metrics)
    options = tables.Options(
        metrics=metrics,
        preset=preset,
        digits=digits,
        about=about,
        top=top,
        sort=sort,
        video_means=video_means,
    )
    runs = tables.with_named_scores(runs, metrics, preset, sort)
    html = _html(runs, _with_titles(tables.build(runs, options)), worst, seed)
    return saving.save(file.parent, {file.name: html}, runs.files)[0]


def _with_titles(table: tables.Table) -> tables.Table:
    """Among several blocks each needs a title, since the leads are told block by block."""
    if len(table.blocks) == 1:
        return table
    blocks = [replace(block, title=block.title or "Others") for block in table.blocks]
    return replace(table, blocks=blocks)


def _html(runs: Collection, table: tables.Table, worst: int, seed: int) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("toolbox.views.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: text.printable(value) if type(value) is str else value,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    looks = styles(runs)
    return environment.get_template("page.html").render(
        table=table,
        seed=seed,
        leads=leads.findings(runs, table, seed),
        curves=plots.curves(runs, looks),
        distributions=plots.distributions(runs, table, looks),
        worst=worst_images(runs, worst),
        notes=notes.on_datasets(runs),
        protocols=notes.on_protocols(runs),
    )
