"""Run tasks side by side, in whatever order they finish.

Workers are forked where that is safe, and are threads elsewhere. Neither imports the user's main
module again, so notebooks and scripts without a `__main__` guard work on every platform.
"""

import multiprocessing
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from toolbox.errors import WorkerError

Task = TypeVar("Task")
Result = TypeVar("Result")


@contextmanager
def run(
    function: Callable[[Task], Result], tasks: Iterable[Task], workers: int, *, fork: bool = True
) -> Iterator[Iterator[Result]]:
    """The tasks' results. Tasks are drawn as workers fall idle; leaving the block stops them."""
    if workers <= 1:
        yield map(function, tasks)
        return
    pool = _in_processes if fork and can_fork() else _in_threads
    with closing(pool(function, iter(tasks), workers)) as results:
        yield results


def can_fork() -> bool:
    return (
        sys.platform == "linux"
        and multiprocessing.get_start_method(allow_none=True) in (None, "fork")
        and threading.active_count() == 1
        and not multiprocessing.current_process().daemon
    )


def _in_threads(
    function: Callable[[Task], Result], tasks: Iterator[Task], workers: int
) -> Generator[Result, None, None]:
    from concurrent import futures

    executor = futures.ThreadPoolExecutor(workers)
    try:
        running = {executor.submit(function, task) for task in islice(tasks, workers)}
        while running:
            # Without a timeout, Windows would not deliver Ctrl-C until a task ends.
            done, running = futures.wait(running, 0.2, futures.FIRST_COMPLETED)
            running |= {executor.submit(function, task) for task in islice(tasks, len(done))}
            yield from (future.result() for future in done)
    except KeyboardInterrupt:
        executor.shutdown(wait=False)
        raise
    except BaseException:
        executor.shutdown()
        raise
    executor.shutdown()


def _in_processes(
    function: Callable[[Task], Result], tasks: Iterator[Task], workers: int
) -> Generator[Result, None, None]:
    # The standard pools share one result pipe, and hang if a worker is killed while writing to
    # it. With a pipe each, a death is an end of file.
    context = multiprocessing.get_context("fork")
    processes: dict[Any, Any] = {}
    try:
        for task in islice(tasks, workers):
            ours, theirs = context.Pipe()
            process = context.Process(
                target=_serve, args=(function, task, theirs, [*processes, ours]), daemon=True
            )
            with _holding_interrupts():
                process.start()
                processes[ours] = process
            theirs.close()
        busy = set(processes)
        while busy:
            ready: list[Any] = wait(busy)
            for pipe in ready:
                with _reporting_death(processes[pipe]):
                    result, error = pipe.recv()
                if error is not None:
                    raise error
                busy.remove(pipe)
                for task in islice(tasks, 1):
                    with _reporting_death(processes[pipe]):
                        pipe.send(task)
                    busy.add(pipe)
                yield result
    finally:
        for process in processes.values():
            process.kill()
        for pipe, process in processes.items():
            process.join()
            pipe.close()


@contextmanager
def _holding_interrupts() -> Iterator[None]:
    """A worker inherits the block and keeps it: Ctrl-C is for the parent, which kills workers."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _reporting_death(process: Any) -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        process.join()
        raise WorkerError(
            f"a worker process died (exit code {process.exitcode}), so there are no results. "
            "If memory ran out, pass a smaller --workers"
        ) from None


def _serve(
    function: Callable[[Task], Result], task: Task, pipe: Connection, inherited: list[Connection]
) -> None:
    # With these closed, the parent's death ends this worker too.
    for end in inherited:
        end.close()
    with suppress(EOFError, ConnectionError):
        while True:
            try:
                outcome: tuple[Any, Any] = function(task), None
            except Exception as error:
                outcome = None, error
            pipe.send(outcome)
            task = pipe.recv()
