"""`statistics.npz`: the arrays of every run's `Details`, each named `<digest>/<array>`."""

import zipfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from toolbox.errors import InputError
from toolbox.results.details import Arrays, Details


def write(stream: BinaryIO, runs: Iterable[Details]) -> None:
    """One run at a time, so that memory does not grow with the number of runs."""
    with zipfile.ZipFile(stream, "w") as archive:
        for digest, details in {details.digest: details for details in runs}.items():
            for name, array in details.arrays().items():
                # An entry made here has a fixed date, so the same results give the same bytes.
                entry = zipfile.ZipInfo(f"{digest}/{name}.npy")
                entry.file_size = array.nbytes  # Tells zipfile whether it needs 64-bit sizes.
                with archive.open(entry, "w") as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)


def read(files: Sequence[Path], digest: str) -> Arrays:
    """A run's arrays, from the first of the files that has them."""
    for file in files:
        with suppress(FileNotFoundError):
            if arrays := _read(file, f"{digest}/"):
                return arrays
    raise InputError(
        f"{files[0].name} does not hold the statistics that results.json names. If the folder was "
        "written to meanwhile, load it again; otherwise remove that file and evaluate again"
    )


def _read(file: Path, prefix: str) -> Arrays:
    try:
        with np.load(file, allow_pickle=False) as archive:
            own = (name for name in archive.files if name.startswith(prefix))
            return {name.removeprefix(prefix): archive[name] for name in own}
    except FileNotFoundError:
        raise
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is damaged"
        raise InputError(
            f"{file.name} of these results cannot be read: {cause}. Copy it afresh, or remove it "
            "and evaluate again"
        ) from error
