"""Seeded masks and maps that resemble real ones: ragged objects, soft edges and stray blobs."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

Shape = tuple[int, int]


def _field(random: np.random.Generator, shape: Shape, cells: int) -> np.ndarray:
    """Smooth noise with about `cells` bumps a side."""
    coarse = random.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def draw_mask(seed: int, shape: Shape, kind: str = "blob") -> np.ndarray:
    """`blob`, `thin`, `scattered` or `noisy`."""
    random = np.random.default_rng(seed)
    if kind == "thin":
        return np.abs(_field(random, shape, 6)) < 0.03
    if kind == "scattered":
        return _field(random, shape, 40) > 1.7
    if kind == "noisy":
        return random.random(shape, np.float32) < 0.3
    y, x = (
        (np.linspace(0, 1, side, dtype=np.float32) - random.uniform(0.3, 0.7))
        / random.uniform(0.15, 0.4)
        for side in shape
    )
    ragged = 0.3 * _field(random, shape, 8) + 0.08 * _field(random, shape, 40)
    return y[:, None] ** 2 + x**2 + ragged < 1


def draw_map(seed: int, mask: np.ndarray, kind: str = "sharp") -> np.ndarray:
    """`sharp`, like a recent network's, or `soft`, with a haze over the whole background."""
    random = np.random.default_rng([seed, 1])
    small = cv2.resize(mask.astype(np.float32), (96, 96), interpolation=cv2.INTER_AREA)
    evidence = cv2.GaussianBlur(small, (0, 0), 1.2) - 0.5
    evidence += random.uniform(0.08, 0.2) * _field(random, (96, 96), 9)
    logits = cv2.resize(evidence * (22 if kind == "sharp" else 7), mask.shape[::-1])
    return np.rint(255 / (1 + np.exp(-logits))).astype(np.uint8)


def write_tree(
    root: Path,
    shapes: Sequence[Shape],
    *,
    methods: int = 1,
    dataset: str = "set",
    masks: str = "blob",
    maps: str = "sharp",
    map_shape: Shape | None = None,
    mode: str = "L",
    extension: str = "png",
    distinct: int = 1000,
) -> Path:
    """`root/gt` and `root/pred`. Past `distinct` images, the files are links to earlier ones."""
    folders = [root / "gt" / dataset]
    folders += [root / "pred" / f"method{number:02}" / dataset for number in range(methods)]
    for folder in folders:
        folder.mkdir(parents=True)
    endings = ["png"] + [extension] * methods
    for index, shape in enumerate(shapes):
        seed = index + 1000 * sum(dataset.encode())
        mask = draw_mask(seed, shape, masks) if index < distinct else None
        for number, (folder, ending) in enumerate(zip(folders, endings, strict=True)):
            path = folder / f"{index:05}.{ending}"
            if mask is None:
                path.symlink_to(f"{index % distinct:05}.{ending}")
                continue
            levels = draw_map(seed * 100 + number, mask, maps) if number else mask * np.uint8(255)
            if number and map_shape:
                levels = cv2.resize(levels, map_shape[::-1], interpolation=cv2.INTER_AREA)
            Image.fromarray(levels).convert(mode).save(path)
    return root
