"""Failures that are reported as one message, without a traceback."""

from collections.abc import Iterable, Sequence


class InputError(ValueError):
    """Input that cannot be scored. The message names the culprit, the cause and the fix."""


class WorkerError(RuntimeError):
    """A worker process died before it had finished."""


def listing(heading: str, items: Iterable[object]) -> str:
    """A heading with every item on a line of its own."""
    return "\n  ".join([heading, *map(str, items)])


def first_few(names: Sequence[str], shown: int) -> str:
    """At most that many names, separated by commas, and dots if there are more."""
    return ", ".join([*names[:shown], *["..."] * (len(names) > shown)])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
