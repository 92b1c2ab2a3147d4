"""A table as an Excel workbook: numbers at full precision with a format, and names as text."""

import io
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from toolbox.errors import InputError
from toolbox.views import text
from toolbox.views.tables.layout import Item, lay_out, plain_text
from toolbox.views.tables.model import Cell, Table

#: By rank, in XlsxWriter's words.
MARKS: tuple[Mapping[str, object], ...] = ({}, {"bold": True}, {"underline": 1}, {})
MOST_COLUMNS = 16_384


def as_xlsx(table: Table, transpose: bool) -> bytes:
    import xlsxwriter

    layout = lay_out(table.with_deviations_apart(), transpose)
    if len(layout.headings) > MOST_COLUMNS:
        raise InputError(f"a sheet has at most {MOST_COLUMNS:,} columns; try --transpose")
    with xlsxwriter.Workbook(buffer := io.BytesIO(), {"in_memory": True}) as book:
        # With a fixed date, the same results give the same bytes.
        book.set_properties({"created": datetime(2000, 1, 1)})
        sheet = _Sheet(book, table)
        if any(layout.titles):
            for title, span in layout.spans():
                sheet.write_title(title, span)
            sheet.row += 1
        sheet.write_line(layout.headings, bold=True, bottom=1)
        sheet.cells.freeze_panes(sheet.row, 2 if transpose else 1)
        for band in layout.bands:
            lines: list[list[Item]] = [[band.title]] if band.title else []
            for line in lines + band.lines:
                starts_band = line is (lines + band.lines)[0]
                sheet.write_line(line, top=int(starts_band), italic=starts_band and bool(lines))
        sheet.row += 1
        for note in table.footer:
            sheet.write_line([note])
        for index, column in enumerate(zip(layout.headings, *layout.lines, strict=True)):
            widest = max(text.width(plain_text(item)) for item in column)
            sheet.cells.set_column(index, index, widest + 3)
    return buffer.getvalue()


class _Sheet:
    """Writes from the top down. Text is always written as a string, so it is never a formula."""

    def __init__(self, book: Any, table: Table) -> None:
        self.book, self.table = book, table
        self.cells = book.add_worksheet("Scores")
        self.row = 0

    def write_title(self, title: str, span: range) -> None:
        style = self.book.add_format({"bold": True, "align": "center"})
        if title and len(span) > 1:
            self.cells.merge_range(self.row, span[0], self.row, span[-1], "", style)
        if title:
            self.cells.write_string(self.row, span[0], text.printable(title), style)

    def write_line(self, items: list[Item], **style: object) -> None:
        for index, item in enumerate(items):
            look = {"align": "center" if index else "left", **style}
            if isinstance(item, Cell) and item.value is not None:
                look |= self._look_of(item)
                self.cells.write_number(self.row, index, item.value, self.book.add_format(look))
            elif words := text.printable(plain_text(item)):
                self.cells.write_string(self.row, index, words, self.book.add_format(look))
            else:
                self.cells.write_blank(self.row, index, None, self.book.add_format(look))
        self.row += 1

    def _look_of(self, cell: Cell) -> dict[str, object]:
        look = {"num_format": f"{0:.{cell.digits}f}", **MARKS[cell.rank]}
        colour = self.table.colour(cell)
        return look | {"font_color": f"#{colour}"} if colour else look
