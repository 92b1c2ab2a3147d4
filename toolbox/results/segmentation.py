"""Semantic segmentation scores, all from one confusion matrix whose rows are the truth.

A class with a zero denominator has no value and is left out of that mean. So is an ignored class.
"""

import math
import os
import statistics
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from toolbox.errors import InputError
from toolbox.notes import Notes
from toolbox.pixels.arrays import Integers
from toolbox.results import adding, places, staging
from toolbox.results.native import (
    FORMAT,
    RESULTS_FILE,
    as_json,
    moved,
    read_document,
    reading,
    results_file,
)
from toolbox.results.writing import Content, PathLike, locked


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
    #: The folders `gt` and `pred` that held the labels. None for a meter's scores.
    source: dict[str, str] | None = None

    @property
    def notes(self) -> dict[str, Any]:
        return self.noted.as_dict()

    @property
    def signature(self) -> str:
        return signature_of(len(self.names), self.ignore)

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
        weighted = math.fsum((one.iou or 0) * one.pixels for one in classes)
        return weighted / sum(one.pixels for one in classes)

    def as_dict(self) -> dict[str, float]:
        names = ("pixel_accuracy", "class_mean_accuracy", "class_miou", "frequency_weighted_iou")
        return {name: getattr(self, name) for name in names}

    def save(self, folder: PathLike, *, overwrite: bool = False) -> None:
        """Write `results.json`. `load_segmentation` reads it back.

        Args:
            folder: It is made if need be. It holds the scores of one method.
            overwrite: Replace other results that the folder holds, instead of refusing.
        """
        self.save_with(Path(folder), {}, overwrite, lambda files: None)

    def save_with(
        self, folder: Path, views: Mapping[str, Content], overwrite: bool, guard: adding.Guard
    ) -> None:
        """`save`, together with a table and figures."""
        with locked(folder):
            staging.settle(folder, RESULTS_FILE)
            if not overwrite:
                check_replaceable(folder, self.signature, self.source, self.confusion)
            files = {RESULTS_FILE: self._document(folder), **views}
            adding.replace_results(folder, files, guard)

    def _document(self, folder: Path) -> bytes:
        document = {
            "format": FORMAT,
            "signature": self.signature,
            "ignore": self.ignore,
            "images": self.images,
            "scores": self.as_dict(),
            "per_class": [asdict(one) for one in self.per_class],
            "confusion": self.confusion.tolist(),
            "notes": self.notes,
            "source": moved(self.source, partial(places.to_saved, results_folder=folder)),
        }
        return as_json(document)


def signature_of(classes: int, ignore: Iterable[int]) -> str:
    return f"seg|classes={classes}|ignore={','.join(map(str, sorted(set(ignore)))) or 'none'}"


def check_replaceable(
    folder: Path,
    signature: str,
    source: Mapping[str, str] | None,
    confusion: Integers | None = None,
) -> None:
    """Results may replace only their own earlier selves: those of the same folders and settings."""
    if not os.path.lexists(folder / RESULTS_FILE):
        return
    try:
        old = load_segmentation(folder)
    except InputError as fault:
        reason = str(fault)
    else:
        same_folders = (
            source
            and old.source
            and all(places.same_place(source[k], old.source[k]) for k in source)
        )
        same_matrix = confusion is not None and np.array_equal(confusion, old.confusion)
        if old.signature == signature and (same_folders or same_matrix):
            return
        what = "of other labels" if old.signature == signature else f"under {old.signature}"
        reason = f"{folder} holds results {what}"
    raise InputError(f"{reason}\nChoose another --out, or pass --overwrite to replace them")


def load_segmentation(path: PathLike) -> SegmentationScores:
    """Read what `seg` wrote.

    Args:
        path: The folder, or its `results.json`.
    """
    file = results_file(path)
    with reading(file, "segmentation results of sod-toolbox"):
        document = read_document(file)
        if "runs" in document:
            raise InputError("it holds the scores of `eval`; toolbox.load_results reads those")
        names = tuple(one["name"] for one in document["per_class"])
        return SegmentationScores(
            np.array(document["confusion"], np.int64).reshape(len(names), len(names)),
            tuple(document["ignore"]),
            names,
            document["images"],
            Notes.from_dict(document["notes"]),
            moved(document.get("source"), partial(places.from_saved, results_folder=file.parent)),
        )
