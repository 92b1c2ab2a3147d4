"""The options that say where the images are."""

import argparse
from typing import Any

from toolbox.cli.options.shared import add_choice


class _Once(argparse.Action):
    """Refuses a second value, which would silently replace the first."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        options: argparse.Namespace,
        value: Any,
        option: str | None = None,
    ) -> None:
        if getattr(options, self.dest) not in (None, value):
            parser.error(f"{option} can be given only once")
        setattr(options, self.dest, value)


def add_folders(command: argparse.ArgumentParser, required: bool = True) -> Any:
    group = command.add_argument_group("images")
    add = group.add_argument
    add(
        "--gt",
        "--gt_dir",
        required=required,
        action=_Once,
        metavar="DIR",
        help='masks, a tree of <dataset>/, or a pattern such as "shots/{name}_GT.png"',
    )
    add(
        "--pred",
        "--pred_dir",
        required=required,
        action="extend",
        nargs="+",
        metavar="DIR",
        help="maps, a tree of <method>/<dataset>/, or a pattern such as "
        '"Res/{name}_{method}.png"; repeatable',
    )
    add(
        "--name",
        action="append",
        metavar="METHOD",
        help="the method's name, in place of its folder's; repeat it for each --pred",
    )
    add_choice(group)
    add("--images", action=_Once, metavar="FILE", help="score only the images listed, one a line")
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
