"""One small language for taking a name or a path apart.

`{field}` captures one or more characters, and `*` matches any number of them. Neither crosses a
`/`, and each takes as little as it can. A repeated field matches the same text. Letter case is
ignored, as it is when masks and maps are paired.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping

from toolbox.errors import InputError

_WILDCARD = re.compile(r"(\{[^{}/]*\}|\*+)")


def has_wildcards(text: str) -> bool:
    """Whether the text holds a `{field}` or a `*`."""
    return _WILDCARD.search(text) is not None


def _fold(text: str) -> str:
    """The text as patterns compare it: in lower case, with each accent joined to its letter."""
    # Only this letter would grow longer in lower case, and shift the positions after it.
    return unicodedata.normalize("NFC", text).replace("İ", "i").lower()


class Pattern:
    """A pattern, ready to match.

    Args:
        text: The pattern as the user typed it.
        allowed: The fields that it may use. Any other raises `InputError`.

    >>> Pattern("COD10K-CAM-*-{group}-*", ["group"]).match("COD10K-CAM-1-Aquatic-3-Crab-32")
    {'group': 'Aquatic'}
    """

    def __init__(self, text: str, allowed: Collection[str]) -> None:
        self.text = text
        pieces = _WILDCARD.split(text)
        self._start = _fold(pieces[0])
        #: Each wildcard's field, or None for a star, with the plain text that follows it.
        self._steps = [
            (wildcard[1:-1] if wildcard.startswith("{") else None, _fold(plain))
            for wildcard, plain in zip(pieces[1::2], pieces[2::2], strict=True)
        ]
        #: The fields that the pattern uses.
        self.fields = frozenset(field for field, _ in self._steps if field is not None)
        if unknown := sorted(self.fields.difference(allowed)):
            choices = ", ".join(f"{{{field}}}" for field in allowed)
            raise InputError(
                f"the pattern {text} has the unknown field {{{unknown[0]}}}; use {choices} or *"
            )

    def match(self, text: str) -> dict[str, str] | None:
        """What each field captures, or None if the text does not match.

        The text is a name, or a path with `/`. The pattern may end at one of the path's folders.
        """
        return next(self.ways(text), None)

    def ways(self, text: str, known: Mapping[str, str] | None = None) -> Iterator[dict[str, str]]:
        """Every way in which the text matches, starting with the one that `match` gives.

        Fields in `known` have a value already, which they must match again.

        >>> list(Pattern("{name}_{method}", ["name", "method"]).ways("a_1_Net"))
        [{'name': 'a', 'method': '1_Net'}, {'name': 'a_1', 'method': 'Net'}]
        """
        text = unicodedata.normalize("NFC", text)
        folded = _fold(text)
        if folded.startswith(self._start):
            yield from self._ways(text, folded, len(self._start), 0, dict(known or {}))

    def _ways(
        self, text: str, folded: str, start: int, step: int, captured: dict[str, str]
    ) -> Iterator[dict[str, str]]:
        """Every way to match the remaining steps from `start` on, the shortest captures first."""
        if step == len(self._steps):
            if folded[start : start + 1] in ("", "/"):
                yield captured
            return
        field, plain = self._steps[step]
        slash = folded.find("/", start)
        limit = len(folded) if slash < 0 else slash
        is_last = step == len(self._steps) - 1 and not plain
        end = limit if is_last else folded.find(plain, start)
        while 0 <= end <= limit:
            value = folded[start:end]
            if field is None:
                fits, now = True, captured
            elif field in captured:
                fits, now = value == _fold(captured[field]), captured
            else:
                fits, now = bool(value), {**captured, field: text[start:end]}
            if fits:
                yield from self._ways(text, folded, end + len(plain), step + 1, now)
            end = folded.find(plain, end + 1)
