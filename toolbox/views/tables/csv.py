"""A table in CSV, for programs: scores go by name, and there are no marks and no notes."""

import csv
import io
from collections.abc import Iterable, Sequence

from toolbox.results.cells import guarded
from toolbox.views import text
from toolbox.views.tables.model import Table


def as_csv(table: Table, transpose: bool) -> str:
    table = table.with_deviations_apart()
    grouped = any(block.title for block in table.blocks)
    scores = [
        f"{section.title} {column.score}{' std' * column.of_deviations}".lstrip()
        for section, column in table.columns
    ]
    lines: list[Sequence[str]] = [
        _texts(["method", *["group"] * grouped, *table.about, *scores, "signature"])
    ]
    for block in table.blocks:
        for row in block.rows:
            names = _texts([row.label, *[block.title] * grouped, *row.about])
            numbers = [cell.number or "-" for cell in row.cells]
            lines.append([*names, *numbers, *_texts([row.signature])])
    writer = csv.writer(stream := io.StringIO(), lineterminator="\n")
    writer.writerows(zip(*lines, strict=True) if transpose else lines)
    return stream.getvalue()


def _texts(texts: Iterable[str]) -> list[str]:
    return [guarded(text.printable(one)) for one in texts]
