"""The `_result.txt` of CODToolbox, PraNet and their many copies.

A record is `(Dataset:NAME; Model:NAME)` and then entries such as `Sm:0.886;`, in any order and
over any number of lines.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from toolbox.results.printed import NUMBER, Printed, Typed, is_number, read_together
from toolbox.results.spellings import scores_by_spelling
from toolbox.results.typed_csv import plain_heading

#: Such as Sm, adpRec/adpSen or IoU@0.5.
_KEY = r"[^\W\d][\w/ @.%+-]{0,40}?"
#: A full stop after it ends the record, and is no decimal point.
_VALUE = rf"(?:(?:{NUMBER})%?|-?NaN|-?Inf)(?=[;\s(]|[.,](?!\d)|\Z)"
#: White space within a line.
_GAP = r"[^\S\n]*"
#: A model's name may hold brackets, so the head ends at the first one that an entry follows.
HEAD = re.compile(
    rf"\({_GAP}Dataset{_GAP}:{_GAP}(?P<dataset>[^;\n]*?){_GAP}[;,\t]"
    rf"{_GAP}(?:Model|Method){_GAP}:{_GAP}(?P<method>.*?){_GAP}\)"
    rf"(?=[\s;:,]*(?:{_KEY}[:=]|\({_GAP}Dataset)|{_GAP}$)",
    re.IGNORECASE | re.MULTILINE,
)
_ENTRY = rf"(?P<key>{_KEY}) *[:=]\s*(?P<value>{_VALUE})[ \t;,.]*(?:\r?\n)?"
#: A head, an entry, what stands between them, or something that is not understood.
_TOKEN = re.compile(rf"{HEAD.pattern}|{_ENTRY}|[\s;:,.\ufeff]+|(?P<other>[^;\n]+)", HEAD.flags)


@dataclass
class Record:
    dataset: str
    method: str
    line: int
    #: Where it starts and ends in the text.
    start: int
    end: int
    #: By our name of the score: the number as it is printed, and its line.
    entries: dict[str, tuple[str, int]] = field(default_factory=dict)


def scan(text: str) -> tuple[list[Record], list[int]]:
    """The records, and the numbers of the lines that are not understood."""
    names = scores_by_spelling()
    records: list[Record] = []
    unclear: list[int] = []
    record = None
    for token, line in _tokens(text):
        if token["method"] is not None:
            record = Record(token["dataset"], token["method"], line, *token.span())
            records.append(record)
        elif token["key"]:
            # Inf-Net gives two names at once, as in adpRec/adpSen.
            name = names.get(plain_heading(token["key"].partition("/")[0]))
            if record and (name in record.entries or _is_cut_short(token, record)):
                record = None
            if record is None:
                unclear.append(line)
                continue
            record.end = token.end()
            if name:
                record.entries[name] = token["value"], line
        elif token["other"]:
            unclear.append(line)
            # On a later line, this may be another method's head: what follows is not ours.
            if record and line > record.line:
                record = None
    return records, list(dict.fromkeys(unclear))


def _tokens(text: str) -> Iterator[tuple[re.Match[str], int]]:
    line = 1
    for token in _TOKEN.finditer(text):
        yield token, line
        line += token[0].count("\n")


def _is_cut_short(token: re.Match[str], record: Record) -> bool:
    """A script that is stopped can leave half a number at the end of the file."""
    lengths = [len(text) for text, _ in record.entries.values()]
    at_end = token.end("value") == len(token.string)
    return at_end and len(token["value"]) < min(lengths, default=0)


def read_numbers(path: Path, records: list[Record]) -> list[dict[str, Printed | None]]:
    """For each record, its scores by name. `None` stands for NaN."""
    cells = {
        (position, name): Typed(name, text, f"{path}, line {line}")
        for position, record in enumerate(records)
        for name, (text, line) in record.entries.items()
        if is_number(text)
    }
    numbers = dict(zip(cells, read_together(list(cells.values())), strict=True))
    return [
        {name: numbers.get((position, name)) for name in record.entries}
        for position, record in enumerate(records)
    ]
