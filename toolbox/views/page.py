"""Figures at print size: one panel per data set, a legend beneath, fonts embedded."""

import io
import logging
import math
import os
import re
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from toolbox.errors import InputError
from toolbox.views import text
from toolbox.views.styles import Style

log = logging.getLogger("toolbox")

#: Of a two-column paper, in inches.
WIDTHS = {"column": 3.25, "page": 6.875}
FORMATS = ("pdf", "svg", "png")
FONT, FONT_SIZE, TITLE_SIZE = "DejaVu Sans", 7, 8
#: Bold text is up to this much wider.
BOLD_WIDTH = 1.18
LINE_HEIGHT = FONT_SIZE * 1.2 / 72
#: In inches: what a panel's ticks and labels take across and down, besides its title. The layout
#: engine places them; these only decide the figure's height.
TICKS_ACROSS, TICKS_DOWN = 0.32, 0.38
#: The least width of a panel with its ticks, and the greatest height of one without, in inches.
NARROWEST_PANEL, TALLEST_PANEL = 1.1, 2.3
#: The width of a legend's sample line with its gaps, in inches.
LEGEND_SAMPLE = 0.42
#: A legend is made with this label and then gets the real ones. Older releases of matplotlib
#: would drop a label that starts with an underscore.
NO_LABEL = "?"
#: These remark on a fallback font's weights and tables, which no user can act on.
NOISY_LOGGERS = ("fontTools", "matplotlib.font_manager")

_RC: dict[str, Any] = {
    "font.size": FONT_SIZE,
    "axes.titlesize": TITLE_SIZE,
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
    "figure.constrained_layout.h_pad": 0.02,
    "figure.constrained_layout.w_pad": 0.02,
    "figure.constrained_layout.wspace": 0.06,
    "legend.frameon": False,
    "legend.borderpad": 0.1,
    "legend.borderaxespad": 0.1,
    "legend.handlelength": 2.8,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1,
    "legend.labelspacing": 0.35,
    "pdf.fonttype": 42,
    "image.composite_image": False,
    "svg.hashsalt": "sod-toolbox",
    "axes.formatter.useoffset": False,
}
#: Without dates, the same results give the same bytes.
_METADATA = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}
#: matplotlib's settings belong to the whole process, so two threads take turns to change them.
_SETTINGS_LOCK = threading.RLock()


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
    """Our settings, with fonts for those names. The caller's settings come back afterwards."""
    with _SETTINGS_LOCK, warnings.catch_warnings(), ExitStack() as restoring:
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `font_families` says so, once.
        for logger in map(logging.getLogger, NOISY_LOGGERS):
            restoring.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        with matplotlib.style.context(["default", {**_RC, "font.family": font_families(names)}]):
            yield


def inches(width: str | float) -> float:
    """The width of a figure, from `column`, `page` or a number."""
    with suppress(ValueError):
        if 2 <= (number := WIDTHS.get(str(width)) or float(width)) <= 30:
            return number
    raise InputError(f"the width must be column, page or 2 to 30 inches, not {width!r}")


def text_width(label: str, size: float = FONT_SIZE) -> float:
    """In inches."""
    font = font_manager.FontProperties(size=size)
    sizes = (
        text_to_path.get_text_width_height_descent(one, font, False) for one in label.split("\n")
    )
    return float(max(size[0] for size in sizes)) / 72


def fitted(name: str, room: float, size: float = FONT_SIZE) -> str:
    """The name as a label, broken into lines of at most `room` inches."""
    plain = text.printable(name)
    if text_width(plain, size) <= room:
        return text.matplotlib(plain)
    lines = [""]
    for word in words(plain):
        for part in [word] if text_width(word.strip(), size) <= room else word:
            if lines[-1] and text_width((lines[-1] + part).strip(), size) > room:
                lines.append("")
            lines[-1] += part
    return "\n".join(text.matplotlib(line.strip()) for line in lines)


def words(name: str) -> list[str]:
    """The name, cut after each place where a line may break."""
    return re.findall(r"[^ _-]+[ _-]*|[ _-]+", name)


