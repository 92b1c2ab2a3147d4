"""Semantic segmentation scores of arrays and tensors, batch after batch."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from toolbox.errors import InputError
from toolbox.inputs.tensors import paired_batches
from toolbox.jobs.distributed import Quota, Ranks, spares_are_repeats
from toolbox.pixels.arrays import Array, Integers, is_float, namespace, to_host, zeros
from toolbox.pixels.backends import NUMPY, Backend, backend_for, check_choice
from toolbox.pixels.labels import NO_STRAY, Cells, add_cells, find_cells
from toolbox.results.segmentation import SegmentationScores

if TYPE_CHECKING:
    from typing_extensions import Self

MAX_CLASSES = 4096
DEFAULT_IGNORE = 255
BINARY_HINT = (
    "If the masks are 0/255, divide them by 255 to get the labels 0 and 1, or score them as "
    "saliency maps with `eval`"
)


class StrayLabelError(InputError):
    def __init__(self, faults: dict[str, str]) -> None:
        super().__init__("; ".join(f"in the {side}, {fault}" for side, fault in faults.items()))
        #: By side: "prediction" or "truth".
        self.faults = faults

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.faults,)


@dataclass
class _Total:
    """The counts of `pixels.labels`, and the stray labels so far, on one device."""

    counts: Array
    strays: Array


class SegmentationMeter:
    """One confusion matrix over any number of batches of integer labels.

    >>> meter = SegmentationMeter(num_classes=3)
    >>> meter.update([[0, 1, 2], [2, 1, 1]], [[0, 1, 255], [1, 1, 2]])
    >>> meter.compute().class_miou
    0.5

    Args:
        num_classes: Labels run from 0 to one less than this, which is at most 4096.
        ignore: Pixels with one of these true labels are left out. The default is 255.
        class_names: One name for each label, in their order.
        backend: As for `SaliencyMeter`.
        device: As for `SaliencyMeter`.
        dataset_size: As for `SaliencyMeter`.
    """

    def __init__(
        self,
        num_classes: int,
        *,
        ignore: int | Iterable[int] | None = None,
        class_names: Sequence[str] | None = None,
        backend: str = "auto",
        device: object = "auto",
        dataset_size: int | None = None,
    ) -> None:
        if num_classes not in range(1, MAX_CLASSES + 1):
            raise InputError(f"the number of classes must be 1 to {MAX_CLASSES}, not {num_classes}")
        self._names = tuple(map(str, range(num_classes) if class_names is None else class_names))
        if len(self._names) != num_classes:
            raise InputError(
                f"there are {len(self._names)} class names for {num_classes} classes; "
                "give one name for each, in the order of their labels"
            )
        self._ignore_is_default = ignore is None
        if not isinstance(ignore, Iterable):
            ignore = [DEFAULT_IGNORE if ignore is None else ignore]
        self._ignore = tuple(sorted(set(map(int, ignore))))
        self._backend, self._device, self._dataset_size = backend, str(device), dataset_size
        check_choice(backend, self._device)
        self.reset()

    def reset(self) -> None:
        """Forget every image."""
        #: By backend, and by whether they are those of the quota's spare image.
        self._totals: dict[tuple[Backend, bool], _Total] = {}
        self._quota = Quota(self._dataset_size)

    def update(self, labels: Array, truth: Array) -> None:
        """Add a batch. This does not wait for CUDA, so there `compute` reports a stray label.

        Args:
            labels: Predicted integer labels, shaped (H, W), (B, H, W) or (B, 1, H, W), or a list
                of images of mixed sizes. A palette image is read by its indices.
            truth: The true labels, of the same size.
        """
        batches = self._quota.split(paired_batches(labels, truth))
        # Every batch is checked before any is counted, so a refused update adds nothing.
        found = [self._find_cells(predicted, true) for predicted, true, _ in batches]
        for (backend, cells), (predicted, _, spare) in zip(found, batches, strict=True):
            with backend.in_use():
                total = self._total(backend, spare, cells.strays)
                add_cells(total.counts, cells)
                total.strays = namespace(cells.strays).maximum(total.strays, cells.strays)
            self._quota.count(len(predicted), spare)

    def _find_cells(self, labels: Array, truth: Array) -> tuple[Backend, Cells]:
        if is_float(labels) or is_float(truth):
            raise InputError("labels must be integers; take the argmax over classes, or cast them")
        if labels.shape != truth.shape:
            raise InputError(
                f"the prediction's shape is {tuple(labels.shape[1:])} and the truth's "
                f"{tuple(truth.shape[1:])}; labels are not resized: predict at full size"
            )
        backend = backend_for([labels, truth], self._backend, self._device)
        with backend.in_use():
            labels, truth = backend.take(labels), backend.take(truth)
            cells = find_cells(labels, truth, len(self._names), self._ignore)
            if not backend.runs_ahead:
                self._refuse_strays(cells.strays)
        return backend, cells

    def _total(self, backend: Backend, spare: bool, strays: Array) -> _Total:
        if (backend, spare) not in self._totals:
            self._totals[backend, spare] = _Total(zeros(len(self._names) ** 2 + 1, strays), strays)
        return self._totals[backend, spare]

    def _refuse_strays(self, strays: Array) -> None:
        faults = {}
        for side, label in zip(["prediction", "truth"], strays.tolist(), strict=True):
            if label != NO_STRAY:
                fix = "Raise the number of classes, or ignore that label"
                if label in self._ignore:
                    fix = "Only the truth can mark a pixel as ignored"
                faults[side] = f"label {label} is outside 0 to {len(self._names) - 1}. {fix}" + (
                    f". {BINARY_HINT}" if label == 255 else ""
                )
        if faults:
            raise StrayLabelError(faults)

    def _on_host(self) -> tuple[list[tuple[bool, Integers]], Quota]:
        """Wait for the devices. Each total comes with whether it is the spare image's."""
        totals = []
        for (backend, spare), total in self._totals.items():
            with backend.in_use():
                self._refuse_strays(total.strays)
                totals.append((spare, to_host(total.counts)))
        return totals, self._quota

    def merge(self, other: Self) -> Self:
        """Add the images of `other`, a meter with the same settings. Returns this meter."""
        if (other._names, other._ignore) != (self._names, self._ignore):
            raise InputError("cannot merge meters with different classes or ignored labels")
        totals, quota = other._on_host()
        self._quota.merge(quota)
        for spare, counts in totals:
            self._total(NUMPY, spare, np.full(2, NO_STRAY)).counts += counts
        return self

    def compute(self, *, sync: bool = True) -> SegmentationScores:
        """The scores so far. The meter keeps its images.

        Args:
            sync: As for `SaliencyMeter.compute`.
        """
        parts = (Ranks.current() if sync else Ranks()).gather(self._on_host)
        quotas = [quota for _, quota in parts]
        drop_spares = sync and spares_are_repeats(quotas)
        classes = len(self._names)
        counts = np.zeros(classes**2 + 1, np.int64)
        for spare, total in (one for totals, _ in parts for one in totals):
            if not (spare and drop_spares):
                counts += total
        confusion, left_out = counts[:-1].reshape(classes, classes), counts[-1]
        if not confusion.any():
            raise InputError("no pixel has been counted: there were none, or all were ignored")
        if self._ignore_is_default and left_out and not confusion[1:].any():
            raise InputError(
                f"the truth holds only 0 and 255, and 255 is ignored by default. {BINARY_HINT}. "
                "If 255 does mean unlabelled, name it as the label to ignore"
            )
        images = sum(quota.seen - drop_spares * quota.spares for quota in quotas)
        return SegmentationScores(confusion, self._ignore, self._names, images)
