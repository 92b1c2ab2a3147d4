"""`per_image.csv`. It is written for people, and read only where `statistics.npz` is absent."""

import csv
import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from toolbox.measures import registry
from toolbox.named import Named
from toolbox.results import digests, rescoring
from toolbox.results.cells import guarded, unguarded
from toolbox.results.runs import Run
from toolbox.results.scores import PerImage

KEYS = ["method", "dataset", "image"]


class Block(NamedTuple):
    """Where a run's rows are in the file. Copying them is far faster than computing them again."""

    start: int
    size: int
    digest: str


def write(
    stream: BinaryIO, runs: Sequence[Run], old_file: Path, old_blocks: Mapping[str, Block]
) -> dict[str, Block]:
    """Write the rows of the runs, and give each run's block by a digest of what it holds."""
    tables = [(run, run.details, _columns(run)) for run in runs if run.details]
    columns = list(dict.fromkeys(name for _, _, own in tables for name in own))
    stream.write(_lines([[*KEYS, *columns]]))
    blocks = {}
    for run, details, own in tables:
        key = digests.of_values(run.method, run.dataset, details.digest, own, columns)
        content = _copied(old_file, old_blocks[key]) if key in old_blocks else None
        if content is None:
            rows = run.scores.rows
            if not isinstance(rows, PerImage):
                rows = rescoring.per_image(details.for_one_pass(), own)
            content = _formatted(run, rows, columns)
        blocks[key] = Block(stream.tell(), len(content), _digest(content))
        stream.write(content)
    return blocks


def _columns(run: Run) -> list[str]:
    known = {name: registry.SCORES.get(name) for name in run.scores}
    return [name for name, score in known.items() if score and score.per_image]


def _copied(file: Path, block: Block) -> bytes | None:
    with suppress(OSError), file.open("rb") as stream:
        stream.seek(block.start)
        if _digest(content := stream.read(block.size)) == block.digest:
            return content
    return None


def _digest(content: bytes) -> str:
    return f"{digests.of_bytes(content):016x}"


def _formatted(run: Run, rows: PerImage, columns: Sequence[str]) -> bytes:
    blank = [""] * len(rows.names)
    values = (rows.scores[name].tolist() if name in rows.scores else blank for name in columns)
    owner = guarded(run.method), guarded(run.dataset)
    return _lines([(*owner, *row) for row in zip(map(guarded, rows.names), *values, strict=True)])


def _lines(rows: Sequence[Sequence[object]]) -> bytes:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue().encode(errors="backslashreplace")


def read(file: Path, runs: Sequence[Run]) -> list[PerImage | None]:
    """The rows of each run, or None if it has none. Raises `ValueError` if some are lost."""
    found: dict[tuple[str, ...], list[list[str]]] = {}
    with file.open(encoding="utf-8-sig", newline="") as stream:
        # A spreadsheet that writes decimal commas separates by semicolons.
        separator = ";" if stream.readline().startswith("method;") else ","
        stream.seek(0)
        reader = filter(any, csv.reader(stream, delimiter=separator))
        header = next(reader, [])
        if header[:3] != KEYS:
            raise ValueError("its header does not start with method,dataset,image")
        for owner, rows in groupby(reader, lambda row: tuple(map(unguarded, row[:2]))):
            found.setdefault(owner, []).extend(row[2:] for row in rows)
    return [_rows_of(run, header[3:], found) for run in runs] if found else [None] * len(runs)


def _rows_of(
    run: Run, columns: list[str], found: Mapping[tuple[str, ...], list[list[str]]]
) -> PerImage:
    owner = (name.encode(errors="backslashreplace").decode() for name in (run.method, run.dataset))
    rows = found.get(tuple(owner), [])
    if len(rows) != run.images:
        raise ValueError(f"it does not have {run.images} rows for {run.title}")
    names, *values = zip(*rows, strict=True)
    return PerImage(
        list(map(unguarded, names)),
        Named(
            {
                name: np.array([float(cell.replace(",", ".")) for cell in cells])
                for name, cells in zip(columns, values, strict=True)
                if any(cells)
            }
        ),
    )
