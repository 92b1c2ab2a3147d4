"""Semantic segmentation scores, all from one confusion matrix whose rows are the truth.

A class with a zero denominator has no value and is left out of that mean. So is an ignored class.
"""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from toolbox.notes import Notes
from toolbox.pixels.arrays import Integers
from toolbox.results.native import FORMAT, RESULTS_FILE, read_document, reading, results_file
from toolbox.results.writing import Content, PathLike, write_files


@dataclass(frozen=True)
class ClassScores:
    label: int
    name: str
    #: How many pixels truly belong to the class.
    pixels: int
    accuracy: float | None
    precision: float | None
    iou: float | None
    dice: float | None


@dataclass(frozen=True, eq=False)
class SegmentationScores:
    confusion: Integers
    ignore: tuple[int, ...]
    names: tuple[str, ...]
    images: int
    noted: Notes = field(default_factory=Notes)

    @property
    def notes(self) -> dict[str, Any]:
        return self.noted.as_dict()

    @property
    def signature(self) -> str:
        return f"seg|classes={len(self.names)}|ignore={','.join(map(str, self.ignore)) or 'none'}"

    @property
    def per_class(self) -> list[ClassScores]:
        def share(label: int, part: int, whole: int) -> float | None:
            return part / whole if whole and label not in self.ignore else None

        matrix = self.confusion
        counts = zip(
            matrix.diagonal().tolist(), matrix.sum(1).tolist(), matrix.sum(0).tolist(), strict=True
        )
        return [
            ClassScores(
                label,
                self.names[label],
                pixels=true,
                accuracy=share(label, right, true),
                precision=share(label, right, predicted),
                iou=share(label, right, true + predicted - right),
                dice=share(label, 2 * right, true + predicted),
            )
            for label, (right, true, predicted) in enumerate(counts)
        ]

    @property
    def pixel_accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def class_mean_accuracy(self) -> float:
        return statistics.fmean(one.accuracy for one in self.per_class if one.accuracy is not None)

    @property
    def class_miou(self) -> float:
        return statistics.fmean(one.iou for one in self.per_class if one.iou is not None)

    @property
    def frequency_weighted_iou(self) -> float:
        classes = self.per_class
        return statistics.fmean([one.iou or 0 for one in classes], [one.pixels for one in classes])

    def as_dict(self) -> dict[str, float]:
        names = ("pixel_accuracy", "class_mean_accuracy", "class_miou", "frequency_weighted_iou")
        return {name: getattr(self, name) for name in names}

    def save(self, folder: PathLike) -> None:
        """Write `results.json`. `load_segmentation` reads it back."""
        write_files(Path(folder), self.files())

    def files(self) -> dict[str, Content]:
        document = {
            "format": FORMAT,
            "signature": self.signature,
            "ignore": self.ignore,
            "images": self.images,
            "scores": self.as_dict(),
            "per_class": [asdict(one) for one in self.per_class],
            "confusion": self.confusion.tolist(),
            "notes": self.notes,
        }
        return {RESULTS_FILE: json.dumps(document, ensure_ascii=False) + "\n"}


def load_segmentation(path: PathLike) -> SegmentationScores:
    """Read what `seg` wrote, given the folder or its `results.json`."""
    file = results_file(path)
    with reading(file, "segmentation results of sod-toolbox"):
        document = read_document(file)
        names = tuple(one["name"] for one in document["per_class"])
        confusion = np.array(document["confusion"], np.int64).reshape(len(names), len(names))
        return SegmentationScores(
            confusion,
            tuple(document["ignore"]),
            names,
            document["images"],
            Notes.from_dict(document["notes"]),
        )
