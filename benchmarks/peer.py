"""PySODMetrics, as its users call it. This runs in an environment of its own.

peer.py eval ROOT          score the tree under ROOT, and print each run's S-measure
peer.py NAME ROOT          print the seconds a pair that one score takes, without decoding
"""

import json
import sys
import time
import warnings
from pathlib import Path

import cv2
import py_sod_metrics as metrics

warnings.simplefilter("ignore")


def pairs(root: Path, folder: Path):
    maps = {path.stem: path for path in folder.iterdir()}
    for path in sorted((root / "gt" / folder.name).iterdir()):
        mask = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        levels = cv2.imread(str(maps[path.stem]), cv2.IMREAD_GRAYSCALE)
        yield (levels if levels.shape == mask.shape else cv2.resize(levels, mask.shape[::-1])), mask


def meters(name: str) -> list:
    if name == "hce":
        return [metrics.HumanCorrectionEffortMeasure()]
    usual = ["Smeasure", "MAE", "Emeasure", "Fmeasure", "WeightedFmeasure"]
    return [getattr(metrics, one)() for one in usual]


def score(name: str, images) -> list[dict]:
    chosen = meters(name)
    for levels, mask in images:
        for meter in chosen:
            meter.step(pred=levels, gt=mask)
    return [meter.get_results() for meter in chosen]


def main(name: str, root: Path) -> None:
    folders = sorted(root.glob("pred/*/*"))
    if name == "eval":
        print(json.dumps([score(name, pairs(root, folder))[0]["sm"] for folder in folders]))
        return
    cv2.setNumThreads(1)
    images = [pair for folder in folders for pair in pairs(root, folder)]
    score(name, images[:1])
    start = time.perf_counter()
    score(name, images)
    print((time.perf_counter() - start) / len(images))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
