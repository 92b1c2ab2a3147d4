"""Finding and decoding the files, apart from scoring them."""

import logging
import os
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
from bench import Bench, Rows
from PIL import Image
from timing import call, print_table

from toolbox.inputs import decoding
from toolbox.inputs.layout import Location
from toolbox.inputs.pairing import pair_up
from toolbox.protocols import Protocol

METHODS, DATASETS, MASKS = 30, 4, 20_000


def suite(bench: Bench) -> None:
    print_table(["Decoding, per file", "Ours", "Pillow into NumPy"], decoding_rows(bench))
    header = [f"Pairing {METHODS} methods with {MASKS:,} masks", "Time", "Peak", "Listing alone"]
    print_table(header, pairing_rows(bench))


def decoding_rows(bench: Bench) -> Rows:
    def read_all(read, paths: list[str]) -> None:
        for path in paths:
            read(path)

    trees = {**bench.samples(), "drawn, RGB": bench.tree("500 RGB pairs")}
    for name, root in trees.items():
        for kind, files, read in [
            ("maps", "pred/*/*/*", decoding.decode_map),
            ("masks", "gt/*/*", decoding.decode_mask),
        ]:
            paths = [str(path) for path in sorted(root.glob(files))[:200]]
            readers = read, lambda path: np.asarray(Image.open(path))
            seconds = [call(partial(read_all, reader, paths)) for reader in readers]
            yield [f"{name}, {kind}", *(f"{one / len(paths) * 1e6:,.0f} µs" for one in seconds)]


def empty_tree(root: Path) -> Path:
    """Pairing opens no file, so all are empty, and the methods are links to one folder."""
    for dataset in range(DATASETS):
        for side in ("gt", "maps"):
            (folder := root / side / f"set{dataset}").mkdir(parents=True)
            for image in range(MASKS // DATASETS):
                (folder / f"COD10K-CAM-1-Aquatic-{image}.png").touch()
    (root / "pred").mkdir()
    for method in range(METHODS):
        (root / "pred" / f"epoch_{method}").symlink_to(root / "maps")
    return root


def pairing_rows(bench: Bench) -> Rows:
    root = empty_tree(bench.work / "names only")
    logging.getLogger("toolbox").setLevel(logging.WARNING)
    listing = call(lambda: [len(os.listdir(folder)) for folder in root.glob("pred/*/*")])
    for pred in ("pred", "pred/{method}/{dataset}", "pred/{method}/{dataset}/{name}.png"):
        pair = partial(pair_up, Location(root / "gt", root / pred), Protocol())
        seconds = call(pair)
        tracemalloc.start()
        assert len(pair().runs) == METHODS * DATASETS
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield [f"`--pred {pred}`", f"{seconds:.2f} s", f"{peak / 1e6:.0f} MB", f"{listing:.2f} s"]
