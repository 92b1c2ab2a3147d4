"""Scores as papers and text files print them: a few digits, sometimes as a percentage."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from toolbox.errors import InputError
from toolbox.measures import registry
from toolbox.named import Curves
from toolbox.notes import Notes
from toolbox.protocols import Protocol
from toolbox.results.scores import Scores

#: Such as 0.892, .892, 0,892, 9.27e-01 or 1016.
NUMBER = r"[-+]?(?:\d+(?:[.,]\d+)?|[.,]\d+)(?:[eE][-+]?\d{1,3})?"
#: A score from 0 to 1 that is printed above this is a percentage.
LEAST_PERCENTAGE = 1.5
#: The E of a perfect map is a little over 1.
OVERSHOOT = 1.01
#: An error rate above this is worse than chance. Among percentages, it is one too.
WORST_ERROR = 0.5


class Typed(NamedTuple):
    """The text that should be a number."""

    #: A score, or a family of scores such as `f` if the kind is not known.
    name: str
    text: str
    #: Where it stands, with which a message about it starts.
    place: str


@dataclass(frozen=True)
class Printed:
    """One printed number."""

    name: str
    text: str
    #: On the score's own scale: "89.2%" is 0.892.
    value: float
    #: The decimals of `value` that were printed: 3 for "89.2%".
    digits: int
    #: It has no percent sign, and is too large for anything but a percentage.
    taken_for_percentage: bool = False

    @property
    def tolerance(self) -> float:
        return rounding(self.digits)


def rounding(digits: int | None) -> float:
    """How far rounding to that many decimals can move a value. `None` is full precision."""
    return 0 if digits is None else 0.5 * 10.0**-digits + 1e-12


def is_number(text: str) -> bool:
    return _split(text) is not None


def _split(text: str) -> re.Match[str] | None:
    # NFKC turns the full-width digits of Chinese keyboards into plain ones.
    return re.fullmatch(rf"\s*({NUMBER})\s*(%?)\s*", unicodedata.normalize("NFKC", text))


def read_printed(typed: Typed) -> Printed:
    name, text, place = typed
    if not (match := _split(text)):
        raise InputError(f"{place}: {name} is {text!r}, which is no number; write one like 0.892")
    score = score_or_kin(name)
    lowest, highest = score.bounds
    is_share = math.isfinite(highest)
    if not is_share and re.fullmatch(r"[1-9]\d{0,2},\d{3}", match[1]):
        raise InputError(
            f"{place}: the comma in {name} {text} may mark thousands or decimals; "
            f"write {text.replace(',', '')} or {text.replace(',', '.')}"
        )
    number = Decimal(match[1].replace(",", "."))
    limit = highest if score.lower_is_better else highest * LEAST_PERCENTAGE
    too_large = not match[2] and abs(number) > limit
    if too_large or (match[2] and is_share):
        number = number.scaleb(-2)
    if not lowest <= number <= highest * OVERSHOOT:
        raise InputError(
            f"{place}: {name} cannot be {text}; it lies from {lowest:g} to {highest:g}"
        )
    digits = max(0, -int(number.as_tuple().exponent))
    return Printed(name, text.strip(), float(number), digits, too_large)


def read_together(cells: Sequence[Typed]) -> list[Printed]:
    """The numbers of one file. Among percentages without a sign, 0.7 may mean 0.7%."""
    numbers = [read_printed(cell) for cell in cells]
    decimals: dict[str, int] = {}
    for number in (number for number in numbers if number.taken_for_percentage):
        decimals[number.name] = max(decimals.get(number.name, 0), number.digits - 2)
    for position, (cell, number) in enumerate(zip(cells, numbers, strict=True)):
        score = score_or_kin(cell.name)
        if not decimals or score.bounds[1] != 1 or number.taken_for_percentage or "%" in cell.text:
            continue
        if score.lower_is_better and number.value > WORST_ERROR:
            numbers[position] = read_printed(cell._replace(text=cell.text + "%"))
        elif number.digits <= decimals.get(cell.name, -1):
            raise InputError(
                f"{cell.place}: {cell.name} {cell.text} may or may not be a percentage, as others "
                "in its column are. Write % after every percentage, or in the heading"
            )
    return numbers


def printed_scores(numbers: Mapping[str, Printed], protocol: Protocol) -> Scores:
    return Scores(
        {name: number.value for name, number in numbers.items()},
        signature=protocol.signature,
        images=None,
        curves=Curves({}),
        notes=Notes(),
        per_image=None,
        digits={name: number.digits for name, number in numbers.items()},
    )


def score_or_kin(name: str) -> registry.Score:
    """The score of that name, or any one of the family of that name: they share their bounds."""
    return registry.find(name) or next(
        score for score in registry.SCORES.values() if score.family == name
    )
