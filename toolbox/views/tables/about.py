"""The file of `--about`: what a table says of each method, beside its scores."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from toolbox.errors import InputError
from toolbox.inputs.folders import key
from toolbox.results.typed_csv import read_sheet
from toolbox.results.writing import PathLike

log = logging.getLogger("toolbox")


@dataclass(frozen=True)
class Description:
    #: One text for each of `About.titles`.
    texts: list[str]
    #: The title of the block that the method is ranked in.
    group: str = ""
    latex: str | None = None
    #: Its place in the file.
    position: float = float("inf")


@dataclass(frozen=True)
class About:
    titles: list[str] = field(default_factory=list)
    by_method: dict[str, Description] = field(default_factory=dict)

    @cached_property
    def _by_key(self) -> dict[str, Description]:
        return {key(method): one for method, one in self.by_method.items()}

    def describe(self, names: Iterable[str]) -> Description:
        """The row for the first of a method's names that has one. Letter case may differ."""
        names = list(names)
        for name in names:
            if found := self.by_method.get(name) or self._by_key.get(key(name)):
                return found
        if self.by_method:
            log.warning(f"the file of --about has no row for {names[0]}")
        return Description([""] * len(self.titles))


def read_about(path: PathLike) -> About:
    sheet = read_sheet(Path(path), required=["method"], optional=["group", "latex"])
    by_method: dict[str, Description] = {}
    groups: dict[str, str] = {}
    for position, row in enumerate(sheet.rows):
        if row["method"] in by_method:
            raise InputError(f"{row.place} describes {row['method']} again; keep one row")
        texts = [row[title] for title in sheet.other_columns]
        group = groups.setdefault(key(row["group"]), row["group"])
        by_method[row["method"]] = Description(texts, group, row["latex"] or None, position)
    return About(sheet.other_columns, by_method)
