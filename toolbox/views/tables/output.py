"""`toolbox.table`: from results to a table's text, or its file."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from toolbox.errors import InputError
from toolbox.inputs.folders import IMAGE_EXTENSIONS
from toolbox.measures import registry
from toolbox.results.collection import ResultsLike, collect
from toolbox.results.writing import PathLike, check_not_input, write_files
from toolbox.views.tables.building import Options, build
from toolbox.views.tables.csv import as_csv
from toolbox.views.tables.html import as_html
from toolbox.views.tables.latex import as_latex
from toolbox.views.tables.markdown import as_markdown
from toolbox.views.tables.model import Table
from toolbox.views.tables.xlsx import as_xlsx

log = logging.getLogger("toolbox")

FORMATS: dict[str, Callable[[Table, bool], str | bytes]] = {
    "latex": as_latex,
    "markdown": as_markdown,
    "csv": as_csv,
    "html": as_html,
    "xlsx": as_xlsx,
}
_ENDINGS = {".tex": "latex", ".md": "markdown", ".csv": "csv", ".html": "html", ".xlsx": "xlsx"}


def table(
    results: ResultsLike | Iterable[ResultsLike],
    format: str | None = None,
    *,
    metrics: str | Iterable[str] | None = None,
    preset: str | None = None,
    methods: Sequence[str] | None = None,
    datasets: Sequence[str] | None = None,
    names: Mapping[str, str] | None = None,
    digits: int | None = None,
    mix_protocols: bool = False,
    about: PathLike | None = None,
    top: int = 2,
    sort: str | None = None,
    mean_over: str | None = None,
    by: PathLike | None = None,
    transpose: bool = False,
    video_means: str | None = None,
    out: PathLike | None = None,
) -> Any:
    """Make a paper's table, with methods down the side and data sets across the top.

    Args:
        results: One or several of: `Results`, a results folder, a legacy tool's file or folder,
            a CSV file of reported numbers, or a meter's scores. Name those as `{method: scores}`
            or `{method: {dataset: scores}}`.
        format: `markdown`, `latex`, `csv`, `html` or `xlsx`. By default it follows the ending of
            `out`, and without `out` it is `markdown`.
        metrics: The scores to show, in order, or `default` or `all`. They follow a preset's.
        preset: A field's usual columns and scale, such as `cod` or `davis`.
        methods: Only these methods, in this order.
        datasets: Only these data sets, in this order.
        names: A display name for each method or data set that needs one.
        digits: The number of decimals. By default 3, or the preset's.
        mix_protocols: Show results of different protocols together, each with its signature.
        about: A CSV file with the column `method` and further columns to show. The column
            `group` makes blocks that are ranked apart, and `latex` gives names as LaTeX source.
        top: How many places to mark, from 0 to 3. Three places are coloured.
        sort: A score. Methods are ordered by its mean over the data sets, the best first.
        mean_over: A pattern such as `{method}_seed*`. Methods that share its `{method}` become
            one row, with their mean and standard deviation.
        by: Split each data set into groups of images: `size`, `sequence`, a pattern with
            `{group}`, a CSV file with `image` and `group`, or a folder of image lists.
        transpose: Put the methods across the top.
        video_means: Whether a video set's means are over `frames` or `sequences`.
        out: A file to write the table to.

    Returns:
        The table's text, or for `xlsx` its bytes.
    """
    format = _format(format, out)
    # A generator would be used up before its last reading.
    metrics = None if metrics is None else registry.split_names(metrics)
    options = Options(metrics, preset, digits, about, top, sort, video_means, by)
    runs = collect(
        results,
        methods=methods,
        datasets=datasets,
        names=names,
        mix_protocols=mix_protocols,
        mean_over=mean_over,
        per_image=False,
    )
    if out is not None:
        lists = Path(by).iterdir() if by and os.path.isdir(by) else []
        check_not_input([Path(out)], [*runs.files, *filter(None, [about, by]), *lists])
    model = build(runs, options)
    content = FORMATS[format](model, transpose)
    if format == "csv":
        for note in model.notes:
            log.info(note)
    if out is not None:
        write_files(Path(out).parent, {Path(out).name: content})
    return content


def _format(format: str | None, out: PathLike | None) -> str:
    if format is not None and format not in FORMATS:
        raise InputError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    if out is None:
        return format or "markdown"
    ending = Path(out).suffix.lower()
    implied = _ENDINGS.get(ending)
    if (format := format or implied) is None:
        raise InputError(
            f"the name {out} does not tell a format; end it in {', '.join(_ENDINGS)}, "
            "or pass --format"
        )
    # This also keeps a table from replacing a mask or a map.
    if ending in IMAGE_EXTENSIONS or implied not in (None, format):
        raise InputError(f"{out} is no name for a table in {format}; give it another ending")
    return format
