"""What the commands that start from saved results share."""

import logging
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

from toolbox.cli.console import log
from toolbox.results.collection import Collection, collect
from toolbox.results.sources import files_of
from toolbox.results.writing import Content, check_not_input, write_files
from toolbox.views import tables


def collect_from(options: Namespace, per_image: bool = False) -> Collection:
    return collect(
        options.results,
        methods=options.methods,
        datasets=options.datasets,
        names=dict(options.rename),
        mix_protocols=options.mix_protocols,
        per_image=per_image,
    )


def table_options(options: Namespace) -> tables.Options:
    """From the options of `add_content`."""
    return tables.Options(
        metrics=options.metrics,
        preset=options.preset,
        digits=options.digits,
        about=options.about,
        top=options.top,
        sort=options.sort,
        video_means=options.video_means,
    )


def save_beside(folder: Path, files: Mapping[str, Content], sources: Sequence[str]) -> None:
    check_not_input([folder / name for name in files], files_of(list(sources)))
    write_files(folder, files)
    log.setLevel(logging.INFO)
    log.info(f"wrote {', '.join(files)} in {folder}")
