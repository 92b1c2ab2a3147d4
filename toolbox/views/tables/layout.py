"""A table as rows and columns on a page. Transposing happens here, once for every format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TypeAlias

from toolbox.views.tables.model import Cell, Column, Row, Table

#: What stands in one place: plain text, a method's name, a score's heading, or a number.
Item: TypeAlias = str | Row | Column | Cell


@dataclass(frozen=True)
class Band:
    """Lines between two rules, under a title that may be empty."""

    title: str
    lines: list[list[Item]]


@dataclass(frozen=True)
class Layout:
    #: How many columns at the left hold text that names a line.
    stubs: int
    #: Above each column, the title that it shares with its neighbours. It may be empty.
    titles: list[str]
    headings: list[Item]
    bands: list[Band]

    @property
    def lines(self) -> list[list[Item]]:
        return [line for band in self.bands for line in band.lines]

    def spans(self) -> Iterator[tuple[str, range]]:
        """Each shared title, with the columns that it stands above."""
        start = 0
        for title, alike in groupby(self.titles):
            yield title, (span := range(start, start + len(list(alike))))
            start = span.stop

    def only(self, columns: Sequence[int]) -> "Layout":
        """The stubs and those columns."""
        kept = [*range(self.stubs), *columns]
        bands = [
            replace(band, lines=[[line[index] for index in kept] for line in band.lines])
            for band in self.bands
        ]
        titles, headings = [self.titles[i] for i in kept], [self.headings[i] for i in kept]
        return Layout(self.stubs, titles, headings, bands)


def lay_out(table: Table, transpose: bool) -> Layout:
    """A line for each method, or if transposed a column."""
    return _methods_across(table) if transpose else _methods_down(table)


def _methods_down(table: Table) -> Layout:
    stubs = ["Method", *table.about]
    return Layout(
        stubs=len(stubs),
        titles=[""] * len(stubs) + [section.title for section, _ in table.columns],
        headings=[*stubs, *(column for _, column in table.columns)],
        bands=[
            Band(block.title, [[row, *row.about, *row.cells] for row in block.rows])
            for block in table.blocks
        ],
    )


def _methods_across(table: Table) -> Layout:
    rows = table.rows
    about: list[list[Item]] = [
        ["", title, *(row.about[index] for row in rows)] for index, title in enumerate(table.about)
    ]
    bands = [Band("", about)] if about else []
    cells = zip(*(row.cells for row in rows), strict=True)
    for section in table.sections:
        bands.append(Band("", [[section.title, one, *next(cells)] for one in section.columns]))
    return Layout(
        stubs=2,
        titles=["", ""] + [block.title for block in table.blocks for _ in block.rows],
        headings=["Data set", "Score", *rows],
        bands=bands,
    )


def without_repeats(band: Band) -> list[list[Item]]:
    """The band's lines as they are printed: a data set is named on its first line only."""
    first, *others = band.lines
    return [first, *([line[0] if isinstance(line[0], Row) else "", *line[1:]] for line in others)]


def plain_text(item: Item) -> str:
    if isinstance(item, Row):
        return item.label
    if isinstance(item, Column):
        return item.heading
    return item if isinstance(item, str) else item.text
