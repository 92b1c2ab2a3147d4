"""Run a command, and turn its failures into one message and an exit status."""

import gc
import importlib
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from toolbox.cli.options import parser
from toolbox.errors import InputError, WorkerError

INTERRUPTED = 130
#: The module that holds each command's function, imported only when it is called.
MODULES = {
    **dict.fromkeys(["eval", "seg"], "scoring"),
    **dict.fromkeys(["table", "plot", "report", "export"], "publishing"),
    **dict.fromkeys(["crosscheck", "parity"], "checking"),
}


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    from toolbox.cli import console

    console.set_up()
    try:
        module = importlib.import_module(f"toolbox.cli.{MODULES[options.command]}")
        return int(getattr(module, f"run_{options.command}")(options))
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
