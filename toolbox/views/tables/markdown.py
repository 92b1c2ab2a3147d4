"""A table in Markdown."""

from toolbox.views import text
from toolbox.views.tables.layout import Item, lay_out, plain_text
from toolbox.views.tables.model import Cell, Table

#: By rank. Markdown has no colours, so the third place is underlined.
MARKS = ("{}", "**{}**", "_{}_", "<ins>{}</ins>")


def as_markdown(table: Table, transpose: bool) -> str:
    layout = lay_out(table, transpose)
    count = len(layout.headings)
    headings = zip(layout.titles, map(plain_text, layout.headings), strict=True)
    lines = [
        [text.markdown(" ".join(filter(None, parts))) for parts in headings],
        [":--"] * layout.stubs + ["--:"] * (count - layout.stubs),
    ]
    for band in layout.bands:
        if band.title or (len(lines) > 2 and not transpose):
            title = f"**{text.markdown(band.title)}**" if band.title else ""
            lines.append([title] + [""] * (count - 1))
        lines += [list(map(_written, line)) for line in band.lines]
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return "\n\n".join([grid, *map(text.markdown, table.footer)]) + "\n"


def _written(item: Item) -> str:
    if isinstance(item, Cell):
        return MARKS[item.rank].format(item.text or "-")
    return text.markdown(plain_text(item))
