"""The numbers of a table: how a score is printed, and which place it takes."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal

from toolbox.measures.registry import SEQUENCE_PREFIX
from toolbox.results.runs import Run
from toolbox.views.tables.model import Cell, Column


@dataclass(frozen=True)
class Entry:
    """What a row has in one part of the table: one run, or one run for each seed, or none."""

    runs: Sequence[Run]
    #: For each run, its scores on the part's images.
    values: Sequence[Mapping[str, float]]
    #: Only entries with equal contests compete for a mark.
    contest: int | None

    def cell(self, column: Column) -> Cell:
        """A mean is given only if every seed has the score."""
        cells = [cell_of(*one, column) for one in zip(self.runs, self.values, strict=True)]
        values = [cell.value for cell in cells if cell.value is not None]
        if not values or len(values) < len(cells):
            return Cell()
        if len(values) == 1:
            return cells[0]
        digits = min(cell.digits for cell in cells)
        deviation = _printed(statistics.stdev(values), digits)
        return replace(_printed(statistics.fmean(values), digits), deviation=deviation)


def cell_of(run: Run, values: Mapping[str, float], column: Column) -> Cell:
    """One run's score among `values`, as it is printed."""
    name = column.score
    if run.reported and name not in values:
        # A paper's number is the one that it printed, however that was averaged.
        name = name.removeprefix(SEQUENCE_PREFIX)
    if not math.isfinite(value := values.get(name, math.nan)):
        return Cell()
    shift = 2 if column.percent else 0
    if (given := run.scores.digits.get(name)) is None:
        return _printed(value * 10**shift, column.digits)
    # A typed 0.8925 rounds up, although the nearest float lies just below it.
    typed = Decimal(repr(value)).scaleb(shift)
    last_place = Decimal(10) ** -max(0, min(column.digits, given - shift))
    return Cell(float(typed), f"{typed.quantize(last_place, ROUND_HALF_UP):f}")


def _printed(value: float, digits: int) -> Cell:
    number = f"{value:.{digits}f}"
    return Cell(value, number if float(number) else number.lstrip("-"))


def ranked(entries: Sequence[Entry], column: Column, top: int) -> list[Cell]:
    """One column of one block. Places go by the printed numbers, so ties are marked alike.

    The last of a contest takes a place too, but a number without any rival does not.
    """
    cells = [entry.cell(column) for entry in entries]
    contests: dict[tuple[int | None, bool], list[int]] = {}
    for index, entry in enumerate(entries):
        if cells[index].number:
            # A score that was saved under an earlier definition is another score.
            outdated = any(column.score in run.outdated for run in entry.runs)
            contests.setdefault((entry.contest, outdated), []).append(index)
    for rivals in contests.values():
        numbers = {index: float(cells[index].number) for index in rivals}
        places = sorted(set(numbers.values()), reverse=not column.lower_is_better)[:top]
        for index, number in numbers.items():
            if number in places and len(rivals) > 1:
                cells[index] = replace(cells[index], rank=places.index(number) + 1)
    return cells
