"""What a folder holds, without the litter that operating systems and editors leave."""

import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from toolbox.errors import InputError
from toolbox.inputs.formats import UNPACK, format_by_name

IMAGE_EXTENSIONS = frozenset(
    {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".gif", ".npy"}
    | {".pbm", ".pgm", ".ppm", ".pnm"}
)
LITTER_EXTENSIONS = frozenset({".txt", ".md", ".csv", ".json", ".log", ".lst", ".db", ".ini"})
LITTER_FOLDERS = frozenset({"__MACOSX", "__pycache__", "@eaDir", "lost+found"})
#: Where a suffix may begin: at a separator, or where letters follow a digit. A suffix must have a
#: letter in it, or `a_1` would be paired with `a_2`.
_SUFFIX_START = re.compile(r"(?=[-_. ].*[^\W\d_])|(?<=\d)(?=[^\W\d_])")


def key(name: str) -> str:
    """Names match whatever their letter case, and however their accents are encoded."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


def stem(name: str) -> str:
    return name.rpartition(".")[0]


def extension(name: str) -> str:
    """With its dot, in lower case."""
    _, dot, ending = name.rpartition(".")
    return dot and dot + ending.lower()


def is_jpeg(name: str) -> bool:
    """Photographs nearly always are, and masks and maps seldom."""
    return extension(name) in (".jpg", ".jpeg")


def without_extension(name: str) -> str:
    """The stem of an image file's name. Any other name stays whole."""
    return stem(name) if extension(name) in IMAGE_EXTENSIONS else name


def shared_suffixes(keys: Iterable[str]) -> list[str]:
    """The empty suffix, then each that all the names end in, shortest first."""
    names = list(keys)
    shared = len(os.path.commonprefix([name[::-1] for name in names]))  # noqa: RUF071
    shortest = min(names, key=len, default="")
    starts = [match.start() for match in _SUFFIX_START.finditer(shortest)]
    return ["", *(shortest[at:] for at in starts[::-1] if at >= max(len(shortest) - shared, 1))]


def readable(name: str) -> str:
    """A file's name as valid text. Bytes that are not UTF-8 are spelled out, as `\\xe9`."""
    if name.isascii() or not re.search("[\ud800-\udfff]", name):
        return name
    return os.fsencode(name).decode(errors="backslashreplace")


