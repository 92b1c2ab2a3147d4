"""Things by name: mappings whose entries are also attributes, and a user's choice of names."""

import re
from collections.abc import ItemsView, Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from toolbox.errors import InputError, listing

T = TypeVar("T")


class Named(Mapping[str, T]):
    def __init__(self, values: Mapping[str, T]) -> None:
        self._values = dict(values)

    def as_dict(self) -> dict[str, T]:
        return dict(self._values)

    def __getitem__(self, name: str) -> T:
        return self._values[name]

    def __getattr__(self, name: str) -> T:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._values:
            raise AttributeError(f"{name} was not computed; there are: {', '.join(self._values)}")
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __contains__(self, name: object) -> bool:
        return name in self._values

    def items(self) -> ItemsView[str, T]:
        return self._values.items()

    def __len__(self) -> int:
        return len(self._values)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._values]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._values})"


class Curves(Named[NDArray[np.float64]]):
    """Curves along their last axis, ascending by threshold: `curves.precision`, `curves["f"]`."""

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Curves)
            and self.keys() == other.keys()
            and all(np.array_equal(curve, other[name]) for name, curve in self.items())
        )


def counting_order(name: str) -> list[str | int]:
    """A sort key by which `epoch_2` comes before `epoch_10`, whatever the letter case."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def sequence_of(image: str) -> str:
    """The sequence of a frame, whose name is `sequence/frame`. For a still image, ""."""
    return image.rpartition("/")[0]


def select_names(wanted: str | Sequence[str] | None, known: Sequence[str], kind: str) -> list[str]:
    """The wanted names in their order, or all known ones if `wanted` is None.

    A text that is not itself a known name is read as a list of names: "A B" or "A,B".
    """
    if wanted is None:
        return list(known)
    chosen = []
    for text in [wanted] if isinstance(wanted, str) else wanted:
        for part in [text] if text in known else text.split(","):
            chosen += [part.strip()] if part.strip() in known else part.split()
    if unknown := [name for name in chosen if name not in known]:
        heading = f"there is no {kind} called {' or '.join(map(repr, unknown))}; choose from:"
        raise InputError(listing(heading, known))
    return list(dict.fromkeys(chosen))
