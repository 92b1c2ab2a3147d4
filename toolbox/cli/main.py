"""Run a command, and turn its failures into one message and an exit status."""

import gc
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NoReturn

from toolbox.cli.options import parser
from toolbox.errors import InputError, WorkerError

INTERRUPTED = 130
#: The packages whose name is not that of their module.
PACKAGES = {"cv2": "opencv-python-headless", "PIL": "pillow", "skimage": "scikit-image"}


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
        case "gallery":
            from toolbox.cli.drawing import run_gallery

            return run_gallery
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


def main(arguments: Sequence[str] | None = None, *, own_process: bool = False) -> int:
    """`own_process` says that this process is the command's alone, and no caller's."""
    options = parser().parse_args(arguments)
    options.own_process = own_process
    from toolbox.cli import console

    console.set_up()
    try:
        return _command(options.command)(options)
    except InputError as error:
        console.log.error(error)
        return console.BAD_INPUT
    except ModuleNotFoundError as error:
        module = str(error.name).partition(".")[0]
        package = PACKAGES.get(module, module)
        console.log.error(f"this needs the package {package}; run `pip install {package}`")
        return console.BAD_INPUT
    except OSError as error:
        if error.filename is None:
            raise
        console.log.error(f"{error.filename}: {error.strerror}; check the path and its permissions")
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
    # Pillow warns of large images and odd metadata. The first has its own limit here.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    try:
        status = main(own_process=True)
        gc.freeze()
        sys.exit(status)
    except KeyboardInterrupt:
        with suppress(OSError):
            os.write(2, b"interrupted\n")
        # A plain exit would wait for the tasks that threads are still on.
        os._exit(INTERRUPTED)
