"""The options that say where the images are."""

import argparse
from typing import Any

from toolbox.cli.options.shared import (
    add_choice,
)


def add_folders(command: argparse.ArgumentParser, required: bool = True) -> Any:
    group = command.add_argument_group("images")
    add = group.add_argument
    add("--gt", "--gt_dir", required=required, metavar="DIR", help="masks, or a tree of <dataset>/")
    add(
        "--pred",
        "--pred_dir",
        required=required,
        metavar="DIR",
        help="maps, or a tree of <method>/<dataset>/",
    )
    add_choice(group)
    add("--images", metavar="FILE", help="score only the images listed there, one name a line")
    add("--allow-missing", action="store_true", help="score the maps that exist, and mark the row")
    add(
        "--layout",
        choices=["images", "method", "dataset", "method/dataset", "dataset/method"],
        metavar="LAYOUT",
        help="what --pred holds, if that is ambiguous: %(choices)s",
    )
    add("--mask-folder", metavar="NAME", help="the folder of masks inside each data set")
    add("--video", action="store_true", help="the folders in --gt are sequences of one data set")
    return group
