"""Run a command, and turn its failures into one message and an exit status."""

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NoReturn

from toolbox.cli.options import parser
from toolbox.errors import InputError, WorkerError

INTERRUPTED = 130


def _command(name: str) -> Callable[[Namespace], int]:
    """Each command imports only what it needs: start-up is a large part of a short run."""
    match name:
        case "eval":
            from toolbox.cli.scoring import run_eval

            return run_eval
        case "seg":
            from toolbox.cli.scoring import run_seg

            return run_seg
        case "table":
            from toolbox.cli.tabling import run_table

            return run_table
        case "plot":
            from toolbox.cli.drawing import run_plot

            return run_plot
        case "report":
            from toolbox.cli.drawing import run_report

            return run_report
        case "export":
            from toolbox.cli.exporting import run_export

            return run_export
        case "crosscheck":
            from toolbox.cli.checking import run_crosscheck

            return run_crosscheck
        case "parity":
            from toolbox.cli.parity import run_parity

            return run_parity
    raise ValueError(name)


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    from toolbox.cli import console

    console.set_up()
    try:
        return _command(options.command)(options)
    except InputError as error:
        console.log.error(error)
        return console.BAD_INPUT
    except WorkerError as error:
        console.log.error(error)
        return console.BROKEN_RUN
    except MemoryError:
        console.log.error("out of memory, so there are no results; pass a smaller --workers")
        return console.BROKEN_RUN


def run() -> NoReturn:
    # Each worker has a core to itself, and starting BLAS threads takes time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage: collecting them, now or at exit, is time lost.
    gc.set_threshold(100_000)
    try:
        status = main()
        gc.freeze()
        sys.exit(status)
    except KeyboardInterrupt:
        with suppress(OSError):
            os.write(2, b"interrupted\n")
        # A plain exit would wait for the tasks that threads are still on.
        os._exit(INTERRUPTED)
