"""The symbols that papers use for scores, and their spelling in LaTeX and in HTML."""

from typing import NamedTuple

from toolbox.measures.registry import SEQUENCE_PREFIX
from toolbox.views.tables.model import Column


class Symbol(NamedTuple):
    latex: str
    html: str
    #: About how wide it is with its arrow.
    ems: float = 3.3


def _indexed(letter: str, greek: str, above: str = "") -> Symbol:
    upright = rf"{{\mathrm{{{above}}}}}" if len(above) > 1 else above
    return Symbol(
        rf"${letter}_\{greek}{'^' * bool(above)}{upright}$",
        f"<i>{letter}</i><sub>&{greek};</sub>" + f"<sup>{above}</sup>" * bool(above),
        ems=1.7 + 0.4 * len(above),
    )


_KINDS = {"max": "max", "mean": "mean", "adaptive": "adp", "fixed": "fix"}
SYMBOLS = {
    "s_measure": _indexed("S", "alpha"),
    "weighted_f": _indexed("F", "beta", "w"),
    "max_f_of_means": _indexed("F", "beta"),
    **{f"{kind}_f": _indexed("F", "beta", short) for kind, short in _KINDS.items()},
    **{f"{kind}_e": _indexed("E", "phi", short) for kind, short in _KINDS.items()},
    "mean_dice": Symbol("mDice", "mDice"),
    "mean_iou": Symbol("mIoU", "mIoU"),
    "davis_jf": Symbol(r"$\mathcal{J}\&\mathcal{F}$", "<i>J</i>&amp;<i>F</i>"),
    **{
        f"davis_{letter.lower()}{ending}": Symbol(
            rf"$\mathcal{{{letter}}}_\mathrm{{{word}}}$", f"<i>{letter}</i><sub>{word}</sub>"
        )
        for letter in "JF"
        for ending, word in [("", "mean"), ("_recall", "recall"), ("_decay", "decay")]
    },
}


def symbol(column: Column) -> Symbol | None:
    return SYMBOLS.get(column.score.removeprefix(SEQUENCE_PREFIX))
