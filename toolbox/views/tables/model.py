"""What a table says, apart from any file format: rows of methods, and sections of scores."""

from dataclasses import dataclass, replace
from itertools import chain

from toolbox.measures import registry

#: The first three places when three are marked: red, blue and green, as RGB.
PLACE_COLOURS = ("CC0000", "0033CC", "007A33")


@dataclass(frozen=True)
class Column:
    """One score, and how it is printed."""

    score: str
    #: The score's name for readers.
    title: str
    digits: int
    #: The values are multiplied by 100.
    percent: bool = False
    #: Stands before the title or the symbol, as "seq. " does for a mean over sequences.
    qualifier: str = ""
    #: It holds the standard deviations of the column before it.
    of_deviations: bool = False

    @property
    def lower_is_better(self) -> bool:
        return registry.lower_is_better(self.score)

    @property
    def over_sequences(self) -> bool:
        """Whether each sequence of a video set counts once, however many frames it has."""
        known = registry.find(self.score)
        return self.score.startswith(registry.SEQUENCE_PREFIX) or bool(known and known.frames_of)

    @property
    def arrow(self) -> str:
        return "↓" if self.lower_is_better else "↑"

    @property
    def heading(self) -> str:
        return self.qualifier + self.title + (" std" if self.of_deviations else self.arrow)


@dataclass(frozen=True)
class Section:
    """The columns of one data set, or of one group of its images."""

    title: str
    columns: list[Column]


@dataclass(frozen=True)
class Cell:
    #: At full precision, on the column's scale. None where the method lacks the score.
    value: float | None = None
    #: The value as it is printed. It never has more decimals than its source gave.
    number: str = ""
    #: For a mean over several runs, their standard deviation.
    deviation: "Cell | None" = None
    #: 1 for the best of those that it competes with, 2 for the next, and 0 for no mark.
    rank: int = 0

    @property
    def digits(self) -> int:
        return len(self.number.partition(".")[2])

    @property
    def text(self) -> str:
        return f"{self.number} ± {self.deviation.number}" if self.deviation else self.number


@dataclass(frozen=True)
class Row:
    #: Its key in the collection. Of a mean over seeds, the first seed's.
    method: str
    name: str
    #: Follows the name: the dagger or a signature, and the count wherever maps are missing.
    suffix: str
    #: The name as LaTeX source, if the user gave one.
    latex: str | None
    reported: bool
    #: The protocol of its numbers, or "as reported".
    signature: str
    #: One text for each of `Table.about`.
    about: list[str]
    #: One for each column of each section, in order.
    cells: list[Cell]

    @property
    def label(self) -> str:
        return self.name + self.suffix


@dataclass(frozen=True)
class Block:
    """Rows that are ranked together. The title is empty if the table has no named blocks."""

    title: str
    rows: list[Row]


@dataclass(frozen=True)
class Table:
    #: The titles of the columns that describe a method, such as its venue.
    about: list[str]
    sections: list[Section]
    blocks: list[Block]
    #: Sentences that belong under the table.
    notes: list[str]
    signatures: list[str]
    #: How many places are marked.
    top: int

    @property
    def rows(self) -> list[Row]:
        return [row for block in self.blocks for row in block.rows]

    @property
    def columns(self) -> list[tuple[Section, Column]]:
        """In the order of each row's cells."""
        return [(section, column) for section in self.sections for column in section.columns]

    @property
    def footer(self) -> list[str]:
        """The notes, and then the protocol."""
        return self.notes + [f"Protocol: {', '.join(self.signatures)}"] * bool(self.signatures)

    def colour(self, cell: Cell) -> str | None:
        """Bold and underlined type show two places. Three need colours."""
        return PLACE_COLOURS[cell.rank - 1] if cell.rank and self.top > 2 else None

    def with_deviations_apart(self) -> "Table":
        """For spreadsheets: each standard deviation gets a column, so that all stay numbers."""
        if not any(cell.deviation for row in self.rows for cell in row.cells):
            return self

        def doubled(section: Section) -> Section:
            pairs = ((one, replace(one, of_deviations=True)) for one in section.columns)
            return replace(section, columns=list(chain.from_iterable(pairs)))

        def split(row: Row) -> Row:
            pairs = ((replace(one, deviation=None), one.deviation or Cell()) for one in row.cells)
            return replace(row, cells=list(chain.from_iterable(pairs)))

        blocks = [replace(block, rows=list(map(split, block.rows))) for block in self.blocks]
        return replace(self, sections=list(map(doubled, self.sections)), blocks=blocks)
