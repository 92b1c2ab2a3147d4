"""A table as a web page, to paste into Word. Word keeps only styles that stand on the cells."""

from html import escape

from toolbox.views import text
from toolbox.views.tables.layout import Item, lay_out, plain_text, without_repeats
from toolbox.views.tables.model import Cell, Column, Table
from toolbox.views.tables.symbols import symbol

MARKS = ("{}", "<b>{}</b>", "<u>{}</u>", "{}")
FONT = "font-family:'Times New Roman',serif;font-size:9pt"
THIN, THICK = "0.5pt solid black", "1pt solid black"


def as_html(table: Table, transpose: bool) -> str:
    layout = lay_out(table, transpose)
    rows = []
    rule = f"border-top:{THICK};"
    if any(layout.titles):
        rows.append(
            [
                _cell("th", _text(title), rule + f"border-bottom:{THIN};" * bool(title), len(span))
                for title, span in layout.spans()
            ]
        )
        rule = ""
    rows.append(_line("th", layout.headings, table, rule))
    headings = len(rows)
    for band in layout.bands:
        rule = f"border-top:{THIN};"
        if band.title:
            title = f"<i>{_text(band.title)}</i>"
            rows.append([_cell("td", title, rule, len(layout.headings), "left")])
            rule = ""
        lines = without_repeats(band)
        for line in lines:
            if band is layout.bands[-1] and line is lines[-1]:
                rule += f"border-bottom:{THICK};"
            rows.append(_line("td", line, table, rule))
            rule = ""
    written = [f"<tr>{''.join(row)}</tr>" for row in rows]
    page = [
        "<!DOCTYPE html>",
        '<html lang="en"><head><meta charset="utf-8"><title>Scores</title></head><body>',
        f'<table style="border-collapse:collapse;{FONT}">',
        *["<thead>", *written[:headings], "</thead>"],
        *["<tbody>", *written[headings:], "</tbody>"],
        "</table>",
        *(f'<p style="margin:2pt 0;{FONT}">{_text(note)}</p>' for note in table.footer),
        "</body></html>",
    ]
    return "\n".join(page) + "\n"


def _line(tag: str, items: list[Item], table: Table, rules: str) -> list[str]:
    return [
        _cell(tag, _written(item, table), rules, align="center" if index else "left")
        for index, item in enumerate(items)
    ]


def _cell(tag: str, content: str, rules: str, span: int = 1, align: str = "center") -> str:
    style = f"{rules}padding:1pt 3pt;text-align:{align};white-space:nowrap"
    spanning = f' colspan="{span}"' if span > 1 else ""
    return f'<{tag}{spanning} style="{style}">{content}</{tag}>'


def _written(item: Item, table: Table) -> str:
    if isinstance(item, Cell):
        marked = MARKS[item.rank].format(item.text or "–")
        colour = table.colour(item)
        return f'<span style="color:#{colour}">{marked}</span>' if colour else marked
    if isinstance(item, Column) and (known := symbol(item)):
        return item.qualifier + known.html + item.arrow
    return _text(plain_text(item))


def _text(words: str) -> str:
    return escape(text.printable(words))
