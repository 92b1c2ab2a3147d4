"""Lists of images, as data sets publish them and as people type them.

A line names one image: by its name, or by a path with either slash. It may be quoted, and may
have further columns or a `#` comment after it. A sequence's name stands for all its frames.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from toolbox.errors import InputError, listing
from toolbox.inputs.folders import IMAGE_EXTENSIONS, key, shared_suffixes, without_extension

#: A first line that starts with one of these words, and names no image, is a header.
HEADER = re.compile(r"\W*(image|img|file|name|path|id)(s|[_ ]?(name|path|id))?\b", re.IGNORECASE)
_QUOTED = re.compile(r"""(["'])(.*?)\1""")
_FILE = re.compile(
    rf"""[\s,;"']*(.+?(?:{"|".join(map(re.escape, IMAGE_EXTENSIONS))}))(?=$|[\s,;"'#])""",
    re.IGNORECASE,
)


def read_lines(path: str | os.PathLike[str]) -> list[str]:
    """The lines of a UTF-8 text file, trimmed, without the blank ones."""
    try:
        with open(path, encoding="utf-8-sig") as stream:
            lines = [line.strip() for line in stream if line.strip()]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: the file is not UTF-8 text; save it as UTF-8") from None
    if not lines:
        raise InputError(f"{path}: the list is empty; give one name a line")
    return lines


class Listed(NamedTuple):
    """One image that a line names."""

    dataset: str
    #: As results name it: the mask's stem, after `sequence/` in a video set.
    name: str


@dataclass(frozen=True)
class Selection:
    """What a whole list names."""

    #: In the order of the list, each once.
    images: list[Listed]
    #: The lines that name no image.
    unknown: list[str]
    #: Equal for lists that name the same images, however they spell them.
    digest: str

    def check(self, source: object = "the image list") -> None:
        """Raise `InputError` if a line names no image. `source` is what to call the list."""
        if self.unknown:
            heading = f"{source} names images that do not exist; correct these lines:"
            raise InputError(listing(heading, self.unknown))


class ImageIndex:
    """Finds the images that the lines of a list name.

    Args:
        names: For each data set, the names of its images.

    >>> index = ImageIndex({"CAMO": ["1", "2"], "NC4K": ["1"]})
    >>> index.find("./CAMO/Imgs/1.jpg 0")
    [Listed(dataset='CAMO', name='1')]
    """

    def __init__(self, names: Mapping[str, Iterable[str]]) -> None:
        self._datasets = {key(dataset) for dataset in names}
        #: Both by the key of a name, which starts with `sequence/` for a frame.
        self._exact: dict[str, list[Listed]] = {}
        self._without_suffix: dict[str, list[Listed]] = {}
        self._frames: dict[str, list[Listed]] = {}
        self._sequences: dict[str, list[Listed]] = {}
        folders: dict[tuple[str, str], dict[str, Listed]] = {}
        for dataset, own in names.items():
            for name in own:
                sequence, _, frame = key(name).rpartition("/")
                folders.setdefault((dataset, sequence), {})[frame] = Listed(dataset, name)
        for (_, sequence), images in folders.items():
            prefix, suffixes = sequence and f"{sequence}/", shared_suffixes(images)
            for frame, image in images.items():
                for suffix in suffixes:
                    table = self._without_suffix if suffix else self._exact
                    table.setdefault(prefix + frame.removesuffix(suffix), []).append(image)
                if sequence:
                    self._frames.setdefault(frame, []).append(image)
                    self._sequences.setdefault(sequence, []).append(image)

    def find(self, line: str) -> list[Listed]:
        """The images that one line names. A bare name may be in several data sets."""
        return self._find(line)[1]

    def select(self, lines: str | os.PathLike[str] | Iterable[str]) -> Selection:
        """The images that a list names. `lines` is the list's file, or its lines."""
        if isinstance(lines, str | os.PathLike):
            lines = read_lines(lines)
        images: dict[Listed, None] = {}
        unknown, keys, is_first = [], set(), True
        for line in map(str, lines):
            matched, found = self._find(line)
            if found:
                keys.add(matched)
                images.update(dict.fromkeys(found))
            elif not line.strip(" \t,;\"'") or line.lstrip().startswith("#"):
                continue
            elif not (is_first and HEADER.match(line) and not _FILE.match(line)):
                unknown.append(line)
            is_first = False
        listed = "\n".join(sorted(keys)).encode(errors="backslashreplace")
        return Selection(list(images), unknown, hashlib.sha256(listed).hexdigest()[:8])

    def _find(self, line: str) -> tuple[str, list[Listed]]:
        """The key under which the line was found, and its images."""
        for column in _columns(line.strip()):
            *folders, name = key(column).replace("\\", "/").split("/")
            named_datasets = self._datasets.intersection(folders)
            for matched, images in self._readings(folders, name):
                if named_datasets:
                    images = [image for image in images if key(image.dataset) in named_datasets]
                if images:
                    return matched, images
        return "", []

    def _readings(self, folders: list[str], name: str) -> Iterator[tuple[str, list[Listed]]]:
        """What a path may stand for, the likeliest first: each a key with its images."""
        bare = without_extension(name)
        for matched in [*(f"{folder}/{bare}" for folder in reversed(folders)), bare, name]:
            yield matched, self._exact.get(matched, []) + self._without_suffix.get(matched, [])
        yield f"{name}/", self._sequences.get(name, [])
        if not folders and len(frames := self._frames.get(bare, [])) == 1:
            yield key(frames[0].name), frames


def _columns(line: str) -> Iterator[str]:
    """The parts of a line that may name the image, the likeliest first.

    Names may hold spaces, commas and `#`, so longer readings come before shorter ones.
    """
    if quoted := _QUOTED.match(line):
        yield quoted[2]
    is_path = "/" in line or "\\" in line
    if line.startswith("#"):
        yield from [] if is_path else [line]
        return
    files = _FILE.findall(line)
    yield from files[:1]
    readings = [line, *(re.split(cut, line)[0] for cut in (r"\s+#", r"\s*[\t,;]", r"\s"))]
    # Of a path only the end counts, which in a longer reading may belong to another column.
    yield from reversed(readings) if is_path else readings
    yield from files[1:]
