"""The list of scores and curves, with all that other code needs to know about each.

A new score is one function under `@register`. Its name is the function's.
"""

import difflib
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeVar

import numpy as np

from toolbox.errors import InputError
from toolbox.named import Curves
from toolbox.notes import Note

Formula = TypeVar("Formula", bound=Callable[..., Any])

#: Marks the mean over a video set's sequences, as against the mean over its frames.
SEQUENCE_PREFIX = "sequence_"
#: Tables open with these; the other scores follow in the order of their definition.
HEADLINE = (
    *("mae", "s_measure", "weighted_f", "adaptive_f", "fixed_f", "mean_f", "max_f"),
    *("adaptive_e", "mean_e", "max_e"),
)
#: The bounds of a share, and of a distance or a count.
SHARE, UNBOUNDED = (0.0, 1.0), (0.0, math.inf)
#: For the families that papers most often print under one word: which kind they mean.
WHO_PRINTS = {
    "dice": "Polyp papers that use PraNet's scripts print mean_dice as mDice. Most other medical "
    "papers print fixed_dice, and papers on skin lesions pooled_fixed_dice",
    "iou": "Polyp papers that use PraNet's scripts print mean_iou as mIoU. Papers on mirrors and "
    "glass print fixed_iou, and papers on skin lesions pooled_fixed_iou",
    "ber": "Papers on shadows print pooled_fixed_ber, and papers on mirrors and glass fixed_ber. "
    "Both multiply it by 100, and do not stretch the maps (--no-normalize)",
    "f": "Most papers on salient objects print max_f, but that of BASNet, F3Net and MINet is "
    "max_f_of_means. The mean F of F3Net and MINet is adaptive_f. Papers on camouflage mostly "
    "print weighted_f, which is another score",
    "e": "Papers on camouflage mostly print mean_e, polyp papers max_e, and F3Net and LDF "
    "adaptive_e",
}


class Reads(Enum):
    """What the function of a score or curve takes."""

    #: A `Batch` of statistics, giving one value per pair. A data set's score is their mean.
    STATISTICS = auto()
    #: A `Pair` of images, giving one value, which is averaged too. Computed only if asked for.
    PIXELS = auto()
    #: `Curves`: each image's own, and for the data set the mean curves.
    CURVES = auto()
    #: A data set's `Pool`. There is no value per image.
    POOL = auto()
    #: Another score's values on the frames of one sequence, in counting order. A data set's
    #: score is the mean over its sequences, and there is no value per image.
    FRAMES = auto()


@dataclass(frozen=True)
class Curve:
    reads: Reads
    formula: Callable[..., Any]
    #: Its length. None stands for the protocol's number of thresholds.
    points: int | None = None


@dataclass(frozen=True)
class Score:
    label: str
    reads: Reads
    formula: Callable[..., Any]
    #: What papers call by one word: "f" for `max_f`, `adaptive_f` and the other kinds of F.
    family: str
    lower_is_better: bool = False
    #: The least and the greatest value. Only a score that ends at 1 is printed as a percentage.
    bounds: tuple[float, float] = SHARE
    #: The curves that the formula reads.
    curves: tuple[str, ...] = ()
    #: For `Reads.FRAMES`, the score whose values the formula takes.
    frames_of: str | None = None
    #: Whether a data set's value is the mean of its images' values. A curve's maximum is not.
    mean_over_images: bool = True
    #: Whether `default` stands for it. No score on pixels is a default.
    default: bool = True
    needs_photos: bool = False
    #: The kernels take the two sums of weighted F only for a score that needs them.
    needs_weighted_sums: bool = False
    #: A note on images that is made only when this score is computed.
    note: Note | None = None

    @property
    def per_image(self) -> bool:
        """Whether each image has a value of its own."""
        return self.reads not in (Reads.POOL, Reads.FRAMES)

    @property
    def needs_pixels(self) -> bool:
        if self.frames_of:
            return SCORES[self.frames_of].needs_pixels
        curves = (CURVES[name] for name in self.curves if name in CURVES)
        return self.reads is Reads.PIXELS or any(one.reads is Reads.PIXELS for one in curves)


SCORES: dict[str, Score] = {}
CURVES: dict[str, Curve] = {}


