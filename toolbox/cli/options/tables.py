"""The options of `table`."""

import argparse

from toolbox.cli.options.shared import add_metrics, add_saved

PRESETS = ["sod", "cod", "polyp", "dis", "shadow", "mirror", "medical", "skin", "davis"]


def add_content(command: argparse.ArgumentParser) -> None:
    """What a table shows, in `table` and in `report`."""
    add_metrics(command, "the scores to show, in order, or all")
    add = command.add_argument
    add("--preset", choices=PRESETS, metavar="NAME", help="a field's usual columns: %(choices)s")
    add("--digits", type=int, metavar="N", help="decimals; default: 3, or the preset's")
    add("--about", metavar="FILE.csv", help="more columns, blocks and LaTeX names, by method")
    add("--top", type=int, default=2, metavar="N", help="places to mark; 3 are coloured")
    add("--sort", metavar="SCORE", help="order the methods by its mean over the data sets")
    add(
        "--video-means",
        choices=["frames", "sequences"],
        help="what the means on a video set are over",
    )


def add_table(command: argparse.ArgumentParser) -> None:
    add_saved(command)
    add_content(command)
    add = command.add_argument
    add(
        "--by",
        metavar="GROUPS",
        help='split each data set: size, sequence, a pattern such as "{group}_*", a CSV file, '
        "or a folder of image lists",
    )
    add(
        "--mean-over",
        metavar="PATTERN",
        help='mean and standard deviation over seeds, such as "{method}_seed*"',
    )
    add("--transpose", action="store_true", help="put the methods across the top")
    add(
        "--format",
        choices=["latex", "markdown", "csv", "html", "xlsx"],
        help="default: by the ending of --out, or else markdown",
    )
    add("--out", metavar="FILE", help="write the table there instead of printing it")