@dataclass(frozen=True)
class Sheet:
    """What the figures of one call share."""

    #: In inches.
    width: float
    #: By method.
    looks: Mapping[str, Style]
    #: Panels in a row. None stands for as many as fit.
    columns: int | None = None

    def __post_init__(self) -> None:
        if self.columns is not None and self.columns < 1:
            raise InputError(f"--columns must be at least 1, not {self.columns}")

    def panels(
        self,
        titles: Sequence[str],
        x_label: str,
        y_label: str = "",
        *,
        legend: Mapping[str, Style] | None = None,
        row_labels: Sequence[str] = (),
    ) -> tuple[Figure, list[Axes]]:
        """A figure with one empty panel for each title.

        Args:
            titles: The data sets' names.
            x_label: Shown under every panel.
            y_label: Shown left of each row of panels.
            legend: The looks to explain under the panels, by label.
            row_labels: If given, each panel is a list of rows, and these name the rows.
        """
        labels = [fitted(label, self.width * 0.4) for label in row_labels]
        room = self.width - max(map(text_width, labels), default=LINE_HEIGHT)
        rows, columns = self._grid(len(titles), room)
        inner_width = room / columns - TICKS_ACROSS
        titles = [fitted(title, inner_width, TITLE_SIZE) for title in titles]
        if labels:
            inner_height = len(labels) * (most_lines(labels) * LINE_HEIGHT + 0.04)
        else:
            inner_height = min(inner_width * 0.95, TALLEST_PANEL)
        height = rows * (inner_height + TICKS_DOWN + most_lines(titles) * LINE_HEIGHT * 1.15)

        figure = Figure((self.width, height), layout="constrained")
        grid, panels = figure.add_gridspec(rows, columns), []
        for index, title in enumerate(titles):
            starts_row = index % columns == 0
            axes = figure.add_subplot(grid[index], title=title, xlabel=x_label)
            axes.set_ylabel(y_label if starts_row else "")
            axes.xaxis.set_major_locator(_ticks(inner_width / 0.28))
            if labels:
                named = labels if starts_row else []
                axes.set_yticks(range(len(named)), named)
                axes.set_ylim(len(labels) - 0.5, -0.5)
            else:
                axes.yaxis.set_major_locator(_ticks(inner_height / 0.18))
            panels.append(axes)
        if legend:
            box = self._add_legend(figure, legend).get_window_extent()
            figure.set_figheight(height + box.height / figure.dpi)
        return figure, panels

    def _grid(self, panels: int, room: float) -> tuple[int, int]:
        """Rows and columns: one row if the panels fit, else rows of even length."""
        if self.columns is None:
            rows = math.ceil(panels / max(1, int(room / NARROWEST_PANEL)))
            return rows, math.ceil(panels / rows)
        columns = min(self.columns, panels)
        if room / columns < 2 * TICKS_ACROSS:
            raise InputError(
                f"{columns} panels do not fit into {self.width:g} inches; "
                "give fewer --columns or a greater --width"
            )
        return math.ceil(panels / columns), columns

    def _add_legend(self, figure: Figure, looks: Mapping[str, Style]) -> Legend:
        labels = [fitted(label, (self.width - LEGEND_SAMPLE) / BOLD_WIDTH) for label in looks]
        widths = [
            text_width(label) * (BOLD_WIDTH if style.emphasised else 1.02) + LEGEND_SAMPLE
            for label, style in zip(labels, looks.values(), strict=True)
        ]
        # The fewest rows that fit. matplotlib fills the columns as `array_split` does.
        for rows in range(1, len(labels) + 1):
            columns = math.ceil(len(labels) / rows)
            if sum(map(max, np.array_split(widths, columns))) <= self.width:
                break
        samples = [Line2D([], [], **style.line()) for style in looks.values()]
        legend = figure.legend(
            samples, [NO_LABEL] * len(labels), loc="outside lower center", ncols=columns
        )
        for entry, label, style in zip(legend.get_texts(), labels, looks.values(), strict=True):
            entry.set(text=label, fontweight="bold" if style.emphasised else "normal")
        return legend


def _ticks(most: float) -> MaxNLocator:
    return MaxNLocator(min(7, max(2, round(most))), steps=[1, 2, 5, 10])


def most_lines(labels: Sequence[str]) -> int:
    return max((label.count("\n") + 1 for label in labels), default=0)


def lay_out(figure: Figure) -> None:
    """Run the layout engine and then take it off, or each file would draw the figure twice."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)


def render(figure: Figure, format: str, dpi: float = 300) -> bytes:
    """The figure's file."""
    lay_out(figure)
    figure.savefig(buffer := io.BytesIO(), format=format, dpi=dpi, metadata=_METADATA[format])
    return buffer.getvalue()
