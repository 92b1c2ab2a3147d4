"""Numbers as papers report them, typed into a CSV file: method, dataset, then a column a score."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from toolbox.errors import InputError
from toolbox.measures import registry
from toolbox.protocols import Protocol
from toolbox.results.legacy import ForeignFileError
from toolbox.results.printed import Printed, Typed, is_number, printed_scores, read_together
from toolbox.results.runs import Results, Run
from toolbox.results.spellings import scores_by_spelling
from toolbox.results.typed_csv import NoHeaderError, Sheet, plain_heading, read_sheet

log = logging.getLogger("toolbox")

#: Stands for the protocol of a paper, which is not known.
AS_REPORTED = Protocol("reported")
#: What people type for "no value".
_NO_VALUE = re.compile(r"[-–\N{EM DASH}/]*|n/?a|nan|none", re.IGNORECASE)
#: What a heading may have after the name of its score.
_ARROWS, _PERCENT = re.compile(r"[↑↓]"), re.compile(r"\(?\s*(%|[x×]\s*100)\s*\)?")


@dataclass(frozen=True)
class ReportedRow:
    method: str
    dataset: str
    #: By the name of the score.
    numbers: dict[str, Printed] = field(default_factory=dict)


def read_reported(path: Path) -> Results:
    """The rows of the file as runs that are marked as reported."""
    runs = [
        Run(row.method, row.dataset, printed_scores(row.numbers, AS_REPORTED), reported=True)
        for row in read_rows(path)
    ]
    return Results(AS_REPORTED, runs)


def read_rows(path: Path, *, families: bool = False) -> list[ReportedRow]:
    """One row for each method on each data set.

    Args:
        path: The CSV file.
        families: Whether a column may be called `f` or `dice`, without saying which kind it is.
    """
    try:
        sheet = read_sheet(path, required=["method", "dataset"])
    except NoHeaderError:
        raise ForeignFileError(path, "has no header row that names method and dataset") from None
    columns = _score_columns(path, sheet, scores_by_spelling(families=families))
    rows: dict[tuple[str, str], ReportedRow] = {}
    owners, cells = [], []
    for typed in sheet.rows:
        run = typed["method"], typed["dataset"]
        rows.setdefault(run, ReportedRow(*run))
        for heading, name in columns.items():
            if not _NO_VALUE.fullmatch(text := typed[heading]):
                in_percent = _PERCENT.search(heading) and is_number(text + "%")
                cells.append(Typed(name, text + "%" if in_percent else text, typed.place))
                owners.append(rows[run])
    for row, cell, number in zip(owners, cells, read_together(cells), strict=True):
        first = row.numbers.setdefault(cell.name, number)
        if first.value != number.value:
            raise InputError(
                f"{cell.place} gives {row.method} on {row.dataset} a second {cell.name}: "
                f"{number.text} after {first.text}. Remove one, or give it another name"
            )
    return list(rows.values())


def _score_columns(path: Path, sheet: Sheet, names: Mapping[str, str]) -> dict[str, str]:
    """The score under each heading. A column of remarks is passed over."""
    columns = {}
    for heading in sheet.other_columns:
        spelling = plain_heading(_PERCENT.sub("", _ARROWS.sub("", heading)))
        if spelling == "image":
            raise InputError(
                f"{path} has a row for each image. Name the results folder, or a CSV file with "
                "one row for each method on each data set"
            )
        if spelling in names:
            columns[heading] = names[spelling]
        elif any(is_number(row[heading]) for row in sheet.rows):
            raise InputError(
                f"{path}: the column {heading!r} holds numbers; name it after its score, or move "
                f"it to a file for --about: {registry.unknown_score(spelling, registry.SCORES)}"
            )
        else:
            log.warning(f"{path}: the column {heading!r} is no score, and is passed over")
    if not columns:
        raise InputError(f"{path} has no column of scores; add one such as s_measure or mae")
    return columns
