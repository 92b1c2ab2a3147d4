"""The results of an evaluation, and the two files that hold them at full precision."""

import csv
import dataclasses
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from toolbox.errors import InputError, listing
from toolbox.named import Curves, Named
from toolbox.protocols import Protocol
from toolbox.results.cells import guarded, unguarded
from toolbox.results.scores import PerImage, Scores, coverage
from toolbox.results.writing import Content, PathLike, write_files

FORMAT = 1
RESULTS_FILE, PER_IMAGE_FILE = "results.json", "per_image.csv"


@dataclass(frozen=True)
class Run:
    """One method on one data set."""

    method: str
    dataset: str
    scores: Scores
    #: Its numbers were typed from a paper, so its protocol and its images are unknown.
    reported: bool = False

    @property
    def images(self) -> int | None:
        return self.scores.images

    @property
    def curves(self) -> Curves:
        return self.scores.curves

    @property
    def notes(self) -> dict[str, Any]:
        return self.scores.notes

    @property
    def per_image(self) -> PerImage | None:
        return self.scores.per_image

    @property
    def coverage(self) -> str | None:
        return coverage(self.images, self.scores.noted)


@dataclass(frozen=True)
class Results:
    """Runs under one protocol."""

    protocol: Protocol
    runs: list[Run]
    #: Where the images were, and how the folders were read.
    source: dict[str, Any] | None = None

    @property
    def signature(self) -> str:
        return self.protocol.signature

    def run(self, method: str | None = None, dataset: str | None = None) -> Run:
        """The one run of that method on that data set. Leave out what is not needed to tell."""
        found = [
            run
            for run in self.runs
            if method in (None, run.method) and dataset in (None, run.dataset)
        ]
        if len(found) != 1:
            heading = f"{len(found)} runs have {method=} and {dataset=}; choose one of:"
            raise InputError(listing(heading, (f"{r.method} on {r.dataset}" for r in self.runs)))
        return found[0]

    def save(self, folder: PathLike) -> None:
        """Write `results.json` and `per_image.csv`. `load_results` reads them back."""
        write_files(Path(folder), self.files())

    def files(self) -> dict[str, Content]:
        runs = [
            {
                "method": run.method,
                "dataset": run.dataset,
                "images": run.images,
                "scores": run.scores.as_dict(),
                "curves": {name: curve.tolist() for name, curve in run.curves.items()},
                "notes": run.notes,
            }
            for run in self.runs
        ]
        document = {
            "format": FORMAT,
            "protocol": dataclasses.asdict(self.protocol),
            "signature": self.signature,
            "source": self.source,
            "runs": runs,
        }
        text = json.dumps(document, ensure_ascii=False) + "\n"
        return {PER_IMAGE_FILE: self._write_rows, RESULTS_FILE: text}

    def _write_rows(self, stream: TextIO) -> None:
        tables = [(run, run.per_image) for run in self.runs if run.per_image]
        columns = list(tables[0][1].scores) if tables else []
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(["method", "dataset", "image", *columns])
        for run, table in tables:
            owner = [guarded(run.method), guarded(run.dataset)]
            values = (table.scores[column].tolist() for column in columns)
            rows = zip(map(guarded, table.names), *values, strict=True)
            writer.writerows([*owner, *row] for row in rows)


@contextmanager
def reading(path: Path, expected: str) -> Iterator[None]:
    """Turn whatever a damaged or foreign file makes a parser raise into a message."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except Exception as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).strip()
        raise InputError(
            f"{path} cannot be read as {expected} ({cause}); it is damaged or another program's. "
            "Write it again, or copy it afresh"
        ) from error


def results_file(path: PathLike) -> Path:
    """The JSON file meant by a file or folder."""
    file = Path(path) / RESULTS_FILE if Path(path).is_dir() else Path(path)
    if not file.is_file():
        raise InputError(f"{file} does not exist; name the folder that --out wrote")
    return file


def read_document(file: Path) -> dict[str, Any]:
    document: dict[str, Any] = json.loads(file.read_bytes())
    if document["format"] not in range(1, FORMAT + 1):
        raise InputError(
            f"its format is {document['format']!r}, and this version reads up to format {FORMAT}; "
            "upgrade sod-toolbox"
        )
    return document


def load_results(path: PathLike, *, per_image: bool = True) -> Results:
    """Read what `eval` or `Results.save` wrote, given the folder or its `results.json`.

    The rows of `per_image.csv` are read too, if it is there, unless `per_image` is false.
    """
    file = results_file(path)
    with reading(file, "results of sod-toolbox"):
        document = read_document(file)
        if "confusion" in document:
            raise InputError("it holds segmentation scores; toolbox.load_segmentation reads those")
        protocol = Protocol(**document["protocol"])
        runs = [_run(entry, protocol) for entry in document["runs"]]
        if not runs:
            raise ValueError("it has no runs")
    rows = file.with_name(PER_IMAGE_FILE)
    if per_image and file.name == RESULTS_FILE and rows.exists():
        with reading(rows, f"the rows of {file}"):
            _attach_rows(rows, runs)
    return Results(protocol, runs, document.get("source"))


def _run(entry: dict[str, Any], protocol: Protocol) -> Run:
    curves = {name: np.array(curve, np.float64) for name, curve in entry["curves"].items()}
    for name in curves.keys() - {"biou"}:
        if curves[name].shape != (protocol.thresholds,):
            raise ValueError(f"the curve {name} does not have {protocol.thresholds} points")
    scores = Scores(
        {name: float(value) for name, value in entry["scores"].items()},
        signature=protocol.signature,
        images=None if entry["images"] is None else int(entry["images"]),
        curves=Curves(curves),
        notes=entry["notes"],
        per_image=None,
    )
    return Run(str(entry["method"]), str(entry["dataset"]), scores)


def _attach_rows(path: Path, runs: list[Run]) -> None:
    names: dict[tuple[str, ...], list[str]] = {}
    values: dict[tuple[str, ...], list[Any]] = {}
    with path.open(encoding="utf-8-sig", newline="") as stream:
        reader = filter(None, csv.reader(stream))
        header = next(reader)
        if header[:3] != ["method", "dataset", "image"]:
            raise ValueError("its header does not start with method,dataset,image")
        for owner, group in groupby(reader, lambda row: (unguarded(row[0]), unguarded(row[1]))):
            rows = list(group)
            names.setdefault(owner, []).extend(unguarded(row[2]) for row in rows)
            values.setdefault(owner, []).append(np.array([row[3:] for row in rows], np.float64))
    for run in runs if names else []:
        owner = (run.method, run.dataset)
        if len(names.get(owner, ())) != run.images:
            raise ValueError(
                f"it does not have {run.images} rows for {run.method} on {run.dataset}"
            )
        columns = dict(zip(header[3:], np.concatenate(values[owner]).T, strict=True))
        run.scores.per_image = PerImage(names[owner], Named(columns))
