"""The files of a results folder, and `results.json`, which says what the others hold."""

import csv
import dataclasses
import json
import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from toolbox.errors import InputError
from toolbox.measures.registry import CURVES
from toolbox.named import Curves
from toolbox.protocols import PROTOCOLS, Protocol
from toolbox.results import archive, per_image_file, places, rescoring
from toolbox.results.details import Details
from toolbox.results.per_image_file import Block
from toolbox.results.runs import Provenance, Results, Run
from toolbox.results.scores import Scores
from toolbox.results.staging import drafts_in
from toolbox.results.writing import Content, PathLike

log = logging.getLogger("toolbox")

FORMAT = 2
#: The only version that wrote format 1, which does not name it.
FIRST_VERSION = "0.1.0"
RESULTS_FILE, PER_IMAGE_FILE, STATISTICS_FILE = "results.json", "per_image.csv", "statistics.npz"
FILES = RESULTS_FILE, PER_IMAGE_FILE, STATISTICS_FILE
_FOLDERS = "mask_folder", "map_folder"


class Folder(NamedTuple):
    """What a results folder holds."""

    results: Results
    blocks: dict[str, Block]
    #: Why `per_image.csv` could not be read, if the runs have no other copy of its rows.
    lost_rows: str | None = None


def files_of(results: Results, folder: Path, old_blocks: Mapping[str, Block]) -> dict[str, Content]:
    """The three files, to be written in this order."""
    runs = [_with_details(run, results.protocol) for run in results.runs]
    blocks: dict[str, Block] = {}
    saved = partial(places.to_saved, results_folder=folder)

    def write_rows(stream: BinaryIO) -> None:
        blocks.update(per_image_file.write(stream, runs, folder / PER_IMAGE_FILE, old_blocks))

    def write_document(stream: BinaryIO) -> None:
        document = {
            "format": FORMAT,
            "protocol": dataclasses.asdict(results.protocol),
            "signature": results.signature,
            "source": moved(results.source, saved),
            "runs": [_entry(run, saved) for run in runs],
            "per_image_blocks": blocks,
        }
        stream.write(as_json(document))

    return {
        STATISTICS_FILE: partial(archive.write, runs=[run.details for run in runs if run.details]),
        PER_IMAGE_FILE: write_rows,
        RESULTS_FILE: write_document,
    }


