"""Figures at print size: one panel per data set, a legend beneath, fonts embedded.

The layout is worked out in inches. matplotlib's own engines would draw each figure twice.
"""

import io
import logging
import math
import os
import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import matplotlib.style
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from toolbox.errors import InputError
from toolbox.views import text
from toolbox.views.styles import Style

log = logging.getLogger("toolbox")

#: Of a two-column paper, in inches.
WIDTHS = {"column": 3.25, "page": 6.875}
FORMATS = ("pdf", "svg", "png")
FONT, FONT_SIZE = "DejaVu Sans", 7
LINE_HEIGHT = FONT_SIZE * 1.2 / 72
#: Room around a panel for its ticks, labels and title, and the least width of a panel with it.
LEFT, RIGHT, BELOW, ABOVE, NARROWEST = 0.46, 0.1, 0.38, 0.08, 2.1
LEGEND_HANDLE = 0.48

_RC: dict[str, Any] = {
    "font.size": FONT_SIZE,
    "axes.titlesize": FONT_SIZE + 1,
    "axes.titlepad": 3,
    "axes.titley": 1,
    "axes.labelpad": 2,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "grid.color": "0.9",
    "grid.linewidth": 0.4,
    **{
        f"{axis}tick.major.{k}": v
        for axis in "xy"
        for k, v in [("size", 2), ("pad", 2), ("width", 0.6)]
    },
    "pdf.fonttype": 42,
    "svg.hashsalt": "sod-toolbox",
    "savefig.dpi": 300,
}
#: Without dates, the same results give the same bytes.
_METADATA = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


def font_families(names: Iterable[str]) -> list[str]:
    """The default font, then installed fonts that have the characters which it lacks."""
    return list(_font_families("".join(sorted(set(text.printable("".join(names)))))))


@cache
def _font_families(characters: str) -> tuple[str, ...]:
    def lacking(path: str, wanted: str) -> str:
        font = font_manager.get_font(path)
        return "".join(one for one in wanted if not font.get_char_index(ord(one)))

    families, missing = [FONT], lacking(font_manager.findfont(FONT), characters)
    # The files themselves are searched: matplotlib's list misses fonts installed after it was made.
    paths = font_manager.findSystemFonts() if missing else []
    for path in sorted(paths, key=_unlike_the_default):
        with suppress(OSError, RuntimeError):
            if missing and (left := lacking(path, missing)) != missing:
                font_manager.fontManager.addfont(path)
                families.append(font_manager.get_font(path).family_name)
                missing = left
    if missing:
        log.warning(
            f"no installed font has {missing}, so figures show boxes; install one, such as "
            "WenQuanYi Micro Hei for Chinese, and run `plot`"
        )
    return tuple(families)


def _unlike_the_default(path: str) -> tuple[bool, bool, str]:
    """Puts regular sans-serif fonts first, going by their file names."""
    name = os.path.basename(path).lower()
    return not re.search("sans|hei|gothic", name), bool(re.search("bold|italic", name)), path


@contextmanager
def house_style(names: Iterable[str]) -> Iterator[None]:
    settings = {**_RC, "font.family": font_families(names)}
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # Said once, above.
        # These remark on a fallback font's weights and tables, which no user can act on.
        for name in ("fontTools", "matplotlib.font_manager"):
            logging.getLogger(name).setLevel(logging.ERROR)
        yield


def inches(width: str | None, panels: int) -> float:
    if width is None or width in WIDTHS:
        return WIDTHS[width or ("column" if panels == 1 else "page")]
    with suppress(ValueError):
        if 2 <= float(width) <= 30:
            return float(width)
    raise InputError(f"the width must be column, page or 2 to 30 inches, not {width!r}")


def text_width(label: str) -> float:
    font = font_manager.FontProperties(size=FONT_SIZE)
    sizes = (
        text_to_path.get_text_width_height_descent(one, font, False) for one in label.split("\n")
    )
    return float(max(size[0] for size in sizes)) / 72


def fitted(name: str, room: float) -> str:
    """The name as a label, broken into lines of at most `room` inches."""
    plain = text.printable(name)
    if (needed := text_width(plain)) <= room:
        return text.matplotlib(plain)
    lines = textwrap.wrap(plain, max(1, int(len(plain) * room / needed * 0.9)))
    return "\n".join(map(text.matplotlib, lines))


def panels(
    titles: Sequence[str],
    width: float,
    *,
    legend: Mapping[str, Style] | None = None,
    row_labels: Sequence[str] = (),
    long_ticks: bool = False,
) -> tuple[Figure, list[Axes]]:
    """With `row_labels`, panels are lists of rows, named at the left of the page."""
    labels = [fitted(label, width * 0.4) for label in row_labels]
    margin = max(map(text_width, labels)) + 0.05 if labels else 0
    left, narrowest = (0.1, 1.1) if labels else (LEFT + 0.12 * long_ticks, NARROWEST)
    rows = math.ceil(len(titles) / max(1, int((width - margin) / narrowest)))
    columns = math.ceil(len(titles) / rows)
    cell_width = (width - margin) / columns
    inner_width = cell_width - left - RIGHT - 0.07 * long_ticks
    inner_height = min(inner_width * 0.9, 3.0)
    if labels:
        inner_height = len(labels) * (_most_lines(labels) * LINE_HEIGHT + 0.04)
    titles = [fitted(title, inner_width * 0.85) for title in titles]
    cell_height = BELOW + inner_height + ABOVE + _most_lines(titles) * LINE_HEIGHT * 1.15

    entries = [fitted(method, width - LEGEND_HANDLE - 0.1) for method in legend or ()]
    entry_width = max(map(text_width, entries), default=0) * 1.05 + LEGEND_HANDLE
    legend_rows = math.ceil(len(entries) / max(1, int(width / entry_width)))
    legend_height = legend_rows * (_most_lines(entries) * LINE_HEIGHT + 0.035) + 0.04 * bool(
        entries
    )

    height = rows * cell_height + legend_height
    figure, axes = Figure((width, height)), []
    for index, title in enumerate(titles):
        row, column = divmod(index, columns)
        x, y = margin + column * cell_width + left, height - (row + 1) * cell_height + BELOW
        panel = figure.add_axes((x / width, y / height, inner_width / width, inner_height / height))
        panel.set_title(title)
        if labels:
            panel.set_ylim(len(labels) - 0.5, -0.5)
            named = labels if column == 0 else []
            panel.set_yticks(range(len(named)), named)
        axes.append(panel)
    if legend:
        box = figure.legend(
            [Line2D([], [], **style.line()) for style in legend.values()],
            entries,
            loc="upper center",
            bbox_to_anchor=(0.5, legend_height / height),
            ncols=math.ceil(len(entries) / legend_rows),
            **LEGEND_STYLE,
        )
        for label, style in zip(box.get_texts(), legend.values(), strict=True):
            label.set_fontweight("bold" if style.emphasised else "normal")
    return figure, axes


LEGEND_STYLE: dict[str, Any] = {
    "frameon": False,
    "borderpad": 0,
    "borderaxespad": 0,
    "handlelength": 3.4,
    "handletextpad": 0.5,
    "columnspacing": 1,
    "labelspacing": 0.35,
}


def _most_lines(labels: Sequence[str]) -> int:
    return max((label.count("\n") + 1 for label in labels), default=0)


def render(figure: Figure, format: str) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format=format, metadata=_METADATA[format])
    return buffer.getvalue()