def register(
    label: str, reads: Reads, *, name: str | None = None, family: str | None = None, **facts: Any
) -> Callable[[Formula], Formula]:
    """Add a score. `facts` are further fields of `Score`, and its family is by default its name."""

    def add(formula: Formula) -> Formula:
        own = name or formula.__name__
        facts.setdefault("mean_over_images", reads in (Reads.STATISTICS, Reads.PIXELS))
        SCORES[own] = Score(label, reads, formula, family or own, **facts)
        return formula

    return add


def register_curve(
    reads: Reads, *, name: str | None = None, points: int | None = None
) -> Callable[[Formula], Formula]:
    """Add a curve, whose function takes a `Batch` or a `Pair`. Its last axis is the thresholds."""

    def add(formula: Formula) -> Formula:
        CURVES[name or formula.__name__] = Curve(reads, formula, points)
        return formula

    return add


def mean_and_max(name: str, label: str, curve: str, **facts: Any) -> None:
    """Add the two scores of a curve: `mean_<name>`, and `max_<name>` or for an error `min_`."""
    facts = {"family": name, "curves": (curve,), **facts}
    best, reduce = ("min", np.minimum) if facts.get("lower_is_better") else ("max", np.maximum)

    @register(f"mean {label}", Reads.CURVES, name=f"mean_{name}", mean_over_images=True, **facts)
    def mean(curves: Curves) -> Any:
        points = curves[curve]
        return np.add.reduce(points, -1) / points.shape[-1]

    @register(f"{best} {label}", Reads.CURVES, name=f"{best}_{name}", **facts)
    def extreme(curves: Curves) -> Any:
        return reduce.reduce(curves[curve], -1)


def select(
    metrics: str | Iterable[str] | None, *, photos: bool = False, sequences: bool = True
) -> tuple[str, ...]:
    """Score names from a list or a comma-separated text.

    The word `default` stands for the default scores. `all` stands for every score, except those
    that need photographs or sequences where there are none. A `sequence_` score comes with its
    plain one, so that one is chosen.
    """
    everything = {name: SCORES[name] for name in [*HEADLINE, *SCORES]}
    chosen: list[str] = []
    for word in split_names("default" if metrics is None else metrics):
        if word == "default":
            chosen += [name for name, one in everything.items() if is_default(one)]
        elif word == "all":
            chosen += [
                name
                for name, one in everything.items()
                if (photos or not one.needs_photos) and (sequences or not one.frames_of)
            ]
        elif (plain := word.removeprefix(SEQUENCE_PREFIX) if sequences else word) in SCORES:
            chosen.append(plain)
        else:
            raise InputError(unknown_score(word, everything))
    if not chosen:
        raise InputError("no score was named; name some, or `default`, or `all`")
    return tuple(dict.fromkeys(chosen))


def is_default(score: Score) -> bool:
    return score.default and not score.needs_pixels


def split_names(names: str | Iterable[str]) -> list[str]:
    return (names if isinstance(names, str) else ",".join(names)).replace(",", " ").split()


def unknown_score(name: str, known: Iterable[str]) -> str:
    """The message for a name that is not among the known scores."""
    known = list(known)
    kinds = [one for one, score in SCORES.items() if score.family == name.lower()]
    if len(kinds) > 1 and name not in SCORES:
        return (
            f"{name!r} can mean several scores, which give different numbers. Choose from: "
            f"{', '.join(kinds)}. {WHO_PRINTS.get(name.lower(), '')}"
        ).rstrip()
    guess = difflib.get_close_matches(name, known, n=1)
    hint = f" Did you mean {guess[0]}?" if guess else ""
    return f"there is no score {name!r} here.{hint} Choose from: {', '.join(known)}"


def find(name: str) -> Score | None:
    """The score of that name, with or without `sequence_`, if this version knows it."""
    return SCORES.get(name.removeprefix(SEQUENCE_PREFIX))


def label(name: str) -> str:
    """A column heading. Scores that this version does not know go by their name."""
    plain = name.removeprefix(SEQUENCE_PREFIX)
    text = SCORES[plain].label if plain in SCORES else plain
    return text if plain == name else f"seq. {text}"


def lower_is_better(name: str) -> bool:
    known = find(name)
    return known is not None and known.lower_is_better
