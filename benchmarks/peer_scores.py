"""The tools of the further scores, as their users call them. This runs in the peers' environment.

    peer_scores.py GROUP FILE.npz

prints the seconds that one pair takes, and the value of one score of the group on the first pair.
"""

import json
import math
import sys
import time
import warnings

import cv2
import numpy as np
import py_sod_metrics as sod
from medpy.metric import binary

warnings.simplefilter("ignore")


def fixed_map(levels):
    """Two of the tools take a binary map. Making it is not counted in their time."""
    return sod.utils.prepare_data(levels, levels)[0] > 0.5


def counts(levels, mask):
    kinds = {"with_dynamic": True, "with_adaptive": True, "with_binary": True}
    names = ["Precision", "Recall", "Fmeasure", "DICE", "IOU", "Specificity", "OverallAccuracy"]
    handlers = {}
    for name in [*names, "Kappa", "BER", "FPR"]:
        handler = getattr(sod, f"{name}Handler")
        handlers[name] = handler(**kinds)
        handlers[f"pooled {name}"] = handler(False, False, with_binary=True, sample_based=False)
    return stepped(sod.FmeasureV2(handlers), levels, mask)["BER"]["binary"]


def distances(b, mask):
    return [score(b, mask) for score in (binary.hd, binary.hd95, binary.assd)][1]


def size_invariant(levels, mask):
    kinds = {"with_dynamic": True, "with_adaptive": False}
    handlers = {
        name: getattr(sod, f"{name}Handler")(**kinds) for name in ("Fmeasure", "TPR", "FPR")
    }
    stepped(sod.SizeInvarianceMAE(), levels, mask)
    (curves,) = stepped(sod.SizeInvarianceFmeasureV2(handlers), levels, mask)["Fmeasure"]["dynamic"]
    return curves.mean()


def multiscale(levels, mask):
    return stepped(sod.MSIoU(True, True, with_binary=True), levels, mask)["dynamic"].mean()


def context(levels, mask):
    return stepped(sod.ContextMeasure(), levels, mask)["cm"]


def davis(b, mask):
    """This stands in for davis2017-evaluation, which the benchmarks cannot install.

    It does the tool's work: it takes both contours and dilates each, whole, by a disc with OpenCV.
    """
    g = mask > 128
    radius = math.ceil(0.008 * math.hypot(*g.shape))
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    disc = (y * y + x * x <= radius * radius).astype(np.uint8)
    contours = []
    for image in (b, g):
        more = np.pad(image, (0, 1), mode="edge")
        contours.append((image ^ more[:-1, 1:]) | (image ^ more[1:, :-1]) | (image ^ more[1:, 1:]))
    precision, recall = (
        np.sum(own * cv2.dilate(other.astype(np.uint8), disc)) / np.sum(own)
        for own, other in (contours, contours[::-1])
    )
    f = 2 * precision * recall / (precision + recall) if recall else 0
    return (np.sum(b & g) / np.sum(b | g) + f) / 2


def stepped(meter, levels, mask):
    meter.step(pred=levels, gt=mask)
    return meter.get_results()


def main(group: str, file: str) -> None:
    cv2.setNumThreads(1)
    arrays = list(np.load(file).values())
    pairs = list(zip(arrays[::2], arrays[1::2], strict=True))
    score = globals()[group]
    if score in (distances, davis):
        pairs = [(fixed_map(levels), mask) for levels, mask in pairs]
    score(*(image[::10, ::10] for image in pairs[0]))
    start = time.process_time()
    values = [score(*pair) for pair in pairs]
    print(json.dumps([(time.process_time() - start) / len(pairs), float(values[0])]))


if __name__ == "__main__":
    main(*sys.argv[1:])
