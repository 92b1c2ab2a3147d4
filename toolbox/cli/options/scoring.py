"""The options of `eval` and `seg`."""

import argparse
import re
from typing import Any

from toolbox.cli.options.images import add_folders
from toolbox.cli.options.shared import (
    add_execution,
    add_metrics,
    add_out,
)
from toolbox.protocols import PROTOCOLS


def add_eval(command: argparse.ArgumentParser) -> None:
    images = add_folders(command, required=False)
    images.add_argument("--root_dir", metavar="DIR", help="stands for --gt DIR/gt --pred DIR/pred")
    add_photos(images)
    add_out(command, "results", "--save_dir")
    command.add_argument(
        "--overwrite",
        action="store_true",
        help="score every run again, and remove from --out the runs that cannot stay beside them",
    )
    add_metrics(
        command, "scores such as mae,max_f, or default, or all (which adds hce, bde, mba, ...)"
    )
    command.add_argument("--no-plots", action="store_true", help="draw no figures")
    protocol = command.add_argument_group("protocol")
    add = protocol.add_argument
    add(
        "--protocol",
        choices=list(PROTOCOLS),
        default="codtoolbox",
        metavar="NAME",
        help="%(choices)s; default: %(default)s",
    )
    add("--thresholds", type=int, metavar="N", help="the number of points on a curve")
    add("--beta2", type=float, metavar="B", help="beta squared, of F")
    add("--no-normalize", action="store_true", help="do not stretch each map to [0, 1]")
    add("--skip-empty", action="store_true", help="leave out images whose mask is empty")
    add_cuts(protocol)
    add_execution(command)


def add_photos(group: Any) -> None:
    group.add_argument(
        "--photos",
        metavar="DIR",
        help="photographs or a pattern, for a score that needs them; default: beside the masks",
    )


def add_cuts(group: Any) -> None:
    """Where maps, masks and sequences are cut."""
    add = group.add_argument
    add("--threshold", type=float, metavar="T", help="the fixed threshold; default: 0.5")
    add("--mask-threshold", type=int, metavar="LEVEL", help="mask levels above it are foreground")
    add("--skip-ends", action="store_true", help="leave out each sequence's first and last frame")
    add(
        "--skip-frames",
        type=_two_counts,
        metavar="FIRST,LAST",
        help="leave out that many frames at the start and at the end of each sequence",
    )


def _two_counts(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*(\d+)\s*,\s*(\d+)\s*", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not two counts such as 0,2")
    return int(match[1]), int(match[2])


def _labels(text: str) -> list[int]:
    labels: list[int] = []
    for part in [] if text in ("", "none") else text.split(","):
        if not (match := re.fullmatch(r"\s*(-?\d{1,5})(?:-(\d{1,5}))?\s*", part)):
            raise argparse.ArgumentTypeError(f"{part!r} is not a label or a range such as 0-6")
        labels += range(int(match[1]), int(match[2] or match[1]) + 1)
    return labels


def add_seg(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--classes", type=int, required=True, metavar="N", help="labels run from 0 to N - 1")
    add(
        "--ignore",
        type=_labels,
        metavar="LABEL,...",
        help="true labels to leave out, such as 0-6,255, or none; default: 255",
    )
    add("--class-names", metavar="FILE", help="one name a line")
    add_out(command, "results")
    add("--overwrite", action="store_true", help="replace other results in --out")
    add("--no-plots", action="store_true", help="draw no figure")
    add_folders(command)
    add_execution(command)
