"""The terminal: output that survives a closed pipe, messages that stay text, and progress."""

import io
import logging
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from toolbox.errors import InputError
from toolbox.views.text import printable

log = logging.getLogger("toolbox")

MISMATCH, BAD_INPUT, BROKEN_RUN = 1, 2, 3


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = {logging.WARNING: "note: ", logging.ERROR: "error: "}.get(record.levelno, "")
        lines = map(printable, (prefix + record.getMessage()).split("\n"))
        with suppress(OSError):
            _print("\n".join(lines), sys.stderr)


def _print(text: str, stream: TextIO | None) -> None:
    """A stream that is closed, or whose reader has left as `head` does, is no failure."""
    if stream is None:
        return
    try:
        print(text, file=stream, flush=True)
    except OSError as error:
        # Or else Python would try again at exit, and change the exit status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not isinstance(error, BrokenPipeError):
            raise


def set_up() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    log.handlers, log.propagate = [_Messages()], False
    log.setLevel(logging.INFO)


def show(text: str) -> None:
    try:
        _print(text.rstrip("\n"), sys.stdout)
    except OSError as error:
        raise InputError(f"cannot write to standard output: {error.strerror}") from None


def columns() -> int:
    """Output that is piped is never wrapped."""
    return shutil.get_terminal_size().columns if sys.stdout and sys.stdout.isatty() else sys.maxsize


@contextmanager
def progress(description: str) -> Iterator[Callable[[int, int], None] | None]:
    """A function that moves a bar, if there is a terminal to show one."""
    if not (sys.stderr and sys.stderr.isatty()) or log.level > logging.INFO:
        yield None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    # Refreshed by hand: with a second thread, workers could not be forked.
    bar = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = bar.add_task(description)
    shown_at = 0.0

    def move(done: int, total: int) -> None:
        nonlocal shown_at
        bar.update(task, completed=done, total=total)
        if bar.get_time() - shown_at > 0.1:
            bar.start()
            bar.refresh()
            shown_at = bar.get_time()

    try:
        yield move
    finally:
        bar.stop()
