"""Every command's options. This imports nothing heavy, so that `--help` is instant."""

import argparse
import re
from typing import Any

import toolbox
from toolbox.protocols import PROTOCOLS


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="sod-toolbox",
        description="Exact, fast scores for salient and camouflaged object detection.",
        epilog="Exit status: 0 success, 1 a failed comparison, 2 bad input, 3 a run that died.",
    )
    root.add_argument("--version", action="version", version=toolbox.__version__)
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add_options in [
        ("eval", "score folders of maps against masks", _eval),
        ("table", "print a paper's table from saved results", _table),
        ("plot", "draw curves and charts from saved results", _plot),
        ("report", "write one self-contained HTML report", _report),
        ("export", "write results as CODToolbox's .mat files", _export),
        ("crosscheck", "check a legacy tool's files, or find a paper's recipe", _crosscheck),
        ("parity", "check this installation against the legacy tools' results", _parity),
        ("seg", "score semantic segmentation", _seg),
    ]:
        add_options(commands.add_parser(name, help=summary, description=summary.capitalize() + "."))
    return root


def _folders(command: argparse.ArgumentParser, required: bool = True) -> Any:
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
    _choice(group)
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


def _choice(group: Any) -> None:
    group.add_argument("--methods", nargs="+", metavar="NAME", help="only these, in this order")
    group.add_argument("--datasets", nargs="+", metavar="NAME", help="only these, in this order")