class Folder:
    """A folder's entries, sorted as text. Links are followed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = readable(os.path.basename(os.path.abspath(path)))
        self.images: list[str] = []
        self.other_files: list[str] = []
        self.subfolder_names: list[str] = []
        #: The entries that are symbolic links.
        self.links: set[str] = set()
        self._opened: dict[str, Folder] = {}
        try:
            with os.scandir(path) as entries:
                for entry in entries:
                    self._sort_in(entry)
            os.stat(os.path.join(path, "."))  # A folder may allow listing and forbid entering.
        except OSError as error:
            raise InputError(_why_unlisted(path, error)) from None
        for names in (self.images, self.other_files, self.subfolder_names):
            names.sort()

    def _sort_in(self, entry: os.DirEntry[str]) -> None:
        name, is_link = entry.name, entry.is_symlink()
        if name.startswith(".") or name in LITTER_FOLDERS:
            return
        if is_link:
            self.links.add(name)
        if os.path.isdir(entry) if is_link else entry.is_dir():
            self.subfolder_names.append(name)
        elif (kind := extension(name)) in IMAGE_EXTENSIONS:
            # Thirty methods mostly repeat one set of names.
            self.images.append(sys.intern(name))
        elif kind not in LITTER_EXTENSIONS:
            self.other_files.append(name)

    @cached_property
    def real_path(self) -> Path:
        return Path(os.path.realpath(self.path))

    def open(self, name: str) -> "Folder":
        """The subfolder of exactly that name. It is listed only once."""
        if name not in self._opened:
            self._opened[name] = Folder(self.path / name)
        return self._opened[name]

    @cached_property
    def subfolders(self) -> list["Folder"]:
        """All but those that hold only earlier output."""
        folders = map(self.open, self.subfolder_names)
        return [folder for folder in folders if not folder.holds_only_figures()]

    def holds_only_figures(self) -> bool:
        """A PNG with a PDF beside it is a figure, not a map."""
        drawn = {stem(name) for name in self.other_files if name.endswith(".pdf")}
        return bool(self.images) and all(stem(name) in drawn for name in self.images)

    def child(self, name: str) -> "Folder | None":
        """The subfolder of that name, in any letter case."""
        matches = self._subfolders_by_key.get(key(name))
        return self.open(name if name in matches else matches[0]) if matches else None

    @cached_property
    def _subfolders_by_key(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.subfolder_names:
            names.setdefault(key(readable(name)), []).append(name)
        return names

    def walk(self, depth: int) -> Iterator["Folder"]:
        """This folder and those below it, down to `depth` levels."""
        yield self
        for folder in self.subfolders if depth else []:
            yield from folder.walk(depth - 1)

    def has_images(self, depth: int) -> bool:
        return any(folder.images for folder in self.walk(depth))

    def unread_files(self, depth: int = 0) -> Iterator[str]:
        """A clause for each file in a known format that is not read: what it is, and the fix."""
        for folder in self.walk(depth):
            for name in folder.other_files:
                if kind := format_by_name(name):
                    yield f"{folder.path / name} is {kind}"

    def unopened(self) -> Iterator[str]:
        """A sentence for each entry that may stand for a folder: an archive, or a broken link."""
        for name in self.other_files:
            kind, path = format_by_name(name), self.path / name
            if kind and kind.fix == UNPACK:
                if not self.child(readable(stem(name)).removesuffix(".tar")):
                    yield f"{path} is not scored: it is {kind}"
            elif name in self.links and not os.path.exists(path):
                yield f"{path} is not scored: it is a link that leads nowhere"


def _why_unlisted(path: Path, error: OSError) -> str:
    if isinstance(error, NotADirectoryError) and (kind := format_by_name(path.name)):
        return f"{path} is {kind}, and name the folder"
    if isinstance(error, PermissionError):
        return f"{path}: {error.strerror}; make the folder readable, or move it out of the way"
    return f"{path}: {error.strerror}; name a folder that can be read"


class Images:
    """The masks or the maps of one data set, or of one sequence of a video set.

    Args:
        parts: The files, by the folder that they lie in. Only a pattern gives several folders.
        names: What each file's image is called, in the same order. By default, the file's stem.
    """

    def __init__(self, parts: dict[Folder, list[str]], names: list[str] | None = None) -> None:
        self.parts, self._names = parts, names
        first, *others = parts
        self.folder, self.files = first.path, parts[first]
        #: Those of `files` that are symbolic links, and any files that are not images.
        self.links, self.other_files = first.links, first.other_files if names is None else []
        if others:
            self.folder = Path(os.path.commonpath([folder.path for folder in parts]))
            self.files, self.links = [], set()
            for folder, files in parts.items():
                below = folder.path.relative_to(self.folder)
                self.files += [str(below / file) for file in files]
                self.links.update(str(below / file) for file in folder.links)

    @classmethod
    def all_in(cls, folder: Folder) -> "Images":
        return cls({folder: folder.images})

    @classmethod
    def named(cls, files: Iterable[tuple[Folder, str, str]]) -> "Images":
        """From each file's folder, its own name, and its image's name."""
        parts: dict[Folder, list[str]] = {}
        names: dict[Folder, list[str]] = {}
        for folder, file, name in files:
            parts.setdefault(folder, []).append(file)
            names.setdefault(folder, []).append(name)
        return cls(parts, [name for some in names.values() for name in some])

    @property
    def names(self) -> list[str]:
        return self._names or [readable(stem(file)) for file in self.files]

    def is_like(self, other: "Images") -> bool:
        """Whether the two have the same file names, for the same images."""
        return self.files == other.files and self._names == other._names
