"""How each method looks: its colour, dashes and marker.

The looks are dealt out in the order of the names, to all methods in the results. So a method
keeps its look when a figure shows only some methods or data sets, or shows it under another name.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from matplotlib.colors import is_color_like, to_hex

from toolbox.errors import InputError
from toolbox.named import counting_order, select_names
from toolbox.results.collection import Collection

#: The first ten are from Okabe and Ito's and Paul Tol's palettes for colour-blind readers, without
#: the palest. The second ten are only used together with dots in the line.
COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"),
    *("#56b4e9", "#332288", "#882255", "#999933", "#666666"),
    *("#ee3377", "#117733", "#8c510a", "#7b3fe4", "#00b5ad"),
    *("#a50f15", "#66a61e", "#004c6d", "#aa4499", "#b8860b"),
)
#: Lengths of ink and gap, in line widths. The first is a solid line.
DASHES = ((), (4, 1.5), (1, 1.2), (4, 1.2, 1, 1.2), (8, 2), (4, 1.2, 1, 1.2, 1, 1.2))
METHODS_PER_DASH = 5
MARKERS = "os^vD<>pPXd"


@dataclass(frozen=True)
class Style:
    colour: str
    dashes: tuple[float, ...]
    marker: str
    #: Where along a curve the markers start, from 0 to 1, so that neighbours' do not collide.
    phase: float
    emphasised: bool = False

    def line(self) -> dict[str, Any]:
        """Keywords for `Axes.plot`."""
        return {
            "color": self.colour,
            "linestyle": (0, self.dashes) if self.dashes else "-",
            "linewidth": 1.7 if self.emphasised else 0.8,
            "marker": self.marker,
            "markersize": 3.6 if self.emphasised else 2.6,
            "markerfacecolor": "white" if self.dashes else self.colour,
            "markeredgewidth": 0.5,
            "zorder": 4 if self.emphasised else 3,
        }


def styles(
    runs: Collection, emphasise: str | None = None, colours: Mapping[str, str] | None = None
) -> dict[str, Style]:
    """The look of each method, by display name. No two share a colour while one is left unused.

    Args:
        runs: The methods to show.
        emphasise: The method to draw thick, black and on top.
        colours: The user's own colours, by method.
    """
    found = {method: _style_at(place) for method, place in _places(runs).items()}
    chosen = {}
    for method in methods_called(runs, emphasise) if emphasise else []:
        found[method] = replace(found[method], dashes=(), emphasised=True)
        chosen[method] = "#000000"
    for name, colour in (colours or {}).items():
        chosen |= dict.fromkeys(methods_called(runs, name), _checked(colour))
    unused, clashing = [colour for colour in COLOURS if colour not in chosen.values()], []
    for method in (method for method in found if method not in chosen):
        if found[method].colour in unused:
            unused.remove(found[method].colour)
        else:
            clashing.append(method)
    chosen |= zip(clashing, unused, strict=False)
    return {m: replace(style, colour=chosen.get(m, style.colour)) for m, style in found.items()}


def methods_called(runs: Collection, name: str) -> list[str]:
    """The display names that a user means by a display name, or by the name before `--rename`."""
    renamed = [method for (method, _), run in runs.runs.items() if run.method == name]
    if renamed and name not in runs.methods:
        return list(dict.fromkeys(renamed))
    return select_names(name, runs.methods, "method")


def _places(runs: Collection) -> dict[str, int]:
    """Each shown method's place in the order of all methods. Those without curves come last."""
    with_curves = {run.method for run in runs.all_runs if run.curves}
    order = sorted(
        {run.method for run in runs.all_runs},
        key=lambda method: (method not in with_curves, counting_order(method), method),
    )
    usual = {method: order.index(run.method) for (method, _), run in runs.runs.items()}
    places: dict[str, int] = {}
    spare = count(len(order))
    for method in sorted(usual, key=lambda method: (usual[method], method)):
        # Under --mix-protocols, one name can stand for two methods.
        places[method] = next(spare) if usual[method] in places.values() else usual[method]
    return places


def _style_at(place: int) -> Style:
    return Style(
        colour=COLOURS[place % len(COLOURS)],
        dashes=DASHES[place // METHODS_PER_DASH % len(DASHES)],
        marker=MARKERS[place % len(MARKERS)],
        phase=place * 0.618 % 1,  # Steps of the golden ratio stay evenly spread.
    )


def _checked(colour: str) -> str:
    if not is_color_like(colour):
        raise InputError(f"{colour!r} is not a colour; give a name such as red, or #RRGGBB")
    return to_hex(colour)
