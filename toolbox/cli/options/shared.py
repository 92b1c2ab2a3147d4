"""Options that several commands have."""

import argparse
from typing import Any


def add_choice(group: Any) -> None:
    group.add_argument("--methods", nargs="+", metavar="NAME", help="only these, in this order")
    group.add_argument("--datasets", nargs="+", metavar="NAME", help="only these, in this order")


def add_execution(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("execution").add_argument
    add(
        "--backend",
        choices=["auto", "numpy", "torch"],
        default="auto",
        help="auto picks the sooner to finish",
    )
    add("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps")
    add("--workers", "--threads", type=int, metavar="N", help="default: as CPUs and memory allow")


def add_out(
    command: argparse.ArgumentParser, default: str, *aliases: str, metavar: str = "DIR"
) -> None:
    command.add_argument(
        "--out", *aliases, default=default, metavar=metavar, help="default: %(default)s"
    )


def add_metrics(command: argparse.ArgumentParser, help: str) -> None:
    command.add_argument("--metrics", nargs="+", metavar="NAME", help=help)


def assignment(text: str) -> tuple[str, str]:
    name, _, value = text.rpartition("=")
    if not name or not value:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    return name, value


def add_saved(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("results", nargs="+", metavar="RESULTS", help="folders or files: ours, or legacy .mat")
    add_choice(command)
    add(
        "--rename",
        type=assignment,
        action="append",
        default=[],
        metavar="OLD=NEW",
        help="the display name of a method or data set; repeatable",
    )
    add("--mix-protocols", action="store_true", help="show different protocols together, labelled")
