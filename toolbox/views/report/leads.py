"""Is the lead real? For each score in the table: who is ahead, in words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from toolbox.errors import counted
from toolbox.results import bootstrap
from toolbox.results.collection import Collection
from toolbox.results.runs import Run
from toolbox.views.tables import Table
from toolbox.views.tables.model import Column

#: With fewer images or sequences than this, a percentile interval is far too narrow.
FEWEST_UNITS = 10


@dataclass(frozen=True)
class Finding:
    """On one score and one data set."""

    title: str
    headline: str
    #: A sentence for each rival.
    rivals: list[str]


@dataclass
class _Contest:
    """The methods that compete in one column of the table."""

    dataset: str
    title: str
    column: Column
    #: By method, the best number first.
    runs: dict[str, Run]
    #: The leader minus each rival that can be tested.
    differences: dict[str, bootstrap.Difference] = field(default_factory=dict)

    @cached_property
    def leader(self) -> str | None:
        """The best method that can be tested. The others are tested against it.

        One with all its maps comes first, since a method gains by lacking its hardest ones.
        """
        order = sorted(self.runs, key=lambda method: bool(self.runs[method].coverage))
        return next((method for method in order if not self.obstacle(method, method)), None)

    def obstacle(self, first: str, second: str) -> str | None:
        return bootstrap.obstacle(self.runs[first], self.runs[second], self.column.score)

    def lead_over(self, rival: str) -> tuple[float, float, float]:
        """The leader's lead and its interval, on the column's scale. Above 0 is ahead."""
        scale = (100 if self.column.percent else 1) * (-1 if self.column.lower_is_better else 1)
        found = self.differences[rival]
        low, high = sorted([scale * found.low, scale * found.high])
        return scale * found.difference, low, high


def findings(runs: Collection, table: Table, seed: int) -> dict[str, list[Finding]]:
    """By data set, in the order of the table's columns."""
    contests = list(_contests(runs, table))
    _test(contests, seed)
    found: dict[str, list[Finding]] = {}
    for contest in contests:
        found.setdefault(contest.dataset, []).append(_finding(contest))
    return found


def _contests(runs: Collection, table: Table) -> Iterator[_Contest]:
    """Methods compete within a block of the table, and within a protocol."""
    for index, (section, column) in enumerate(table.columns):
        sign = 1 if column.lower_is_better else -1
        for block in table.blocks:
            values = {
                row.method: sign * value
                for row in block.rows
                if (value := row.cells[index].value) is not None
            }
            ranked = {
                m: runs.runs[m, section.title] for m in sorted(values, key=values.__getitem__)
            }
            signatures = {run.scores.signature for run in ranked.values() if not run.reported}
            for signature in sorted(signatures) or [""]:
                parts = [column.heading, block.title, signature if len(signatures) > 1 else ""]
                rivals = {
                    method: run
                    for method, run in ranked.items()
                    if run.reported or run.scores.signature == signature
                }
                yield _Contest(section.title, ", ".join(filter(None, parts)), column, rivals)


def _test(contests: Sequence[_Contest], seed: int) -> None:
    """Compare each leader with its rivals. In one call, the pairs share their resampling."""
    places, pairs = [], []
    for contest in contests:
        for rival, run in contest.runs.items():
            leader = contest.leader
            if leader and leader != rival and not contest.obstacle(leader, rival):
                places.append((contest, rival))
                pairs.append((contest.runs[leader], run, contest.column.score))
    differences = bootstrap.compare_many(pairs, seed=seed)
    for (contest, rival), difference in zip(places, differences, strict=True):
        contest.differences[rival] = difference


def _finding(contest: _Contest) -> Finding:
    if len(contest.runs) < 2:
        who = f"Only {next(iter(contest.runs))}" if contest.runs else "No method"
        return Finding(contest.title, f"{who} has this score, so there is nothing to compare.", [])
    tested = {rival: _comparison(contest, rival) for rival in contest.differences}
    obstacles = {
        rival: contest.obstacle(contest.leader or rival, rival)
        for rival in contest.runs
        if rival != contest.leader and rival not in tested
    }
    untested = [f"{rival} cannot be tested: {why}." for rival, why in obstacles.items()]
    headline = " ".join(_headline(contest, tested, obstacles))
    return Finding(contest.title, headline, [*tested.values(), *untested])


def _headline(
    contest: _Contest, tested: Mapping[str, str], obstacles: Mapping[str, str | None]
) -> Iterator[str]:
    """On the method with the best number, any rival that is ahead, and the closest rival."""
    (best, run), (_, second), *_ = contest.runs.items()
    is_tie = run.scores.get(contest.column.score) == second.scores.get(contest.column.score)
    # The title goes beyond the heading if only one block or protocol competes.
    where = "the table" if contest.title == contest.column.heading else "this group"
    claim = f"{best} {'shares' if is_tie else 'has'} the best number in {where}"
    if best in obstacles or not tested:
        why = obstacles.get(best) or next(iter(obstacles.values()))
        yield f"{claim}, but its lead cannot be tested: {why}."
        if not tested:
            return
        yield "Among the others,"
    elif run.coverage:
        yield f"{claim}, but on only {run.coverage} images."
    by_lead = sorted(tested, key=contest.lead_over)
    shown = [rival for rival in by_lead if rival == best or contest.lead_over(rival)[0] < 0]
    shown += [rival for rival in by_lead if rival not in shown][:1]
    yield from (tested[rival] for rival in shown)
    unclear = [rival for rival in by_lead if not _is_clear(contest.differences[rival])]
    if shown[-1] not in unclear and (more := [m for m in unclear if m not in shown]):
        yield f"The lead over {', '.join(more)} is not clear."
    if others := len(obstacles) - (best in obstacles):
        yield f"{counted(others, 'other method')} cannot be tested."


def _is_clear(found: bootstrap.Difference) -> bool:
    return found.significant and found.units >= FEWEST_UNITS


def _comparison(contest: _Contest, rival: str) -> str:
    found, (lead, low, high) = contest.differences[rival], contest.lead_over(rival)
    ahead, behind = contest.leader, rival
    if lead < 0:
        ahead, behind, lead, low, high = rival, ahead, -lead, -high, -low
    where = counted(found.images, "shared image")
    if found.unit != "image":
        where = f"{counted(found.images, 'shared frame')} in {counted(found.units, found.unit)}"
    if lead == 0:
        return f"{ahead} and {behind} are level on {where}."
    digits = contest.column.digits + 1
    by = f"{lead:.{digits}f}" if round(lead, digits) else f"{lead:.1g}"
    claim = f"{ahead} is ahead of {behind} by {by} on {where}."
    units = counted(found.units, found.unit)
    if found.units < FEWEST_UNITS:
        return f"{claim} There is no verdict on only {units}; a test needs {FEWEST_UNITS}."
    verdict = "The lead is clear" if _is_clear(found) else "That could be chance"
    return f"{claim} {verdict} ({low:+.{digits}f} to {high:+.{digits}f}, {units} resampled)."
