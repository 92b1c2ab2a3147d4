"""Read whatever a user names as results, or say what the file is and what to do instead."""

import json
import logging
import os
import re
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from toolbox.errors import InputError
from toolbox.results import legacy, legacy_text
from toolbox.results.legacy import ForeignFileError
from toolbox.results.legacy_runs import Saved, combine
from toolbox.results.native import RESULTS_FILE, load_results
from toolbox.results.reported import read_reported
from toolbox.results.runs import Results
from toolbox.results.writing import PathLike

log = logging.getLogger("toolbox")

ARCHIVES = (".zip", ".rar", ".7z", ".tar", ".gz", ".tgz")
SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")
#: Files that cannot be read as they are, by how they start: what they are, and the fix.
UNREADABLE = {
    b"MATLAB 7.3": (
        "is a version 7.3 MAT-file (HDF5), which is not read. Load it in MATLAB and save it "
        "with save(name, '-v7'), or name the _result.txt that came with it"
    ),
    b"# Created by Octave": (
        "is in Octave's text format, which is not read. Load it in Octave and save it with "
        "save('-v7', name), or name the _result.txt that came with it"
    ),
    b"version https://git-lfs": "is only a pointer of Git LFS; fetch the file with `git lfs pull`",
}


class Format(Enum):
    OURS = auto()
    MAT = auto()
    LEGACY_TEXT = auto()
    REPORTED = auto()


class _NoResultsError(InputError):
    """A file that holds no results as it is. In a folder, the other files are still read."""


class Found(NamedTuple):
    results: Results
    file: Path


def read_results(path: PathLike, *, per_image: bool = False) -> list[Found]:
    """All the results at a path, each with the file that it came from.

    Args:
        path: Our folder or `results.json`, a legacy tool's file or folder, or a CSV file of
            reported numbers.
        per_image: Whether our results are read with the scores of each image.
    """
    files = sort_files(path)
    (file, format), *_ = files.items()
    if format is Format.OURS:
        return [Found(read_ours(file, per_image), file)]
    if format is Format.REPORTED:
        return [Found(read_reported(file), file)]
    saved = read_legacy(files)
    if not any(one.run.scores or one.run.curves.keys() - {"threshold"} for one in saved):
        raise InputError(
            f"{path} holds no value. The MATLAB scripts save NaN when they find no maps: correct "
            "the script's paths and run it again, or evaluate the maps"
        )
    return [Found(Results(one.protocol, [one.run]), one.files[0]) for one in saved]


def read_legacy(files: dict[Path, Format]) -> list[Saved]:
    """The runs in the legacy files that `sort_files` found, with `.mat` and text merged."""
    mats, texts = {}, {}
    foreign: list[InputError] = []
    for file, format in files.items():
        try:
            if format is Format.MAT:
                mats[file] = legacy.read_mat(file)
            else:
                texts[file] = legacy.read_text(file)
        except ForeignFileError as error:
            foreign.append(error)
    _pass_over(foreign, others=len(files) > len(foreign))
    return combine(mats, texts)


def sort_files(path: PathLike) -> dict[Path, Format]:
    """The format of each result file at a path. Only the legacy tools' folders give several."""
    path = Path(path)
    if not os.path.exists(path):
        raise InputError(f"{path} does not exist; name a results folder, or a file of results")
    if not path.is_dir():
        return {path: _format(path)}
    if os.path.exists(path / RESULTS_FILE):
        return {path / RESULTS_FILE: Format.OURS}
    formats: dict[Path, Format] = {}
    foreign: list[InputError] = []
    for file in find_files(path):
        try:
            if (format := _format(file)) in (Format.MAT, Format.LEGACY_TEXT):
                formats[file] = format
            else:
                foreign.append(InputError(f"{file} is not read with the folder {path}; name it"))
        except (ForeignFileError, _NoResultsError) as error:
            # Other text files, such as lists of images, hide no method.
            if file.suffix.lower() != ".txt" or re.search("result|eval", file.name.lower()):
                foreign.append(error)
    _pass_over(foreign, others=bool(formats))
    if not formats:
        raise InputError(
            f"{path} holds no {RESULTS_FILE}, .mat or _result.txt; name the folder that --out "
            "wrote, or a CSV file of reported numbers. Another tool's format is not read: "
            "evaluate the maps, or type the numbers as reported rows"
        )
    return formats


def find_files(path: PathLike) -> list[Path]:
    """The files at a path that may be read as results, and so must never be written to."""
    path = Path(path)
    if not path.is_dir():
        return [path]
    if os.path.exists(path / RESULTS_FILE):
        return [path / RESULTS_FILE]
    return [
        file
        for file in sorted(path.rglob("[!.]*"))
        if file.suffix.lower() in (".mat", ".txt", *ARCHIVES)
        or file.name == RESULTS_FILE
        or file.parent.name.endswith("-mat")
        if file.is_file() and not any(part[0] == "." for part in file.relative_to(path).parts)
    ]


def _format(file: Path) -> Format:
    try:
        with file.open("rb") as stream:
            start = stream.read(64)
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    suffix = file.suffix.lower()
    for mark, advice in UNREADABLE.items():
        if start.startswith(mark):
            raise InputError(f"{file} {advice}")
    if suffix in SPREADSHEETS:
        raise _NoResultsError(
            f"{file} is a spreadsheet, and this format is not read. Evaluate the maps, or save "
            'it as "CSV UTF-8" with the columns method, dataset and one for each score'
        )
    if suffix in ARCHIVES or (suffix != ".npz" and start.startswith(b"PK\3\4")):
        kind = suffix[1:] if suffix in ARCHIVES else "zip"
        raise _NoResultsError(f"{file} is a {kind} archive; unpack it, and name its folder")
    if suffix == ".mat" or start.startswith(b"MATLAB 5"):
        return Format.MAT
    if suffix == ".json" or start.startswith(b"{"):
        return Format.OURS
    if suffix in (".csv", ".tsv"):
        return Format.REPORTED
    if not start:
        raise _NoResultsError(
            f"{file} is empty; its script may have stopped before the first result"
        )
    if b"\0" not in start and legacy_text.HEAD.search(legacy.decoded(file)):
        return Format.LEGACY_TEXT
    raise ForeignFileError(file)


def read_ours(file: Path, per_image: bool) -> Results:
    try:
        return load_results(file, per_image=per_image)
    except InputError:
        if _is_foreign_json(file):
            raise ForeignFileError(file) from None
        raise


def _is_foreign_json(file: Path) -> bool:
    try:
        document = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return False
    return not (isinstance(document, dict) and "format" in document)


def _pass_over(errors: list[InputError], others: bool) -> None:
    """Name the files that are not read. That is an error only if there are no others."""
    if errors and not others:
        raise InputError("\n".join(map(str, errors)))
    for error in errors:
        log.warning(error)
