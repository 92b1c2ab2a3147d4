"""Library calls leave the process as they found it.

The calls run in a process of their own, where no earlier test can have made the same change.
"""

import gc
import logging
import os
import random
import signal
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import cv2
import matplotlib
import numpy as np
import torch
from helpers import DEMO, demo_pairs, run
from matplotlib.figure import Figure
from PIL import Image, ImageFile
from threadpoolctl import threadpool_info, threadpool_limits

import toolbox


def test_library_calls_leave_the_process_as_they_found_it(tmp_path):
    done = run(sys.executable, __file__, cwd=tmp_path)
    assert done.returncode == 0, done.stderr


def settings():
    loggers = [logging.root, *logging.root.manager.loggerDict.values()]
    return {
        "OpenCV's threads": cv2.getNumThreads(),
        "BLAS's threads": {one["filepath"]: one["num_threads"] for one in threadpool_info()},
        "Pillow": (ImageFile.LOAD_TRUNCATED_IMAGES, Image.MAX_IMAGE_PIXELS),
        "loggers": {
            one.name: (one.level, one.propagate, one.disabled, [*one.handlers, *one.filters])
            for one in loggers
            if isinstance(one, logging.Logger)
            and (one.level or one.handlers or one.filters or one.disabled or not one.propagate)
        },
        "warnings": list(warnings.filters),
        "matplotlib": dict.copy(matplotlib.rcParams),
        "NumPy": (np.geterr(), np.get_printoptions()),
        "torch": (torch.get_num_threads(), torch.get_default_dtype(), torch.is_grad_enabled()),
        "random": (random.getstate(), np.random.get_state()[2], torch.get_rng_state().tolist()),
        "signals": [signal.getsignal(one) for one in (signal.SIGINT, signal.SIGTERM)],
        "garbage collection": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "environment": (dict(os.environ), os.getcwd(), list(sys.path)),
    }


def overlapping_evaluations(**options):
    """The first call starts, the second starts, the first ends, and then the second."""
    first_runs, second_runs, first_ended = (threading.Event() for _ in range(3))

    def evaluate(running, go_on):
        def progress(*_):
            running.set()
            assert go_on.wait(120)

        return toolbox.evaluate(gt=DEMO / "gt", pred=DEMO / "pred", progress=progress, **options)

    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(evaluate, first_runs, second_runs)
        assert first_runs.wait(120)
        second = pool.submit(evaluate, second_runs, first_ended)
        first.result()
        first_ended.set()
        return second.result()


def calls():
    """Makes each call, and then yields its name."""
    levels, mask = demo_pairs()["0001"]
    for backend in ("numpy", "torch"):
        toolbox.score(levels[::2], mask, metrics="all", backend=backend)
        toolbox.SaliencyMeter(logits=True, backend=backend).update(levels - 99.0, mask)
        toolbox.SegmentationMeter(2, backend=backend).update(levels > 99, mask > 99)
        yield f"the meters on {backend}"
    for workers in (1, 2):
        results = overlapping_evaluations(workers=workers)
        yield f"evaluate with {workers} workers"
    results.save("results")
    toolbox.table(toolbox.load_results("results"), "latex")
    toolbox.compare(results.run("Soft", "Blobs"), results.run("Sharp", "Blobs"), "mae")
    yield "results"
    toolbox.draw_curves(Figure().add_subplot(), results, "pr", dataset="Blobs")
    yield "draw_curves"
    toolbox.plot(results, out="figures")
    yield "plot"
    toolbox.gallery(results, out="gallery.pdf")
    yield "gallery"
    toolbox.report(results, out="report.html")
    yield "report"


if __name__ == "__main__":
    # Importing these changes settings, which is their own doing.
    import matplotlib.backends.backend_pdf
    import scipy.io
    import scipy.ndimage
    import scipy.spatial  # noqa: F401
    import skimage.morphology  # noqa: F401

    # As training code has them, and unlike anything that the toolbox would choose.
    cv2.setNumThreads(3)
    threadpool_limits(2, "blas")
    ImageFile.LOAD_TRUNCATED_IMAGES = True
    before = settings()
    for name in calls():
        changed = {key: (before[key], now) for key, now in settings().items() if now != before[key]}
        assert not changed, f"{name} changed {changed}"
