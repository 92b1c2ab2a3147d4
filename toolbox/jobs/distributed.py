"""Several processes as one, on `torch.distributed`. Without a process group there is one rank."""

import math
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise
from numbers import Integral
from typing import Any, TypeVar

from toolbox.errors import InputError
from toolbox.pixels.arrays import Array

T = TypeVar("T")


@dataclass(frozen=True)
class Ranks:
    own: int = 0
    count: int = 1

    @classmethod
    def current(cls) -> "Ranks":
        torch = sys.modules.get("torch")
        if torch and torch.distributed.is_available() and torch.distributed.is_initialized():
            return cls(torch.distributed.get_rank(), torch.distributed.get_world_size())
        return cls()

    @property
    def local(self) -> int:
        return int(os.environ.get("LOCAL_RANK", 0)) if self.count > 1 else 0

    def gather(self, work: Callable[[], T]) -> list[T]:
        """Every rank's result, on every rank. Bad input on one is raised on all, so none hangs."""
        if self.count == 1:
            return [work()]
        import torch.distributed

        try:
            reply: tuple[Any, str | None] = work(), None
        except InputError as error:
            reply = None, str(error)
        replies: list[Any] = [None] * self.count
        # gloo's own thread writes the result, and torch 2.4 forbids that for inference tensors.
        with torch.inference_mode(False):
            torch.distributed.all_gather_object(replies, reply)
        if faults := dict.fromkeys(fault for _, fault in replies if fault):
            raise InputError("\n".join(faults))
        return [result for result, _ in replies]


@contextmanager
def launched() -> Iterator[Ranks]:
    """Join the other processes that `torchrun` started, if it did."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1 or "LOCAL_RANK" not in os.environ:
        yield Ranks()
        return
    import torch.distributed

    # Only small host objects travel, so gloo serves GPUs too. A fast rank may wait for long.
    torch.distributed.init_process_group("gloo", timeout=timedelta(days=1))
    yield Ranks.current()
    end_process_group()


def end_process_group() -> None:
    import torch.distributed

    torch.distributed.barrier()
    # On torch 2.1, ending the group waits for gloo's threads while it holds the interpreter lock.
    # They need that lock to free the last gather's tensors, so they get time to do that first.
    time.sleep(0.25)
    torch.distributed.destroy_process_group()


@dataclass
class Quota:
    """Tells the images that `DistributedSampler` repeats from real ones.

    The sampler deals one list out in turn, and repeats its start until every rank has as many
    images. So only a rank's last image can be a repeat, shuffled or not. A meter counts that image
    apart, as a spare. Whether it is a repeat is known once all ranks have given their counts.
    """

    dataset_size: int | None
    seen: int = 0
    spares: int = 0

    def __post_init__(self) -> None:
        size = self.dataset_size
        if size is not None and not (isinstance(size, Integral) and size > 0):
            raise InputError(f"dataset_size must be a positive number of images, not {size!r}")

    def split(self, batches: list[tuple[Array, Array]]) -> list[tuple[Array, Array, bool]]:
        """This rank's next batches, with the spare image as a batch of its own that is marked."""
        if self.dataset_size is None:
            return [(*batch, False) for batch in batches]
        ranks, seen, parts = Ranks.current(), self.seen, []
        share = len(range(ranks.own, self.dataset_size, ranks.count))
        padded = math.ceil(self.dataset_size / ranks.count)
        for predictions, truths in batches:
            cuts = [0, max(share - seen, 0), max(padded - seen, 0), len(predictions)]
            for (start, stop), spare in zip(pairwise(cuts), (False, True, False), strict=True):
                if start < min(stop, len(predictions)):
                    parts.append((predictions[start:stop], truths[start:stop], spare))
            seen += len(predictions)
        if seen > self.dataset_size:
            raise InputError(
                f"the meter has seen more than dataset_size={self.dataset_size} images; "
                "call reset() between epochs, and give len(dataset)"
            )
        return parts

    def count(self, images: int, spare: bool) -> None:
        self.seen += images
        self.spares += spare

    def merge(self, other: "Quota") -> None:
        if other.spares and other.dataset_size != self.dataset_size:
            raise InputError(
                "meters with different dataset_size cannot be merged in a process group; "
                "compute each by itself"
            )
        self.seen += other.seen
        self.spares += other.spares


def spares_are_repeats(quotas: Sequence[Quota]) -> bool:
    """Judge by every rank's count. Counts that no sampler explains raise `InputError`."""
    sizes, seen = {quota.dataset_size for quota in quotas}, [quota.seen for quota in quotas]
    if len(sizes) > 1:
        raise InputError("the ranks have different dataset_size; give each len(dataset)")
    (size,) = sizes
    if size is None or sum(seen) == size:
        return False
    if len(set(seen)) == 1 and sum(seen) - sum(quota.spares for quota in quotas) == size:
        return True
    counts = " + ".join(map(str, seen))
    raise InputError(
        f"the meter has seen {counts} images, which does not fit dataset_size={size}, even with a "
        "DistributedSampler's padding. Give len(dataset), call reset() between epochs, and do not "
        "use drop_last. For the images so far, call compute(sync=False)"
    )
