"""A tally that collects the kernels' statistics, and applies the formulas to many at a time."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from toolbox.pixels.statistics import Pending, Statistics
from toolbox.results.recipe import Recipe
from toolbox.results.rows import Rows
from toolbox.results.tally import Tally

#: The formulas are fastest on about this many pairs at a time.
BATCH_PAIRS = 128
#: Until this many pairs wait, `add` costs nothing. A pair's statistics take 4 KB, or 16 KB if
#: they come from torch.
MOST_WAITING = 8192
#: The statistics of a 16-bit pair weigh as much as those of this many 8-bit pairs.
DEEP_WEIGHT = 256


@dataclass(frozen=True)
class Started:
    """Pairs of one depth whose kernels have been started."""

    numbers: Sequence[int]
    sixteen_bit: bool
    statistics: Pending[Statistics]
    #: What `on_pixels` gave for each pair.
    from_pixels: Sequence[dict[str, Any]] = ()

    @property
    def weight(self) -> int:
        return len(self.numbers) * (DEEP_WEIGHT if self.sixteen_bit else 1)


class QueuedTally:
    """The formulas run on the host. Putting them off lets a training loop keep its GPU busy."""

    def __init__(self, recipe: Recipe) -> None:
        #: Complete only after `finish`.
        self.tally = Tally(recipe)
        self._waiting: deque[Started] = deque()
        self._weight = 0

    def add(self, started: Started) -> None:
        """Never waits for a GPU."""
        self._waiting.append(started)
        self._weight += started.weight
        while self._weight > MOST_WAITING and (parts := self._oldest())[-1].statistics.ready():
            self._count(parts)

    def finish(self) -> Tally:
        """Wait for the GPU, if there is one, and count everything."""
        while self._waiting:
            self._count(self._oldest())
        return self.tally

    def _oldest(self) -> list[Started]:
        """The next statistics that can go through the formulas together."""
        parts, weight = [], 0
        for started in self._waiting:
            if weight >= BATCH_PAIRS or started.sixteen_bit != self._waiting[0].sixteen_bit:
                break
            parts.append(started)
            weight += started.weight
        return parts

    def _count(self, parts: list[Started]) -> None:
        statistics = Statistics.join([part.statistics.result() for part in parts])
        from_pixels = [one for part in parts for one in part.from_pixels]
        numbers = np.array([number for part in parts for number in part.numbers])
        self.tally.add(Rows.from_kernels(statistics, from_pixels, self.tally.recipe), numbers)
        for _ in parts:
            self._weight -= self._waiting.popleft().weight

    def __getstate__(self) -> dict[str, Any]:
        self.finish()
        return self.__dict__
