"""The kernel of semantic segmentation: count pixels by true and predicted label."""

import cv2
import numpy as np

from toolbox.pixels.arrays import Array, Integers, beside, cast, is_tensor, namespace

#: Stands for "no label was out of range".
NO_STRAY = -(2**62)
#: Neighbouring pixels mostly share a cell. On a GPU they add to different copies of the matrix.
GPU_CELLS = 2**16
#: Label maps with runs shorter than this on average are counted pixel by pixel.
SHORTEST_RUNS = 12


def count_labels(labels: Array, truth: Array, classes: int, ignore: tuple[int, ...]) -> Array:
    """An int64 vector on the labels' device. Nothing here waits for a GPU.

    It holds the matrix row by row, the number of pixels left out, and then a predicted and a true
    label that are out of range, or `NO_STRAY`.
    """
    xp = namespace(labels)
    labels, truth, repeats = labels.reshape(-1), truth.reshape(-1), None
    if not is_tensor(labels):
        labels, truth, repeats = _condensed(labels, truth)
    labels, truth = cast(labels, "int64"), cast(truth, "int64")
    ignored = beside(np.array(ignore, np.int64), labels)
    skipped = xp.isin(truth, ignored)
    stray_truth = ((truth < 0) | (truth >= classes)) & ~skipped
    stray_label = ((labels < 0) | (labels >= classes)) & ~(skipped & xp.isin(labels, ignored))
    cells = xp.where(skipped | stray_truth | stray_label, classes**2, truth * classes + labels)
    strays = [
        xp.where(stray, values, NO_STRAY).max()[None]
        for stray, values in [(stray_label, labels), (stray_truth, truth)]
    ]
    size = classes**2 + 1
    if repeats is None:
        return xp.concatenate([_count_on_device(cells, size), *strays])
    return np.concatenate([np.bincount(cells, repeats, size).astype(np.int64), *strays])


def _condensed(labels: Array, truth: Array) -> tuple[Array, Array, Integers]:
    """Far fewer pairs of labels, each with the number of pixels that it stands for."""
    ends = np.ones(labels.size, bool)
    np.not_equal(labels[1:], labels[:-1], out=ends[:-1])
    ends[:-1] |= truth[1:] != truth[:-1]
    noisy = np.count_nonzero(ends) * SHORTEST_RUNS > labels.size
    if noisy and all(side.min() >= 0 and side.max() <= 255 for side in (labels, truth)):
        counts = np.zeros((256, 256), np.int64)
        for start in range(0, labels.size, 2**24):  # float32 counts are exact up to here.
            sides = [cast(side[None, start : start + 2**24], "uint8") for side in (labels, truth)]
            counts += cv2.calcHist(sides, [0, 1], None, [256] * 2, [0, 256] * 2).astype(np.int64)
        found = np.flatnonzero(counts > 0)
        return found // 256, found % 256, counts.ravel()[found]
    last = np.flatnonzero(ends)
    return labels[last], truth[last], np.diff(last, prepend=-1)


def _count_on_device(cells: Array, size: int) -> Array:
    torch = namespace(cells)
    copies = 1 if cells.is_cpu else max(1, GPU_CELLS // size)
    if copies > 1:
        cells += torch.arange(len(cells), device=cells.device) % copies * size
    # torch.bincount would wait for the GPU. MPS adds atomically only in 32 bits.
    counts = torch.zeros(copies * size, dtype=torch.int32, device=cells.device)
    counts.scatter_add_(0, cells, counts.new_ones(1).expand(len(cells)))
    return counts.view(copies, size).sum(0)