def _execution(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("execution").add_argument
    add(
        "--backend",
        choices=["auto", "numpy", "torch"],
        default="auto",
        help="auto picks the sooner to finish",
    )
    add("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps")
    add("--workers", "--threads", type=int, metavar="N", help="default: as CPUs and memory allow")


def _out(
    command: argparse.ArgumentParser, default: str, *aliases: str, metavar: str = "DIR"
) -> None:
    command.add_argument(
        "--out", *aliases, default=default, metavar=metavar, help="default: %(default)s"
    )


def _metrics(command: argparse.ArgumentParser, help: str) -> None:
    command.add_argument("--metrics", nargs="+", metavar="NAME", help=help)


def _eval(command: argparse.ArgumentParser) -> None:
    images = _folders(command, required=False)
    images.add_argument("--root_dir", metavar="DIR", help="stands for --gt DIR/gt --pred DIR/pred")
    _out(command, "results", "--save_dir")
    _metrics(
        command, "scores such as mae,max_f, or default, or all (which adds hce, bde, mba, ...)"
    )
    command.add_argument("--no-plots", action="store_true", help="draw no figures")
    add = command.add_argument_group("protocol").add_argument
    add(
        "--protocol",
        choices=list(PROTOCOLS),
        default="codtoolbox",
        metavar="NAME",
        help="%(choices)s; default: %(default)s",
    )
    add("--threshold", type=float, metavar="T", help="the fixed threshold; default: 0.5")
    add("--thresholds", type=int, metavar="N", help="the number of points on a curve")
    add("--beta2", type=float, metavar="B", help="beta squared, of F")
    add("--mask-threshold", type=int, metavar="LEVEL", help="mask levels above it are foreground")
    add("--no-normalize", action="store_true", help="do not stretch each map to [0, 1]")
    add("--skip-empty", action="store_true", help="leave out images whose mask is empty")
    add("--skip-ends", action="store_true", help="leave out each sequence's first and last frame")
    _execution(command)


def _assignment(text: str) -> tuple[str, str]:
    name, _, value = text.rpartition("=")
    if not name or not value:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    return name, value


def _saved(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("results", nargs="+", metavar="RESULTS", help="folders or files: ours, or legacy .mat")
    _choice(command)
    add(
        "--rename",
        type=_assignment,
        action="append",
        default=[],
        metavar="OLD=NEW",
        help="the display name of a method or data set; repeatable",
    )
    add("--mix-protocols", action="store_true", help="show different protocols together, labelled")


def _columns(command: argparse.ArgumentParser) -> None:
    _metrics(command, "the scores to show, in order, or all")
    command.add_argument(
        "--preset", choices=["sod", "cod", "polyp", "dis"], help="a field's usual columns"
    )
    command.add_argument("--digits", type=int, default=3, metavar="N", help="default: %(default)s")


def _table(command: argparse.ArgumentParser) -> None:
    _saved(command)
    _columns(command)
    command.add_argument(
        "--format",
        choices=["latex", "markdown", "csv"],
        default="markdown",
        help="default: %(default)s",
    )


def _plot(command: argparse.ArgumentParser) -> None:
    _saved(command)
    _out(command, "figures")
    add = command.add_argument
    add(
        "--curves",
        nargs="+",
        metavar="KIND",
        help="of pr,f,e,roc; default: all, unless --charts is given",
    )
    add("--pooled", action="store_true", help="curves of pixels pooled over each data set")
    add("--charts", nargs="+", default=[], metavar="KIND", help="of bars,distributions,e-vs-s")
    _metrics(command, "the scores of the charts; default: s_measure")
    add(
        "--formats",
        nargs="+",
        default=["pdf,svg,png"],
        metavar="FORMAT",
        help="default: pdf,svg,png",
    )
    add("--width", help="column (3.25 in), page (6.875 in), or inches")
    add("--emphasise", "--emphasize", metavar="METHOD", help="draw it thick, black and on top")
    add(
        "--colour",
        "--color",
        type=_assignment,
        action="append",
        default=[],
        metavar="METHOD=COLOUR",
        help="repeatable",
    )


def _report(command: argparse.ArgumentParser) -> None:
    _saved(command)
    _columns(command)
    _out(command, "report.html", metavar="FILE")
    add = command.add_argument
    add(
        "--worst",
        type=int,
        default=4,
        metavar="N",
        help="images shown per run; default: %(default)s",
    )
    add("--seed", type=int, default=0, help="of the bootstrap; default: %(default)s")


def _export(command: argparse.ArgumentParser) -> None:
    command.add_argument("results", metavar="RESULTS", help="a folder that eval wrote")
    command.add_argument(
        "--out", required=True, metavar="DIR", help="gets <dataset>-mat/<method>.mat"
    )


def _crosscheck(command: argparse.ArgumentParser) -> None:
    question = command.add_mutually_exclusive_group(required=True).add_argument
    question(
        "--against", metavar="FILE_OR_DIR", help="a legacy .mat, _result.txt or results folder"
    )
    question("--value", action="append", metavar="NAME=NUMBER", help="a paper's number; repeatable")
    command.add_argument(
        "--tolerance", type=float, default=1e-9, help="for --against; default: %(default)s"
    )
    _folders(command)
    _execution(command)


def _parity(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--real", metavar="DIR", help="check against the files that MATLAB saved, in DIR")
    add("--download", action="store_true", help="first fetch those files from their authors")
    add("--mirror", metavar="URL", help="fetch from URL/<repository>/<commit>/<path> instead")


def _labels(text: str) -> list[int]:
    labels: list[int] = []
    for part in [] if text in ("", "none") else text.split(","):
        if not (match := re.fullmatch(r"\s*(-?\d{1,5})(?:-(\d{1,5}))?\s*", part)):
            raise argparse.ArgumentTypeError(f"{part!r} is not a label or a range such as 0-6")
        labels += range(int(match[1]), int(match[2] or match[1]) + 1)
    return labels


def _seg(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--classes", type=int, required=True, metavar="N", help="labels run from 0 to N - 1")
    add(
        "--ignore",
        type=_labels,
        metavar="LABEL,...",
        help="true labels to leave out, such as 0-6,255, or none; default: 255",
    )
    add("--class-names", metavar="FILE", help="one name a line")
    _out(command, "results")
    add("--no-plots", action="store_true", help="draw no figure")
    _folders(command)
    _execution(command)
