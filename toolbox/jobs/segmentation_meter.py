"""Semantic segmentation scores of arrays and tensors, batch after batch."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from toolbox.errors import InputError
from toolbox.inputs.tensors import paired_batches, placed
from toolbox.jobs.distributed import Quota, Ranks
from toolbox.pixels.arrays import Array, Integers, is_float, is_tensor, namespace, to_host
from toolbox.pixels.labels import NO_STRAY, count_labels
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


class SegmentationMeter:
    """One confusion matrix over any number of batches of integer labels.

    >>> meter = SegmentationMeter(num_classes=3)
    >>> meter.update([[0, 1, 2], [2, 1, 1]], [[0, 1, 255], [1, 1, 2]])
    >>> meter.compute().class_miou
    0.5

    Pixels whose true label is in `ignore` (255 by default) are left out. `backend`, `device` and
    `dataset_size` are as for `SaliencyMeter`.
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
        self.reset()

    def reset(self) -> None:
        """Forget every image."""
        #: What `count_labels` returns, summed, per device.
        self._totals: dict[str, Array] = {}
        self._quota = Quota(self._dataset_size)
        self._images = 0

    def update(self, labels: Array, truth: Array) -> None:
        """Add predicted and true labels: (H, W), (B, H, W), (B, 1, H, W), or lists of mixed sizes.

        This does not wait for a GPU, so there a label out of range is reported by `compute`.
        """
        with self._quota.unpadded(paired_batches(labels, truth)) as batches:
            counts = [self._count(*batch) for batch in batches]
        for one in counts:
            self._add(one)
        self._images += sum(len(predicted) for predicted, _ in batches)

    def _count(self, labels: Array, truth: Array) -> Array:
        if is_float(labels) or is_float(truth):
            raise InputError("labels must be integers; take the argmax over classes, or cast them")
        if labels.shape != truth.shape:
            raise InputError(
                f"the prediction's shape is {tuple(labels.shape[1:])} and the truth's "
                f"{tuple(truth.shape[1:])}; labels are not resized: predict at full size"
            )
        labels, truth, _ = placed(labels, truth, self._backend, self._device)
        counts = count_labels(labels, truth, len(self._names), self._ignore)
        if not is_tensor(counts) or counts.is_cpu:
            counts = self._checked(to_host(counts))
        return counts

    def _checked(self, counts: Integers) -> Integers:
        faults = {}
        for side, label in zip(["prediction", "truth"], counts[-2:].tolist(), strict=True):
            if label != NO_STRAY:
                fix = "Raise the number of classes, or ignore that label"
                if label in self._ignore:
                    fix = "Only the truth can mark a pixel as ignored"
                faults[side] = f"label {label} is outside 0 to {len(self._names) - 1}. {fix}" + (
                    f". {BINARY_HINT}" if label == 255 else ""
                )
        if faults:
            raise StrayLabelError(faults)
        return counts

    def _add(self, counts: Array) -> None:
        xp, place = namespace(counts), str(counts.device) if is_tensor(counts) else "cpu"
        if (total := self._totals.get(place)) is not None:
            strays = xp.maximum(total[-2:], counts[-2:])
            counts = xp.concatenate([total[:-2] + counts[:-2], strays])
        self._totals[place] = counts

    def _settled(self) -> tuple[list[Integers], int]:
        return [self._checked(to_host(total)) for total in self._totals.values()], self._images

    def merge(self, other: Self) -> Self:
        """Add the images that another meter with the same settings has seen."""
        if (other._names, other._ignore) != (self._names, self._ignore):
            raise InputError("cannot merge meters with different classes or ignored labels")
        totals, images = other._settled()
        for total in totals:
            self._add(total)
        self._images += images
        return self

    def compute(self, *, sync: bool = True) -> SegmentationScores:
        """The scores so far. The meter keeps its images.

        In a process group this covers all ranks, and all must call it, unless `sync` is false.
        """
        parts = (Ranks.current() if sync else Ranks()).gather(self._settled)
        classes = len(self._names)
        counts = np.zeros(classes**2 + 1, np.int64)
        for totals, _ in parts:
            counts += sum(total[:-2] for total in totals)
        confusion, left_out = counts[:-1].reshape(classes, classes), counts[-1]
        if not confusion.any():
            raise InputError("no pixel has been counted: there were none, or all were ignored")
        if self._ignore_is_default and left_out and not confusion[1:].any():
            raise InputError(
                f"the truth holds only 0 and 255, and 255 is ignored by default. {BINARY_HINT}. "
                "If 255 does mean unlabelled, name it as the label to ignore"
            )
        images = sum(images for _, images in parts)
        return SegmentationScores(confusion, self._ignore, self._names, images)
