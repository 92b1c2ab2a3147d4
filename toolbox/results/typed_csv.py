"""The reader of CSV files that people type or save from a spreadsheet.

The separator may be a comma, a semicolon or a tab. A byte-order mark, empty rows, rows above the
header and spaces around a cell are passed over. The header may be in any letter case.
"""

import csv
import io
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from toolbox.errors import InputError
from toolbox.results.cells import unguarded

SEPARATORS = ",;\t"


class NoHeaderError(InputError):
    """No row of the file names the required columns."""


@dataclass(frozen=True)
class Row:
    """One row below the header. `row["method"]` is a cell's text, or "" if it is blank."""

    #: The file and the line, with which a message about this row starts.
    place: str
    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


@dataclass(frozen=True)
class Sheet:
    #: The headings that are neither required nor optional, as they were typed and in order.
    other_columns: list[str]
    rows: list[Row]


def plain_letters(text: str) -> str:
    """One spelling for any letter case, full-width letters, and accents as macOS stores them."""
    return unicodedata.normalize("NFKC", text).casefold()


def plain_heading(text: str) -> str:
    """A heading without what people vary: "S-measure" and "s_measure" both give "smeasure"."""
    return re.sub(r"[\s_-]", "", plain_letters(text))


def read_sheet(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Sheet:
    """Read a CSV file with a header row.

    Args:
        path: The file, in UTF-8.
        required: The columns that the header must have and that every row must fill.
        optional: Further columns with a meaning. These and the required ones go by the name
            given here, however the file spells them.
    """
    known = {plain_heading(name): name for name in [*required, *optional]}
    (_, headings), *body = _from_header(path, required)
    columns = [known.get(plain_heading(heading), heading) for heading in headings]
    if repeated := [name for name in columns if name and columns.count(name) > 1]:
        raise InputError(f"{path} has two columns called {repeated[0]}; rename or remove one")
    rows = [_row(f"{path}, line {line}", columns, cells, required) for line, cells in body]
    if not rows:
        raise InputError(f"{path} has no rows below its header; add some")
    return Sheet([name for name in columns if name and name not in known.values()], rows)


def _from_header(path: Path, required: Sequence[str]) -> list[tuple[int, list[str]]]:
    """The header and the rows below it, split by the separator that reveals the header."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f'{path} is not text in UTF-8; save it as "CSV UTF-8"') from None
    wanted = set(map(plain_heading, required))
    for separator in SEPARATORS:
        rows = _split(path, text, separator)
        for position, (_, cells) in enumerate(rows):
            if wanted <= set(map(plain_heading, cells)):
                return rows[position:]
    raise NoHeaderError(
        f"{path} has no header row that names {' and '.join(required)}; "
        f"start it with a line such as: {','.join(required)},..."
    )


def _split(path: Path, text: str, separator: str) -> list[tuple[int, list[str]]]:
    """The rows that are not empty, each with its line number."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [" ".join(cell.split()) for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}; save it as CSV") from None
    return [(line, cells) for line, cells in rows if any(cells)]


def _row(place: str, columns: list[str], cells: list[str], required: Sequence[str]) -> Row:
    for position, cell in enumerate(cells):
        if cell and not any(columns[position : position + 1]):
            raise InputError(
                f"{place}: {cell!r} stands in a column without a heading. Give the column one, "
                "or put quotes around any cell that holds the separator"
            )
    row = Row(place, dict(zip(columns, map(unguarded, cells), strict=False)))
    if blank := [name for name in required if not row[name]]:
        raise InputError(f"{place} has no {blank[0]}; fill it in, or remove the row")
    return row
