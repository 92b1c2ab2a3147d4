"""Run tasks side by side, in whatever order they finish.

Workers are forked where that is safe. Elsewhere they are threads, or new processes if the caller
allows that. A new process imports the main module again, so only our own command allows it:
notebooks and scripts without a `__main__` guard must work on every platform.
"""

import gc
import multiprocessing
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from toolbox.errors import WorkerError

Task = TypeVar("Task")
Result = TypeVar("Result")


class _RemoteTracebackError(Exception):
    """Where in a worker an exception arose. Sending it to the parent drops its traceback."""


@contextmanager
def run(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    workers: int,
    *,
    fork: bool = True,
    spawn: bool = False,
) -> Iterator[Iterator[Result]]:
    """The tasks' results. Tasks are drawn as workers fall idle; leaving the block stops them.

    `fork` and `spawn` say which kinds of process are allowed. To spawn, `function` must pickle.
    """
    if workers <= 1:
        yield map(function, tasks)
        return
    if (forks := fork and can_fork()) or spawn:
        results = _in_processes(function, iter(tasks), workers, forks)
    else:
        results = _in_threads(function, iter(tasks), workers)
    with closing(results):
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
    function: Callable[[Task], Result], tasks: Iterator[Task], workers: int, fork: bool
) -> Generator[Result, None, None]:
    # The standard pools share one result pipe, and hang if a worker is killed while writing to
    # it. With a pipe each, a death is an end of file.
    context: Any = multiprocessing.get_context("fork" if fork else "spawn")
    processes: dict[Any, Any] = {}
    try:
        first_tasks = list(islice(tasks, workers))
        for task in first_tasks:
            ours, theirs = context.Pipe()
            process = context.Process(
                target=_serve_forked if fork else _serve_spawned,
                args=(theirs, function, task, [*processes, ours]) if fork else (theirs,),
                daemon=True,
            )
            with _holding_interrupts(fork):
                process.start()
                processes[ours] = process
            theirs.close()
        # Only now, since sending waits for the receiver, and all should start up side by side.
        for pipe, task in zip(processes, [] if fork else first_tasks, strict=False):
            with _reporting_death(processes[pipe]):
                pipe.send((function, task))
        busy = set(processes)
        while busy:
            ready: list[Any] = wait(busy, 0.2)
            for pipe in ready:
                with _reporting_death(processes[pipe]):
                    result, error, trace = pipe.recv()
                if error is not None:
                    raise error from _RemoteTracebackError(trace)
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
def _holding_interrupts(fork: bool) -> Iterator[None]:
    """A worker inherits the block and keeps it: Ctrl-C is for the parent, which kills workers."""
    if sys.platform == "win32":
        yield
        return
    if not fork:
        from multiprocessing import resource_tracker

        resource_tracker.ensure_running()  # Starting it would lift the block.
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


def _serve_forked(
    pipe: Connection, function: Callable[[Task], Result], task: Task, inherited: list[Connection]
) -> None:
    # With these closed, the parent's death ends this worker too.
    for end in inherited:
        end.close()
    with suppress(EOFError, ConnectionError):
        _serve(pipe, function, task)


def _serve_spawned(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()  # Imports make many objects and no garbage.
    from toolbox.jobs import threads

    with suppress(EOFError, ConnectionError), threads.one_per_worker():
        function, task = pipe.recv()
        gc.freeze()
        gc.enable()
        _serve(pipe, function, task)


def _serve(pipe: Connection, function: Callable[[Task], Result], task: Task) -> None:
    while True:
        try:
            reply: tuple[Any, Any, str] = function(task), None, ""
        except Exception as error:
            reply = None, error, "\n" + traceback.format_exc()
        pipe.send(reply)
        task = pipe.recv()
