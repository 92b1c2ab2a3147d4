"""How a LaTeX table fits the page.

Its width is estimated from its text. The gaps between columns shrink first, then the type. A
table that is still far too wide continues below itself. The paper's font is unknown here, so
LaTeX measures the result, and scales it down by whatever is left over.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from toolbox.views import text
from toolbox.views.tables.layout import Item, Layout, plain_text
from toolbox.views.tables.model import Cell, Column, Row
from toolbox.views.tables.symbols import symbol

#: Of a two-column paper, in points: 3.25 and 6.875 inches.
COLUMN_WIDTH, PAGE_WIDTH = 234.9, 496.9
#: The width of an em at each size, in points. Computer Modern is wider than most papers' fonts.
TYPE_SIZES = {"": 10.0, r"\small": 9.25, r"\footnotesize": 8.5, r"\scriptsize": 7.97}
#: The least and the greatest \tabcolsep, in points.
NARROW_GAP, WIDE_GAP = 2.0, 6.0
#: A table may be scaled down by this factor before it is split.
MOST_SCALING = 1.2


@dataclass(frozen=True)
class Setting:
    size: str
    gap: float
    #: The estimate, in points.
    width: float

    @property
    def needs_both_columns(self) -> bool:
        return self.width > COLUMN_WIDTH * MOST_SCALING


def split_to_fit(layout: Layout) -> list[Layout]:
    """The fewest parts of similar length that fit. A data set is cut only if it is too wide."""
    pieces: list[Sequence[int]] = []
    for title, span in layout.spans():
        columns = [index for index in span if index >= layout.stubs]
        whole = title and _fits([layout.only(columns)])
        pieces += [columns] if whole else [[index] for index in columns]
    total = len(layout.headings) - layout.stubs
    fewest = int(setting_for([layout]).width / (PAGE_WIDTH * MOST_SCALING))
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
    return setting_for(panels).width <= PAGE_WIDTH * MOST_SCALING


def setting_for(panels: Sequence[Layout]) -> Setting:
    """The largest type that fits the page, with the widest gaps."""
    by_panel = [_column_widths(panel) for panel in panels]
    widths = [max(column) for column in zip_longest(*by_panel, fillvalue=0.0)]
    ems, gaps = sum(widths), 2 * (len(widths) - 1)
    for size, em in TYPE_SIZES.items():
        # In half points.
        gap = min(WIDE_GAP, (PAGE_WIDTH - ems * em) / gaps // 0.5 * 0.5)
        if gap > NARROW_GAP:
            return Setting(size, gap, ems * em + gaps * gap)
    return Setting(size, NARROW_GAP, ems * em + gaps * NARROW_GAP)


def _column_widths(panel: Layout) -> list[float]:
    """In ems. A title that is wider than its columns widens them."""
    widths = [max(map(_ems, column)) for column in zip(panel.headings, *panel.lines, strict=True)]
    for title, span in panel.spans():
        widths[span[-1]] += max(0, _ems(title) - sum(widths[span.start : span.stop]))
    return widths


def _ems(item: Item) -> float:
    if isinstance(item, Cell):
        # A digit takes half an em, the point less, and bold type 15% more.
        return (len(item.text) * 0.5 - 0.22) * (1.15 if item.rank == 1 else 1)
    if isinstance(item, Column) and (known := symbol(item)):
        return known.ems + _ems(item.qualifier)
    citation = 2.0 if isinstance(item, Row) and item.latex else 0.0
    return citation + sum(map(_letter_ems, plain_text(item)))


def _letter_ems(letter: str) -> float:
    if letter in " .,:()[]-fijlt":
        return 0.3
    return 0.76 if letter.isupper() else 0.53 * text.width(letter)
