"""A table in LaTeX that fits the page.

Its width is estimated from its text. The gaps between columns shrink first, then the type. A
table that is still far too wide continues below itself. The paper's font is unknown here, so
LaTeX measures the result, and scales it down by whatever is left over.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from toolbox.views import text
from toolbox.views.tables.layout import Item, Layout, lay_out, plain_text, without_repeats
from toolbox.views.tables.model import Cell, Column, Row, Table
from toolbox.views.tables.symbols import symbol

#: Of a two-column paper, in points: 3.25 and 6.875 inches.
COLUMN_WIDTH, PAGE_WIDTH = 234.9, 496.9
#: The width of an em at each size, in points. Computer Modern is wider than most papers' fonts.
TYPE_SIZES = {"": 10.0, r"\small": 9.25, r"\footnotesize": 8.5, r"\scriptsize": 7.97}
#: The least and the greatest \tabcolsep, in points.
NARROW_GAP, WIDE_GAP = 2.0, 6.0
#: A table may be scaled down by this factor before it is split.
MOST_SCALING = 1.2
MARKS = ("{}", r"\textbf{{{}}}", r"\underline{{{}}}", "{}")


@dataclass(frozen=True)
class _Setting:
    size: str
    gap: float
    #: The estimate, in points.
    width: float


def as_latex(table: Table, transpose: bool) -> str:
    layout = lay_out(table, transpose)
    panels = _panels(layout)
    setting = _setting(panels)
    count = max(len(panel.headings) for panel in panels)
    texts = 2 if transpose else 1
    body = [r"\toprule"]
    for panel in panels:
        body += [
            *_panel(panel, table, count),
            r"\bottomrule" if panel is panels[-1] else r"\midrule[\heavyrulewidth]",
        ]
    if table.notes:
        # Narrower than the table in any font, so that the notes never widen it.
        room = rf"@{{}}p{{{0.8 * setting.width:.0f}pt}}@{{}}"
        notes = text.latex(" ".join(table.notes))
        body.append(r"\addlinespace[2pt]")
        body.append(rf"\multicolumn{{{count}}}{{{room}}}{{\raggedright {notes}}}")
    source = "\n".join(body)
    ticks = r"\checkmark" in source
    coloured = any(table.colour(cell) for row in table.rows for cell in row.cells)
    lines = [
        *_comments(table, setting, "booktabs,graphicx" + ",xcolor" * coloured + ",amssymb" * ticks),
        rf"\begingroup{setting.size}\setlength{{\tabcolsep}}{{{setting.gap:g}pt}}%",
        r"\providecommand{\resizebox}[3]{#3}"
        + r"\providecommand{\checkmark}{$\surd$}" * ticks
        + "%",
        r"\noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{@{{}}{'l' * texts}{'c' * (count - texts)}@{{}}}}",
        source,
        r"\end{tabular}}%",
        r"\endgroup",
    ]
    return "\n".join(lines) + "\n"


def _comments(table: Table, setting: _Setting, packages: str) -> Iterator[str]:
    if table.signatures:
        yield f"% Protocol: {text.printable(', '.join(table.signatures))}"
    yield rf"% Needs \usepackage{{{packages}}}."
    names = [section.title for section in table.sections] + table.about
    names += [block.title for block in table.blocks]
    names += [one for row in table.rows for one in [row.name, *row.about]]
    if not all(map(text.suits_pdflatex, names)):
        yield r"% Names beyond Latin need XeLaTeX and a font: for Chinese, \usepackage{xeCJK}."
    if setting.width > COLUMN_WIDTH * MOST_SCALING:
        yield "% In a paper with two columns, put it in table*."


def _panel(panel: Layout, table: Table, count: int) -> Iterator[str]:
    if any(panel.titles):
        spans = list(panel.spans())
        yield _line(
            [rf"\multicolumn{{{len(span)}}}{{c}}{{{text.latex(title)}}}" for title, span in spans]
        )
        yield " ".join(
            rf"\cmidrule({'l' if span.stop == count else 'lr'}){{{span.start + 1}-{span.stop}}}"
            for title, span in spans
            if title
        )
    yield _line([_written(item, table) for item in panel.headings])
    for band in panel.bands:
        yield r"\midrule"
        if band.title:
            yield _line(
                [rf"\multicolumn{{{count}}}{{@{{}}l}}{{\textit{{{text.latex(band.title)}}}}}"]
            )
        for line in without_repeats(band):
            yield _line([_written(item, table) for item in line])


def _line(items: Sequence[str]) -> str:
    return " & ".join(items) + r" \\"


def _written(item: Item, table: Table) -> str:
    if isinstance(item, Cell):
        number = item.text.replace("-", "$-$").replace(" ± ", r"\,$\pm$\,") or "--"
        marked = MARKS[item.rank].format(number)
        colour = table.colour(item)
        return rf"\textcolor[HTML]{{{colour}}}{{{marked}}}" if colour else marked
    if isinstance(item, Column):
        name = known.latex if (known := symbol(item)) else text.latex(item.title)
        arrow = r"$\downarrow$" if item.lower_is_better else r"$\uparrow$"
        return item.qualifier.replace(" ", "~") + name + arrow
    if isinstance(item, Row):
        name = item.latex or text.latex(item.name)
        # After \\ or \midrule, a bracket or a star would be read as part of that command.
        return "{}" * name.startswith(("[", "*")) + name + text.latex(item.suffix)
    return text.latex(item)


def _panels(layout: Layout) -> list[Layout]:
    """The fewest parts of similar length that fit. A data set is cut only if it is too wide."""
    pieces: list[Sequence[int]] = []
    for title, span in layout.spans():
        columns = [index for index in span if index >= layout.stubs]
        whole = title and _fits([layout.only(columns)])
        pieces += [columns] if whole else [[index] for index in columns]
    total = len(layout.headings) - layout.stubs
    fewest = int(_setting([layout]).width / (PAGE_WIDTH * MOST_SCALING))
    for count in range(max(1, min(fewest, total)), total + 1):
        filled: list[list[int]] = [[]]
        for piece in pieces:
            if len(filled[-1]) >= total / count:
                filled.append([])
            filled[-1] += piece
        if _fits(panels := [layout.only(columns) for columns in filled]):
            break
    return panels


def _fits(panels: Sequence[Layout]) -> bool:
    return _setting(panels).width <= PAGE_WIDTH * MOST_SCALING


def _setting(panels: Sequence[Layout]) -> _Setting:
    """The largest type that fits the page, with the widest gaps."""
    by_panel = [_column_widths(panel) for panel in panels]
    widths = [max(column) for column in zip_longest(*by_panel, fillvalue=0.0)]
    ems, gaps = sum(widths), 2 * (len(widths) - 1)
    for size, em in TYPE_SIZES.items():
        # In half points.
        gap = min(WIDE_GAP, (PAGE_WIDTH - ems * em) / gaps // 0.5 * 0.5)
        if gap > NARROW_GAP:
            return _Setting(size, gap, ems * em + gaps * gap)
    return _Setting(size, NARROW_GAP, ems * em + gaps * NARROW_GAP)


def _column_widths(panel: Layout) -> list[float]:
    """In ems. A title that is wider than its columns widens them."""
    widths = [max(map(_ems, column)) for column in zip(panel.headings, *panel.lines, strict=True)]
    for title, span in panel.spans():
        widths[span[-1]] += max(0, _ems(title) - sum(widths[span.start : span.stop]))
    return widths


def _ems(item: Item) -> float:
    if isinstance(item, Cell):
        return (len(item.text) * 0.5 - 0.22) * (1.15 if item.rank == 1 else 1)
    if isinstance(item, Column) and (known := symbol(item)):
        return known.ems + _ems(item.qualifier)
    citation = 2.0 if isinstance(item, Row) and item.latex else 0.0
    return citation + sum(
        0.3
        if letter in " .,:()[]-fijlt"
        else 0.76
        if letter.isupper()
        else 0.53 * text.width(letter)
        for letter in plain_text(item)
    )
