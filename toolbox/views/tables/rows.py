"""Which runs make up each row of a table, and the order of the rows."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from toolbox.errors import InputError
from toolbox.results.collection import Collection
from toolbox.results.runs import Run
from toolbox.views.tables.cells import Entry
from toolbox.views.tables.model import Column
from toolbox.views.tables.parts import Part


@dataclass(frozen=True, eq=False)
class Competitor:
    """One row's method. With `--mean-over` it may be several methods, one for each seed."""

    name: str
    methods: list[str]
    collection: Collection

    @property
    def runs(self) -> list[Run]:
        keys = product(self.methods, self.collection.datasets)
        return [self.collection.runs[key] for key in keys if key in self.collection.runs]

    def entry(self, part: Part) -> Entry:
        keys = [(method, part.dataset) for method in self.methods if method in part.values]
        contests = {self.collection.contests[key] for key in keys}
        if len(contests) > 1:
            raise InputError(
                f"{', '.join(method for method, _ in keys)} were not all scored on the same images "
                f"of {part.dataset}, so they have no mean; evaluate them alike, or leave one out"
            )
        runs = [self.collection.runs[key] for key in keys]
        return Entry(runs, [part.values[method] for method, _ in keys], min(contests, default=None))

    def standing(self, columns: Sequence[tuple[Part, Column]]) -> tuple[int, float]:
        """A sort key: the mean of those columns, with the best first.

        A mean over fewer data sets, or fewer images, is not comparable, so such a row comes later.
        """
        values, complete = [], 0
        for part, column in columns:
            entry = self.entry(part)
            if (value := entry.cell(column).value) is not None:
                values.append(value if column.lower_is_better else -value)
                complete += not any(run.coverage for run in entry.runs)
        return -complete, statistics.fmean(values) if values else float("inf")


def competitors(runs: Collection) -> list[Competitor]:
    rows: dict[tuple[str, str], list[str]] = {}
    for method, name in runs.names.items():
        rows.setdefault((name.family or name.plain, name.tag), []).append(method)
    for (shared, _), methods in rows.items():
        if len(methods) > 1 and not all(runs.names[method].family for method in methods):
            raise InputError(
                f"{shared} is both a method and the name of the mean over its seeds; "
                "give the method another name with --rename, or choose with --methods"
            )
    return [Competitor(name, methods, runs) for (name, _), methods in rows.items()]
