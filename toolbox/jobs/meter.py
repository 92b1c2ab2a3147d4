"""Scores of arrays and tensors, batch after batch, inside a training loop."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

from toolbox.errors import InputError
from toolbox.inputs import decoding
from toolbox.inputs.batches import Facts, Options, Prepared, Scale, prepare
from toolbox.inputs.tensors import paired_batches, without_pictures
from toolbox.jobs.distributed import Quota, Ranks, spares_are_repeats
from toolbox.jobs.in_memory import check_masks, recipe_for_arrays, with_notes
from toolbox.jobs.queued_tally import QueuedTally, Started
from toolbox.pixels.arrays import Array
from toolbox.pixels.backends import Backend
from toolbox.pixels.levels import Quantize
from toolbox.pixels.statistics import Pending, Stack
from toolbox.protocols import Protocol, Settings
from toolbox.results.on_pixels import on_pixels
from toolbox.results.scores import Scores
from toolbox.results.tally import Tally

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class _Condition(NamedTuple):
    """What must hold in the end for a tally to count."""

    #: The facts of all images confirm this scale.
    scale: Scale
    #: If true, the tally holds the quota's spare image, which must turn out to be a real one.
    spare: bool


@dataclass(frozen=True)
class _Counted:
    """All that one meter has seen, on the host."""

    tallies: dict[_Condition, Tally]
    facts: Facts
    quota: Quota


class SaliencyMeter:
    """Exact scores over any number of batches, equal to `eval` on the same maps saved as PNG.

    >>> import numpy as np
    >>> masks = np.zeros((2, 32, 32), bool)
    >>> masks[:, 8:24, 8:24] = True
    >>> meter = SaliencyMeter()
    >>> meter.update(np.where(masks, 0.9, 0.2), masks)
    >>> meter.compute().max_f
    1.0

    Args:
        protocol: The name of the legacy tool whose numbers are wanted, or a `Protocol`.
        metrics: The scores, as a list or a comma-separated text. The word `all` stands for every
            score that needs neither sequences nor photographs.
        logits: The maps are logits. As in the field's usual test script, they are upsampled
            bilinearly to the mask, put through a sigmoid, and stretched to [0, 1].
        quantize: How `255 * p` becomes a level: "round", as `cv2.imwrite` does it, or
            "truncate", as `astype(np.uint8)` does in the usual test script.
        backend: "numpy", "torch" or "auto", which is torch for CUDA tensors and NumPy for all else.
        device: Where torch runs. By default that is where the tensors are.
        dataset_size: `len(dataset)`. Then the images that a `DistributedSampler` repeats count
            once, and `compute` checks that no image is missing.
        settings: Changes to the protocol, such as `threshold=0.4` or `normalize=False`.
    """

    def __init__(
        self,
        protocol: str | Protocol = "codtoolbox",
        *,
        metrics: str | Iterable[str] | None = None,
        logits: bool = False,
        quantize: Quantize = "round",
        backend: str = "auto",
        device: object = "auto",
        dataset_size: int | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        self._recipe = recipe_for_arrays(protocol, metrics, settings)
        self._options = Options(logits, quantize, backend, str(device))
        self._dataset_size = dataset_size
        self.reset()

    def reset(self) -> None:
        """Forget every image."""
        self._quota = Quota(self._dataset_size)
        self._tallies: dict[_Condition, QueuedTally] = {}
        self._facts = Facts()
        #: Facts that are still on a GPU, each with the number of its first image.
        self._late_facts: deque[tuple[Pending[Facts], int]] = deque()
        #: What was wrong with the first bad batch on a GPU.
        self._fault: str | None = None

    def update(self, preds: Array, masks: Array) -> None:
        """Add a batch. This does not wait for CUDA, so there `compute` reports a bad value.

        Args:
            preds: Maps shaped (H, W), (B, H, W) or (B, 1, H, W), or a list of images of mixed
                sizes. Floats are probabilities, or logits if the meter was told so. Integers are
                levels.
            masks: Their masks, in any of those shapes: booleans, 0/1 or 0/255.
        """
        preds, _ = without_pictures(preds, decoding.map_of)
        masks, decoded = without_pictures(masks, decoding.mask_of)
        parts = self._quota.split(paired_batches(preds, masks))
        positions = accumulate((len(maps) for maps, _, _ in parts), initial=0)
        batches = [
            prepare(maps, truth, self._options, decoded.get(position))
            for (maps, truth, _), position in zip(parts, positions, strict=False)
        ]
        # Every batch is checked before any is counted, so a refused update adds nothing.
        facts = [None if one.backend.runs_ahead else one.facts.result() for one in batches]

        numbered = []
        for batch, known, (_, _, spare) in zip(batches, facts, parts, strict=True):
            first = self._quota.seen
            self._quota.count(len(batch.maps), spare)
            numbered.append((batch, range(first, self._quota.seen), spare))
            if known:
                self._facts.add(known, first)
            else:
                self._late_facts.append((batch.facts, first))
        self._receive_facts(wait=False)
        self._start(numbered)

    def _start(self, batches: list[tuple[Prepared, range, bool]]) -> None:
        """Start the kernels, on as many pairs at once as can share a call."""
        recipe = self._recipe
        calls: dict[tuple[_Condition, Backend, bool], tuple[list[Stack], list[int]]] = {}
        for batch, numbers, spare in batches:
            for scale in batch.possible_scales(self._facts, recipe.mask_threshold_given):
                condition = _Condition(scale, spare)
                with batch.backend.in_use():
                    stack = batch.stack(scale, recipe.protocol)
                key = condition, batch.backend, stack.maps.itemsize > 1
                stacks, all_numbers = calls.setdefault(key, ([], []))
                stacks.append(stack)
                all_numbers += numbers
                for kind in batch.notes:
                    self._queue(condition).tally.note(kind, list(numbers))
        for (condition, backend, sixteen_bit), (stacks, all_numbers) in calls.items():
            with backend.in_use():
                statistics = backend.statistics(stacks, recipe.protocol, recipe.weighted)
                from_pixels = on_pixels(stacks, recipe)
            self._queue(condition).add(Started(all_numbers, sixteen_bit, statistics, from_pixels))

    def _queue(self, condition: _Condition) -> QueuedTally:
        if condition not in self._tallies:
            self._tallies[condition] = QueuedTally(self._recipe)
        return self._tallies[condition]

    def _receive_facts(self, wait: bool) -> None:
        while self._late_facts and (wait or self._late_facts[0][0].ready()):
            facts, first = self._late_facts.popleft()
            try:
                self._facts.add(facts.result(), first)
            except InputError as fault:
                self._fault = self._fault or str(fault)

    def _on_host(self) -> _Counted:
        self._receive_facts(wait=True)
        if self._fault:
            raise InputError(f"in an earlier update, {self._fault}. Then call reset()")
        tallies = {condition: queue.finish() for condition, queue in self._tallies.items()}
        return _Counted(tallies, self._facts, self._quota)

    def merge(self, other: Self) -> Self:
        """Add the images of `other`, a meter with the same settings. Returns this meter."""
        Tally(self._recipe).merge(Tally(other._recipe))  # This refuses other settings.
        theirs, offset = other._on_host(), self._quota.seen
        self._quota.merge(theirs.quota)
        self._facts.add(theirs.facts, offset)
        for condition, tally in theirs.tallies.items():
            self._queue(condition).tally.merge(tally, offset)
        return self

    def compute(self, *, sync: bool = True) -> Scores:
        """The scores so far. The meter keeps its images.

        Args:
            sync: Cover all ranks of the process group, if there is one, and check the count
                against `dataset_size`. Then every rank must call this. If false, cover every image
                that this process has seen, repeats included.
        """
        ranks = (Ranks.current() if sync else Ranks()).gather(self._on_host)
        drop_spares = sync and spares_are_repeats([rank.quota for rank in ranks])
        counts = [rank.quota.seen - drop_spares * rank.quota.spares for rank in ranks]
        if not any(counts):
            raise InputError("the meter has counted no image; call update first")
        offsets = list(accumulate(counts[:-1], initial=0))

        facts, total = Facts(), Tally(self._recipe)
        for rank, offset, count in zip(ranks, offsets, counts, strict=True):
            facts.add(rank.facts, offset, count)
        check_masks(facts, self._recipe)
        for rank, offset in zip(ranks, offsets, strict=True):
            for (scale, spare), tally in rank.tallies.items():
                if facts.confirm(scale) and not (spare and drop_spares):
                    total.merge(tally, offset)
        if not len(total):
            raise InputError("every mask is empty, so skip_empty leaves nothing to score")
        return with_notes(total.scores(), facts, {})

    def __getstate__(self) -> dict[str, Any]:
        self._receive_facts(wait=True)
        return self.__dict__
