"""The list of scores. A new score is one decorated function; its name is the function's."""

import difflib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeVar

from toolbox.errors import InputError

Formula = TypeVar("Formula", bound=Callable[..., Any])

#: Marks the mean over a video set's sequences, as against the mean over its frames.
SEQUENCE_PREFIX = "sequence_"
#: Tables open with these; the other scores follow in the order of their definition.
HEADLINE = (
    *("mae", "s_measure", "weighted_f", "adaptive_f", "fixed_f", "mean_f", "max_f"),
    *("adaptive_e", "mean_e", "max_e"),
)


class Source(Enum):
    """What a score's function takes."""

    #: A `Batch`, giving one value per pair. A data set's score is their mean.
    STATISTICS = auto()
    #: A `Pair` of images, giving one value. Likewise averaged. Computed only if asked for.
    PIXELS = auto()
    #: `Curves`: each image's own, and for the data set the mean curves.
    CURVES = auto()
    #: A data set's `Pool`. There is no value per image.
    POOL = auto()


@dataclass(frozen=True)
class Score:
    label: str
    source: Source
    formula: Callable[..., Any]
    lower_is_better: bool = False
    #: If its curve needs pixels: the function, named as the curve, that gives it for a `Pair`.
    pixel_curve: Callable[..., Any] | None = None

    @property
    def needs_pixels(self) -> bool:
        return self.source is Source.PIXELS or self.pixel_curve is not None


SCORES: dict[str, Score] = {}


def score(
    label: str, source: Source, *, lower_is_better: bool = False
) -> Callable[[Formula], Formula]:
    def register(formula: Formula) -> Formula:
        SCORES[formula.__name__] = Score(label, source, formula, lower_is_better)
        return formula

    return register


def mean_and_max(
    name: str, label: str, curve: str, pixel_curve: Callable[..., Any] | None = None
) -> None:
    """Register `mean_<name>` and `max_<name>`, the two scores of one curve."""
    formulas = {
        "mean": lambda curves: curves[curve].sum(axis=-1) / curves[curve].shape[-1],
        "max": lambda curves: curves[curve].max(axis=-1),
    }
    for kind, formula in formulas.items():
        SCORES[f"{kind}_{name}"] = Score(
            f"{kind} {label}", Source.CURVES, formula, pixel_curve=pixel_curve
        )


def select(metrics: str | Iterable[str] | None) -> tuple[str, ...]:
    """Score names from a list or a comma-separated text. `default` and `all` stand for many."""
    everything = dict.fromkeys([*HEADLINE, *SCORES])
    chosen: list[str] = []
    for name in split_names("default" if metrics is None else metrics):
        if name in ("default", "all"):
            chosen += [one for one in everything if name == "all" or not SCORES[one].needs_pixels]
        elif name in SCORES:
            chosen.append(name)
        else:
            raise InputError(unknown_score(name, everything))
    if not chosen:
        raise InputError("no score was named; name some, or `default`, or `all`")
    return tuple(dict.fromkeys(chosen))


def split_names(names: str | Iterable[str]) -> list[str]:
    return (names if isinstance(names, str) else ",".join(names)).replace(",", " ").split()


def unknown_score(name: str, known: Iterable[str]) -> str:
    known = list(known)
    guess = difflib.get_close_matches(name, known, n=1)
    hint = f" Did you mean {guess[0]}?" if guess else ""
    return f"there is no score {name!r} here.{hint} Choose from: {', '.join(known)}"


def label(name: str) -> str:
    """A column heading. Scores that this version does not know go by their name."""
    plain = name.removeprefix(SEQUENCE_PREFIX)
    text = SCORES[plain].label if plain in SCORES else plain
    return text if plain == name else f"seq. {text}"


def lower_is_better(name: str) -> bool:
    known = SCORES.get(name.removeprefix(SEQUENCE_PREFIX))
    return known is not None and known.lower_is_better
