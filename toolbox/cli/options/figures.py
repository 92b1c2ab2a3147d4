"""The options of `plot`, `gallery` and `report`."""

import argparse

from toolbox.cli.options.shared import (
    add_metrics,
    add_out,
    add_saved,
    assignment,
)
from toolbox.cli.options.tables import add_content


def _limits(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not two numbers such as 0.6,1") from None
    return low, high


def _add_width(command: argparse.ArgumentParser) -> None:
    command.add_argument("--width", help="column (3.25 in), page (6.875 in), or inches")


def add_plot(command: argparse.ArgumentParser) -> None:
    add_saved(command)
    add_out(command, "figures")
    add = command.add_argument
    add(
        "--curves",
        nargs="+",
        metavar="KIND",
        help="of pr,f,e,roc; default: all, unless --charts is given",
    )
    add("--pooled", action="store_true", help="curves of pixels pooled over each data set")
    add("--charts", nargs="+", default=[], metavar="KIND", help="of bars,distributions,e-vs-s")
    add_metrics(command, "the scores of the charts; default: s_measure")
    add(
        "--formats",
        nargs="+",
        default=["pdf,svg,png"],
        metavar="FORMAT",
        help="default: pdf,svg,png",
    )
    _add_width(command)
    add("--columns", type=int, metavar="N", help="panels in a row; default: all, if they fit")
    for axis in "xy":
        add(
            f"--{axis}lim",
            type=_limits,
            metavar="LOW,HIGH",
            help=f"the curves' {axis} axis; default: where the methods differ",
        )
    add("--emphasise", "--emphasize", metavar="METHOD", help="draw it thick, black and on top")
    add(
        "--colour",
        "--color",
        type=assignment,
        action="append",
        default=[],
        metavar="METHOD=COLOUR",
        help="repeatable",
    )


def add_gallery(command: argparse.ArgumentParser) -> None:
    add_saved(command)
    add_out(command, "gallery.pdf", metavar="FILE")
    choice = command.add_mutually_exclusive_group().add_argument
    choice("--images", metavar="FILE", help="show the images listed there, one name a line")
    choice("--wins", metavar="METHOD", help="show where it leads its best rival most")
    choice("--losses", metavar="METHOD", help="show where it trails its best rival most")
    add = command.add_argument
    add("--count", type=int, metavar="N", help="images to show; default: 6, or the whole list")
    add("--score", metavar="NAME", help="what a method leads or trails in; default: s_measure")
    add("--photos", metavar="DIR", help="a folder or a pattern; default: beside the masks")
    _add_width(command)


def add_report(command: argparse.ArgumentParser) -> None:
    add_saved(command)
    add_content(command)
    add_out(command, "report.html", metavar="FILE")
    add = command.add_argument
    add(
        "--worst",
        type=int,
        default=4,
        metavar="N",
        help="images shown per run; default: %(default)s",
    )
    add("--seed", type=int, default=0, help="of the bootstrap; default: %(default)s")
