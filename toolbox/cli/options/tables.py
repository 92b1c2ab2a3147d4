"""The options of `table`."""

import argparse

from toolbox.cli.options.shared import (
    add_metrics,
    add_saved,
)


def add_columns(command: argparse.ArgumentParser) -> None:
    add_metrics(command, "the scores to show, in order, or all")
    command.add_argument(
        "--preset", choices=["sod", "cod", "polyp", "dis"], help="a field's usual columns"
    )
    command.add_argument("--digits", type=int, default=3, metavar="N", help="default: %(default)s")


def add_table(command: argparse.ArgumentParser) -> None:
    add_saved(command)
    add_columns(command)
    command.add_argument(
        "--format",
        choices=["latex", "markdown", "csv"],
        default="markdown",
        help="default: %(default)s",
    )
