"""The kernel of semantic segmentation: count pixels by true and predicted label.

The counts are one int64 vector: the confusion matrix row by row, then the number of pixels that
were left out. Nothing here waits for a GPU.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from toolbox.pixels.arrays import Array, Integers, beside, cast, is_tensor, namespace

#: Stands for "no label was out of range".
NO_STRAY = -(2**62)
#: Neighbouring pixels mostly share a cell. On a GPU they add to different copies of the matrix,
#: which together have about this many cells.
GPU_CELLS = 2**16
#: Label maps with runs shorter than this on average are counted pixel by pixel.
SHORTEST_RUNS = 12


@dataclass(frozen=True)
class Cells:
    """Where in the counts the pixels of a batch belong. All is on the labels' device."""

    indices: Array
    #: How many pixels each index stands for. None if each stands for one.
    repeats: Integers | None
    #: A predicted and a true label that are out of range, or `NO_STRAY`.
    strays: Array


def find_cells(labels: Array, truth: Array, classes: int, ignore: tuple[int, ...]) -> Cells:
    """The cells of predicted and true labels. `ignore` is in ascending order."""
    xp = namespace(labels)
    labels, truth, repeats = labels.ravel(), truth.ravel(), None
    if not is_tensor(labels):
        labels, truth, repeats = _condensed(labels, truth)
    labels, truth = cast(labels, "int64"), cast(truth, "int64")
    # torch.isin waits for the GPU when there are many labels, and a search does not. The last
    # entry keeps the search inside the list.
    ignored = beside(np.array([*ignore, np.iinfo(np.int64).max], np.int64), labels)
    skipped, unlabelled = (ignored[xp.searchsorted(ignored, one)] == one for one in (truth, labels))
    stray_truth = ((truth < 0) | (truth >= classes)) & ~skipped
    stray_label = ((labels < 0) | (labels >= classes)) & ~(skipped & unlabelled)
    indices = xp.where(skipped | stray_truth | stray_label, classes**2, truth * classes + labels)
    strays = [
        xp.where(stray, values, NO_STRAY).max()
        for stray, values in [(stray_label, labels), (stray_truth, truth)]
    ]
    return Cells(indices, repeats, xp.stack(strays))


def add_cells(counts: Array, cells: Cells) -> None:
    """Add to the counts in place: with many classes, a copy of them outweighs the images."""
    if cells.repeats is None:
        _add_on_device(counts, cells.indices)
    elif len(cells.indices) < len(counts):
        np.add.at(counts, cells.indices, cells.repeats)
    else:
        counts += np.bincount(cells.indices, cells.repeats, len(counts)).astype(np.int64)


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


def _add_on_device(counts: Array, indices: Array) -> None:
    """By `scatter_add_`, because torch.bincount would wait for the GPU."""
    torch, size = namespace(counts), len(counts)
    copies = 1 if counts.is_cpu else max(1, GPU_CELLS // size)
    if copies == 1 and not counts.is_mps:  # MPS adds atomically only in 32 bits.
        counts.scatter_add_(0, indices, counts.new_ones(1).expand(len(indices)))
        return
    indices = indices + torch.arange(len(indices), device=counts.device) % copies * size
    spread = counts.new_zeros(copies * size, dtype=torch.int32)
    spread.scatter_add_(0, indices, spread.new_ones(1).expand(len(indices)))
    counts += spread.view(copies, size).sum(0)