def as_json(document: Mapping[str, Any]) -> bytes:
    # A byte of a path that is not UTF-8 becomes an escape, which JSON reads back as that byte.
    return (json.dumps(document, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def _with_details(run: Run, protocol: Protocol) -> Run:
    """Rows that were given as they are, as in format 1, are kept as they are."""
    if run.details or not (rows := run.per_image) or not rows.names:
        return run
    return replace(run, details=Details.of(protocol, rows.names, rows.scores))


def _entry(run: Run, saved: Callable[[str], str]) -> dict[str, Any]:
    provenance = dataclasses.asdict(run.provenance) if run.provenance else None
    return {
        "method": run.method,
        "dataset": run.dataset,
        "images": run.images,
        "scores": run.scores.as_dict(),
        "curves": {name: curve.tolist() for name, curve in run.curves.items()},
        "notes": run.notes,
        "version": run.version,
        "source": moved(run.source, saved),
        "provenance": moved(provenance, saved, _FOLDERS),
        "arrays": run.details and run.details.digest,
        "statistics": run.has_statistics,
    }


def moved(
    entry: Mapping[str, Any] | None,
    move: Callable[[str], str],
    keys: Sequence[str] = ("gt", "pred", "photos"),
) -> dict[str, Any] | None:
    """A source or a provenance, with each of its paths put through the function."""
    if entry is None:
        return None
    paths = {
        key: move(value) if isinstance(value, str) else list(map(move, value))
        for key in keys
        if (value := entry.get(key))
    }
    return {**entry, **paths}


@contextmanager
def reading(path: Path, expected: str) -> Iterator[None]:
    """Turn whatever a damaged or foreign file makes a parser raise into a message."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except PermissionError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except Exception as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).strip()
        raise InputError(
            f"{path} cannot be read as {expected} ({cause}); it is damaged or another program's. "
            "Write it again, or copy it afresh"
        ) from error


def results_file(path: PathLike) -> Path:
    """The JSON file meant by a file or folder."""
    file = Path(path) / RESULTS_FILE if os.path.isdir(path) else Path(path)
    try:
        file.stat()
    except FileNotFoundError:
        raise InputError(f"{file} does not exist; name the folder that --out wrote") from None
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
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
    """Read what `eval` or `Results.save` wrote.

    Args:
        path: The folder, or its `results.json`.
        per_image: If false, `per_image.csv` is not read where it is the only copy of each image's
            scores, as in format 1. `statistics.npz` is only ever read when something needs it.
    """
    folder = read_folder(results_file(path), per_image)
    if folder.lost_rows:
        log.warning(f"{folder.lost_rows}, so these results have no scores per image")
    return folder.results


def read_folder(file: Path, per_image: bool = True) -> Folder:
    with reading(file, "results of sod-toolbox"):
        document = read_document(file)
        if "confusion" in document:
            raise InputError("it holds segmentation scores; toolbox.load_segmentation reads those")
        if document["format"] == 1:
            _upgrade(document)
        protocol = Protocol(**document["protocol"])
        found = partial(places.from_saved, results_folder=file.parent)
        # The second is there only in the instant in which the folder is being replaced.
        own = file.absolute().with_name(STATISTICS_FILE)
        archives = [own, drafts_in(own.parent) / own.name, own]
        if not any(map(os.path.exists, archives)):
            archives = []
        runs = [_run(entry, protocol, found, archives) for entry in document["runs"]]
        if not runs:
            raise ValueError("it has no runs")
        source = moved(document.get("source"), found)
        blocks = {key: Block(*one) for key, one in document.get("per_image_blocks", {}).items()}
    rows, lost = file.with_name(PER_IMAGE_FILE), None
    if per_image and file.name == RESULTS_FILE and not any(run.details for run in runs):
        try:
            runs = _with_rows(runs, rows, protocol) if rows.exists() else runs
        except (OSError, ValueError, csv.Error) as error:
            lost = f"{rows} cannot be read ({error})"
    return Folder(Results(protocol, runs, source), blocks, lost)


def _upgrade(document: dict[str, Any]) -> None:
    """From format 1 to 2. Settings that did not exist yet are those of the named protocol."""
    named = PROTOCOLS.get(document["protocol"]["name"], Protocol())
    document["protocol"] = dataclasses.asdict(named) | document["protocol"]
    document["source"] = moved(document.get("source"), os.path.abspath)
    for entry in document["runs"]:
        entry.update(version=FIRST_VERSION, source=document["source"])


def _run(
    entry: dict[str, Any], protocol: Protocol, found: Callable[[str], str], archives: list[Path]
) -> Run:
    curves = {name: np.array(curve, np.float64) for name, curve in entry["curves"].items()}
    for name, curve in curves.items():
        points = (CURVES[name].points if name in CURVES else None) or protocol.thresholds
        if curve.shape != (points,):
            raise ValueError(f"the curve {name} does not have {points} points")
    values = {name: float(value) for name, value in entry["scores"].items()}
    details = None
    if archives and (digest := entry.get("arrays")):
        details = Details(
            protocol, partial(archive.read, archives, digest), digest, entry["statistics"]
        )
    scores = Scores(
        values,
        signature=protocol.signature,
        images=None if entry["images"] is None else int(entry["images"]),
        curves=Curves(curves),
        notes=entry["notes"],
        per_image=partial(rescoring.per_image, details, list(values)) if details else None,
    )
    provenance = moved(entry.get("provenance"), found, _FOLDERS)
    # The first version took `p >= t` for the fixed map under every protocol.
    outdated = entry["version"] == FIRST_VERSION and protocol.strict_fixed
    return Run(
        str(entry["method"]),
        str(entry["dataset"]),
        scores,
        version=entry["version"],
        source=moved(entry.get("source"), found),
        provenance=Provenance(**provenance) if provenance else None,
        details=details,
        outdated=frozenset(["fixed_f", "sequence_fixed_f"] if outdated else []),
    )


def _with_rows(runs: list[Run], file: Path, protocol: Protocol) -> list[Run]:
    for run, rows in zip(runs, per_image_file.read(file, runs), strict=True):
        run.scores.rows = rows
    return [_with_details(run, protocol) for run in runs]
