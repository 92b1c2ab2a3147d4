"""A table in LaTeX, for booktabs."""

from collections.abc import Iterator, Sequence

from toolbox.views import text
from toolbox.views.tables.fitting import Setting, setting_for, split_to_fit
from toolbox.views.tables.layout import Item, Layout, lay_out, without_repeats
from toolbox.views.tables.model import Cell, Column, Row, Table
from toolbox.views.tables.symbols import symbol

#: By rank. The third place has only its colour.
MARKS = ("{}", r"\textbf{{{}}}", r"\underline{{{}}}", "{}")


def as_latex(table: Table, transpose: bool) -> str:
    panels = split_to_fit(lay_out(table, transpose))
    setting = setting_for(panels)
    tabular = "\n".join(_tabular(table, panels, setting, flush_left=2 if transpose else 1))
    has_ticks = r"\checkmark" in tabular
    coloured = any(table.colour(cell) for row in table.rows for cell in row.cells)
    packages = "booktabs,graphicx" + ",xcolor" * coloured + ",amssymb" * has_ticks
    # With these, a paper that loads neither graphicx nor amssymb compiles too.
    stand_ins = r"\providecommand{\resizebox}[2]{}"
    stand_ins += r"\providecommand{\checkmark}{$\surd$}" * has_ticks
    lines = [
        *_comments(table, setting, packages),
        rf"\begingroup{setting.size}\setlength{{\tabcolsep}}{{{setting.gap:g}pt}}{stand_ins}%",
        r"\noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        tabular + "}%",
        r"\endgroup",
    ]
    return "\n".join(lines) + "\n"


def _tabular(
    table: Table, panels: Sequence[Layout], setting: Setting, flush_left: int
) -> Iterator[str]:
    count = max(len(panel.headings) for panel in panels)
    yield rf"\begin{{tabular}}{{@{{}}{'l' * flush_left}{'c' * (count - flush_left)}@{{}}}}"
    for panel in panels:
        yield r"\toprule" if panel is panels[0] else r"\midrule[\heavyrulewidth]"
        yield from _panel(panel, table, count)
    yield r"\bottomrule"
    if table.notes:
        # Narrower than the table in any font, so that the notes never widen it.
        room = rf"@{{}}p{{{0.8 * setting.width:.0f}pt}}@{{}}"
        yield r"\addlinespace[2pt]"
        yield _spanning(count, room, r"\raggedright " + text.latex(" ".join(table.notes)))
    yield r"\end{tabular}"


def _spanning(count: int, alignment: str, content: str) -> str:
    return rf"\multicolumn{{{count}}}{{{alignment}}}{{{content}}}"


def _comments(table: Table, setting: Setting, packages: str) -> Iterator[str]:
    if table.signatures:
        yield f"% Protocol: {text.printable(', '.join(table.signatures))}"
    yield rf"% Needs \usepackage{{{packages}}}."
    names = [section.title for section in table.sections] + table.about
    names += [block.title for block in table.blocks]
    names += [one for row in table.rows for one in [row.name, *row.about]]
    if not all(map(text.suits_pdflatex, names)):
        yield r"% Names beyond Latin need XeLaTeX and a font: for Chinese, \usepackage{xeCJK}."
    if setting.needs_both_columns:
        yield "% In a paper with two columns, put it in table*."


def _panel(panel: Layout, table: Table, count: int) -> Iterator[str]:
    if any(panel.titles):
        spans = list(panel.spans())
        yield _line([_spanning(len(span), "c", text.latex(title)) for title, span in spans])
        yield " ".join(
            rf"\cmidrule({'l' if span.stop == count else 'lr'}){{{span.start + 1}-{span.stop}}}"
            for title, span in spans
            if title
        )
    yield _line([_written(item, table) for item in panel.headings])
    for band in panel.bands:
        yield r"\midrule"
        if band.title:
            yield _line([_spanning(count, "@{}l", rf"\textit{{{text.latex(band.title)}}}")])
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
