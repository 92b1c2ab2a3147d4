"""The floor: a process that only decodes every image under a folder, once, on every CPU."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PIL import Image


def decode(path: Path) -> None:
    np.asarray(Image.open(path))


if __name__ == "__main__":
    root = Path(sys.argv[1])
    paths = [*root.glob("gt/*/*"), *root.glob("pred/*/*/*")]
    if sys.platform == "linux":
        with get_context("fork").Pool(len(os.sched_getaffinity(0))) as processes:
            processes.map(decode, paths, chunksize=8)
    else:
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            list(threads.map(decode, paths))
