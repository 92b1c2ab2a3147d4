"""What the report's sections of figures share."""

from dataclasses import dataclass
from typing import Generic, TypeVar

Panel = TypeVar("Panel")


@dataclass(frozen=True)
class Group(Generic[Panel]):
    """Panels under one heading, which a reader can fold away."""

    title: str
    panels: list[Panel]


@dataclass(frozen=True)
class Section(Generic[Panel]):
    groups: list[Group[Panel]]
    #: Sentences on what is not shown, and why.
    remarks: list[str]
