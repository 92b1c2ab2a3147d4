"""Check a whole published table against the maps: which recipe gives each row, and all of them?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from toolbox.checks.matching import RunName
from toolbox.checks.recipes import Attempt, attempts
from toolbox.checks.variants import Scored, departures
from toolbox.measures.registry import SEQUENCE_PREFIX
from toolbox.protocols import Protocol
from toolbox.results.reported import ReportedRow

#: The attempts at one printed number under one protocol, by their kind.
_Cell = Mapping[str, Attempt]


@dataclass(frozen=True)
class Reading:
    """A recipe on trial: one protocol, and one kind of score for each column."""

    protocol: Protocol
    #: By column. It is mostly the column's own name.
    kinds: dict[str, str]
    #: One for each printed number.
    cells: list[Attempt]

    @property
    def differing(self) -> list[Attempt]:
        return [cell for cell in self.cells if not cell.fits]

    @property
    def as_named(self) -> bool:
        """Whether every number fits, as the kind that its column names."""
        return all(cell.fits and not cell.strangeness for cell in self.cells)


@dataclass(frozen=True)
class TableCheck:
    """What `crosscheck` finds for a CSV file of reported numbers."""

    #: For each row that has maps, the recipe that gives its numbers, or else the closest.
    rows: list[Reading]
    #: The recipe that gives most numbers of the whole table.
    overall: Reading

    @property
    def matches(self) -> bool:
        return not self.overall.differing


def check_table(
    rows: Sequence[tuple[ReportedRow, RunName]], scored: Scored, tolerance: float
) -> TableCheck:
    tried = [
        {
            protocol: {
                column: {one.kind: one for one in attempts(claim, runs[name], protocol, tolerance)}
                for column, claim in row.numbers.items()
            }
            for protocol, runs in scored.items()
            if name in runs
        }
        for row, name in rows
    ]
    overall = _best(tried)
    readings = []
    for row in tried:
        # Among recipes that are as good for this row, the table's own is the likely one.
        kinds = {column: overall.kinds[column] for column in row[overall.protocol]}
        cells = [_chosen(row[overall.protocol][column], kind) for column, kind in kinds.items()]
        candidates = Reading(overall.protocol, kinds, cells), _best([row])
        readings.append(min(candidates, key=lambda reading: len(reading.differing)))
    return TableCheck(readings, overall)


def _best(rows: Sequence[Mapping[Protocol, Mapping[str, _Cell]]]) -> Reading:
    """The recipe that misses the fewest numbers; of those the plainest, and then the nearest."""
    shared = [protocol for protocol in rows[0] if all(protocol in row for row in rows)]
    ranked = []
    for protocol in shared:
        kinds, cells, strangeness = {}, [], 0
        for column in dict.fromkeys(column for row in rows for column in row[protocol]):
            in_column = [row[protocol][column] for row in rows if column in row[protocol]]
            kinds[column], chosen = _best_kind(in_column)
            cells += chosen
            strangeness += max(one.strangeness for one in chosen)
        misses, distance = _missed(cells)
        changes = len(departures(protocol)) + strangeness
        ranked.append(((misses, changes, distance), Reading(protocol, kinds, cells)))
    return min(ranked, key=lambda one: one[0])[1]


def _best_kind(column: Sequence[_Cell]) -> tuple[str, list[Attempt]]:
    def rank(option: tuple[str, list[Attempt]]) -> tuple[float, ...]:
        misses, distance = _missed(option[1])
        return misses, max(one.strangeness for one in option[1]), distance

    kinds = dict.fromkeys(kind for cell in column for kind in cell)
    return min(((kind, [_chosen(cell, kind) for cell in column]) for kind in kinds), key=rank)


def _chosen(cell: _Cell, kind: str) -> Attempt:
    """A table may have video sets beside sets of still images, which have no sequences."""
    return cell.get(kind) or cell[kind.removeprefix(SEQUENCE_PREFIX)]


def _missed(cells: Sequence[Attempt]) -> tuple[int, float]:
    """How many numbers do not fit, and how far they are off together."""
    gaps = [abs(one.difference) / max(1, one.claim.value) for one in cells if not one.fits]
    return len(gaps), sum(gaps)
