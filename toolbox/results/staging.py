"""Replace several files of a folder as one, so that no failure leaves a mixture of old and new.

All new files are first written in full to a hidden folder. Then the old ones move aside, and one
file, the keystone, is replaced. Before that step a failure puts the old files back; after it, the
new ones move in. After a kill, the next writer does whichever of the two is due.
"""

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from toolbox.results.writing import Content, check_not_folder, reporting, write_file

_STAGE = ".sod-toolbox.staging"


def drafts_in(folder: Path) -> Path:
    return folder / _STAGE / "new"


def replace_together(
    folder: Path, files: Mapping[str, Content], keystone: str, stale: Iterable[str] = ()
) -> None:
    """Write the files. The `stale` ones, which describe the old keystone, are gone before it is.

    The caller holds the folder's lock, and has called `settle`.
    """
    new, old = drafts_in(folder), folder / _STAGE / "old"
    try:
        for name, content in files.items():
            check_not_folder(folder / name)
            with reporting(folder / name):
                new.mkdir(parents=True, exist_ok=True)
                write_file(new / name, content)
        with reporting(folder):
            old.mkdir()
            for name in stale:
                with suppress(FileNotFoundError):
                    os.replace(folder / name, old / name)
            os.replace(new / keystone, folder / keystone)
        settle(folder, keystone)
    except BaseException:  # Ctrl-C too, and also within the call above.
        settle(folder, keystone)
        raise


def settle(folder: Path, keystone: str) -> None:
    """Finish or undo a replacement that has begun."""
    new, old = drafts_in(folder), folder / _STAGE / "old"
    with reporting(folder):
        if old.exists():
            for file in sorted((old if (new / keystone).exists() else new).iterdir()):
                os.replace(file, folder / file.name)
            # First this one: without it, what is left of the drafts is known to be rubbish.
            shutil.rmtree(old)
    shutil.rmtree(new.parent, ignore_errors=True)
