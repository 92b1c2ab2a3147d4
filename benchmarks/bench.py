"""The images that the benchmarks run on, and the commands that score them."""

import argparse
import shutil
from collections.abc import Iterator
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
from scenes import write_tree
from timing import MAIN, Timing, peer, process

USUAL = [(300, 400), (400, 300), (267, 400), (400, 400)]
#: Mostly a few megapixels, as in high-resolution sets, and two of 18.
MIXED = ([(768, 1024)] * 10 + [(1200, 1600)] * 8 + [(1500, 2000)] * 5 + [(2448, 3264)] * 2) * 10
MIXED[0] = MIXED[125] = (3456, 5184)
#: The arguments of `write_tree`.
TREES = {
    "1,000 pairs of about 400×300": {"shapes": USUAL * 250},
    "the same, hazy maps": {"shapes": USUAL * 250, "maps": "soft"},
    "250 pairs of up to 18 megapixels": {"shapes": MIXED},
    "1 pair": {"shapes": USUAL[:1]},
    "10 pairs": {"shapes": USUAL[:1] * 10},
    "5,000 pairs": {"shapes": USUAL * 1250},
    "2,000 pairs of 64×64": {"shapes": [(64, 64)] * 2000},
    "20 methods, 60 masks": {"shapes": USUAL * 15, "methods": 20},
    "500 thin masks": {"shapes": USUAL * 125, "masks": "thin"},
    "500 scattered masks": {"shapes": USUAL * 125, "masks": "scattered"},
    "500 noisy masks": {"shapes": USUAL * 125, "masks": "noisy"},
    "500 maps to resize": {"shapes": USUAL * 125, "map_shape": (352, 352)},
    "500 RGB pairs": {"shapes": USUAL * 125, "mode": "RGB"},
    "500 JPEG maps": {"shapes": USUAL * 125, "extension": "jpg"},
}
HEADLINE = list(TREES)[:3]
Rows = Iterator[list[str]]


class Bench:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.work, self.real, self.out = work, options.real, work / "out"
        self.peer = cache(partial(peer, options.peer))

    def tree(self, name: str, **arguments) -> Path:
        root = self.work / "".join(filter(str.isalnum, name))
        return root if root.exists() else write_tree(root, **(arguments or TREES[name]))

    def as_one_method(self, tree: Path) -> Path:
        """1,000 maps, each with a mask file of its own, so that no preparation is shared."""
        root = self.work / "one method"
        if root.exists():
            return root
        for number, path in enumerate(
            islice(cycle(sorted(tree.resolve().glob("pred/*/*/*"))), 1000)
        ):
            mask = tree.resolve() / "gt" / path.parent.name / path.name
            for folder, target in [("gt/set", mask), ("pred/all/set", path)]:
                (root / folder).mkdir(parents=True, exist_ok=True)
                (root / folder / f"{number:04}{target.suffix}").symlink_to(target)
        return root

    def command(self, name: str, root: Path, *options: object, pred: str = "pred") -> list[object]:
        folders = ["--gt", root / "gt", "--pred", root / pred]
        out = [] if name == "crosscheck" else ["--out", self.out]
        return [*MAIN, name, *folders, *out, *options]

    def empty_out(self) -> None:
        shutil.rmtree(self.out, ignore_errors=True)

    def timed(self, name: str, root: Path, *options: object, repeats: int = 3) -> Timing:
        """Into an empty folder each time, since `eval` would not score an unchanged run again."""
        return process(self.command(name, root, *options), repeats, self.empty_out)

    def samples(self) -> dict[str, Path]:
        """Trees small enough to hold in memory."""
        drawn = {
            "drawn, about 400×300": self.tree("sample", shapes=USUAL * 25),
            "drawn, 64×64": self.tree("tiny sample", shapes=[(64, 64)] * 200),
            "drawn, 3 megapixels": self.tree("large sample", shapes=[(1500, 2000)] * 5),
        }
        return ({"SOD": self.real / "sod"} if self.real else {}) | drawn


def load(root: Path) -> list[tuple[np.ndarray, np.ndarray]]:
    return [
        tuple(
            cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)
            for file in (path, root / "gt" / path.parent.name / path.name)
        )
        for path in sorted(root.glob("pred/*/*/*"))
    ]
