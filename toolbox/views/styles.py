"""How each method looks. The look follows from the name, so it is the same in every figure."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from matplotlib.colors import is_color_like

from toolbox.errors import InputError
from toolbox.named import select_names

#: From Okabe and Ito's and Paul Tol's palettes for colour-blind readers, without the palest.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00"),
    *("#56B4E9", "#332288", "#882255", "#999933", "#555555"),
)
DASHES = ((), (5, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (2.5, 1.5), (9, 2), (5, 1.2, 1, 1.2, 1, 1.2))
MARKERS = "os^vD<>pP*Xd"


@dataclass(frozen=True)
class Style:
    colour: str
    dashes: tuple[float, ...]
    marker: str
    filled: bool
    #: Where along a curve the markers start, from 0 to 1, so that neighbours' do not collide.
    phase: float
    emphasised: bool = False

    def line(self) -> dict[str, Any]:
        """Keywords for `Axes.plot`."""
        return {
            "color": self.colour,
            "linestyle": (0, self.dashes) if self.dashes else "-",
            "linewidth": 2.1 if self.emphasised else 1.0,
            "marker": self.marker,
            "markersize": (4.5 if self.emphasised else 3.2) * (1.35 if self.marker == "*" else 1),
            "markerfacecolor": self.colour if self.filled else "white",
            "markeredgewidth": 0.6,
            "zorder": 4 if self.emphasised else 3,
        }


def styles(
    methods: Iterable[str], emphasise: str | None = None, colours: Mapping[str, str] | None = None
) -> dict[str, Style]:
    """If two names would look alike in grey print, the later in the alphabet changes its dashes."""
    found: dict[str, Style] = {}
    taken = set()
    for method in sorted(methods):
        digest = hashlib.sha256(method.encode(errors="backslashreplace")).digest()
        filled = digest[3] % 2 == 0
        looks = [
            (DASHES[(digest[1] + d) % len(DASHES)], MARKERS[(digest[2] + m) % len(MARKERS)], filled)
            for m, d in product(range(len(MARKERS)), range(len(DASHES)))
        ]
        look = next((one for one in looks if one not in taken), looks[0])
        taken.add(look)
        found[method] = Style(COLOURS[digest[26] % len(COLOURS)], *look, phase=digest[4] / 256)
    for method in select_names(emphasise or [], list(found), "method"):
        found[method] = replace(found[method], colour="black", dashes=(), emphasised=True)
    for name, colour in (colours or {}).items():
        if not is_color_like(colour):
            raise InputError(f"{colour!r} is not a colour; give a name such as red, or #RRGGBB")
        for method in select_names(name, list(found), "method"):
            found[method] = replace(found[method], colour=colour)
    return found
