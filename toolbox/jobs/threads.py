"""Hold OpenCV and BLAS to one thread each, while every core already has a worker.

Both counts belong to the whole process. So the first job to start sets them, and the last one to
end puts them back.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import cv2

_lock, _restore, _jobs = threading.Lock(), ExitStack(), 0


@contextmanager
def one_per_worker() -> Iterator[None]:
    global _jobs
    with _lock:
        if not _jobs:
            _limit()
        _jobs += 1
    try:
        yield
    finally:
        with _lock:
            _jobs -= 1
            if not _jobs:
                _restore.close()


def _limit() -> None:
    _restore.callback(cv2.setNumThreads, cv2.getNumThreads())
    cv2.setNumThreads(0)
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        # Without this package resizing is slower, and no result changes.
        with suppress(ImportError):
            from threadpoolctl import threadpool_limits

            _restore.enter_context(threadpool_limits(1, "blas"))
