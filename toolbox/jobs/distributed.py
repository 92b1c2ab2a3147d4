"""Several processes as one, on `torch.distributed`. Without a process group there is one rank."""

import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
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
            outcome: tuple[Any, str | None] = work(), None
        except InputError as error:
            outcome = None, str(error)
        outcomes: list[Any] = [None] * self.count
        torch.distributed.all_gather_object(outcomes, outcome)
        if faults := dict.fromkeys(fault for _, fault in outcomes if fault):
            raise InputError("\n".join(faults))
        return [result for result, _ in outcomes]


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
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()


class Quota:
    """Tells `DistributedSampler`'s padding from real images.

    The sampler deals one list out in turn and repeats its start to even the hands, so on every
    rank the repeats come last, shuffled or not.
    """

    def __init__(self, dataset_size: int | None) -> None:
        self._size, self._seen = dataset_size, 0

    @contextmanager
    def unpadded(self, batches: list[tuple[Array, Array]]) -> Iterator[list[tuple[Array, Array]]]:
        """This rank's next batches without padding. They count as seen if the block succeeds."""
        if self._size is None:
            yield batches
            return
        ranks, seen, real = Ranks.current(), self._seen, []
        share = len(range(ranks.own, self._size, ranks.count))
        for predictions, truths in batches:
            if seen < share:
                real.append((predictions[: share - seen], truths[: share - seen]))
            seen += len(predictions)
        if seen > math.ceil(self._size / ranks.count):
            raise InputError(
                f"this rank has seen more than its share of dataset_size={self._size} images; "
                "call reset() between epochs, and use a DistributedSampler"
            )
        yield real
        self._seen = seen
