"""The options of `export`, `crosscheck` and `parity`."""

import argparse

from toolbox.cli.options.images import add_folders
from toolbox.cli.options.scoring import add_cuts, add_photos
from toolbox.cli.options.shared import add_execution, assignment


def add_export(command: argparse.ArgumentParser) -> None:
    command.add_argument("results", metavar="RESULTS", help="a folder that eval wrote")
    command.add_argument(
        "--out", required=True, metavar="DIR", help="gets <dataset>-mat/<method>.mat"
    )


def add_crosscheck(command: argparse.ArgumentParser) -> None:
    question = command.add_mutually_exclusive_group(required=True).add_argument
    question(
        "--against",
        metavar="FILE_OR_DIR",
        help="a legacy .mat, _result.txt or results folder, or a CSV file of reported numbers",
    )
    question(
        "--value",
        type=assignment,
        action="append",
        metavar="NAME=NUMBER",
        help="a paper's number, such as max_f=0.844 or dice=89.8; repeatable",
    )
    command.add_argument(
        "--tolerance",
        type=float,
        default=1e-9,
        help="how far a value may be off, beyond its rounding; default: %(default)s",
    )
    add_photos(add_folders(command))
    add_cuts(command.add_argument_group("settings that hold for every recipe"))
    add_execution(command)


def add_parity(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--real", metavar="DIR", help="check against the files that MATLAB saved, in DIR")
    add("--download", action="store_true", help="first fetch those files from their authors")
    add("--mirror", metavar="URL", help="fetch from URL/<repository>/<commit>/<path> instead")
