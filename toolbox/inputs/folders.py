"""What a folder holds, without the litter that operating systems and editors leave."""

import os
import re
import sys
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from toolbox.errors import InputError

IMAGE_EXTENSIONS = frozenset(
    {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".gif", ".pgm", ".ppm", ".npy"}
)
LITTER_EXTENSIONS = frozenset({".txt", ".md", ".csv", ".json", ".log", ".lst", ".db", ".ini"})
LITTER_FOLDERS = frozenset({"__MACOSX", "__pycache__", "@eaDir"})
#: Where a suffix may begin: at a separator, or where letters follow a digit. A suffix must have a
#: letter in it, or `a_1` would be paired with `a_2`.
_SUFFIX_START = re.compile(r"(?=[-_. ].*[^\W\d_])|(?<=\d)(?=[^\W\d_])")


def key(name: str) -> str:
    """Names match whatever their letter case, and however their accents are encoded."""
    return unicodedata.normalize("NFC", name).casefold()


def stem(name: str) -> str:
    return name.rpartition(".")[0]


def extension(name: str) -> str:
    """With its dot, in lower case."""
    return name[name.rfind(".") :].lower() if "." in name else ""


def without_extension(name: str) -> str:
    """The stem of an image file's name. Any other name stays whole."""
    return stem(name) if extension(name) in IMAGE_EXTENSIONS else name


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts numbers by their value, so that `epoch_2` comes before `epoch_10`."""
    parts = re.split(r"(\d+)", key(name))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def shared_suffixes(keys: Iterable[str]) -> list[str]:
    """The empty suffix, then each that all the names end in, shortest first."""
    names = list(keys)
    shared = len(os.path.commonprefix([name[::-1] for name in names]))  # noqa: RUF071
    shortest = min(names, key=len, default="")
    starts = [match.start() for match in _SUFFIX_START.finditer(shortest)]
    return ["", *(shortest[at:] for at in starts[::-1] if at >= max(len(shortest) - shared, 1))]


class Folder:
    """A folder's entries, sorted as text. Links are followed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = os.path.basename(os.path.abspath(path))
        self.images: list[str] = []
        self.other_files: list[str] = []
        self._subfolders: list[str] = []
        try:
            with os.scandir(path) as entries:
                found = sorted((entry.name, entry.is_dir()) for entry in entries)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; name a folder that can be read") from None
        for name, is_folder in found:
            if name.startswith(".") or name in LITTER_FOLDERS:
                continue
            if is_folder:
                self._subfolders.append(name)
            elif extension(name) in IMAGE_EXTENSIONS:
                # Thirty methods mostly repeat one set of names.
                self.images.append(sys.intern(name))
            elif extension(name) not in LITTER_EXTENSIONS:
                self.other_files.append(name)

    @cached_property
    def subfolders(self) -> list["Folder"]:
        """All but those of earlier output: a PNG with a PDF beside it is a figure, not a map."""
        folders = (Folder(self.path / name) for name in self._subfolders)
        return [folder for folder in folders if not folder.holds_only_figures()]

    def holds_only_figures(self) -> bool:
        drawn = {stem(name) for name in self.other_files if name.endswith(".pdf")}
        return bool(self.images) and all(stem(name) in drawn for name in self.images)

    def child(self, name: str) -> "Folder | None":
        matches = [folder for folder in self.subfolders if key(folder.name) == key(name)]
        return min(matches, key=lambda folder: folder.name != name, default=None)
