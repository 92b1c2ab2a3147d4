"""Find the folders and files that a pattern in `--gt`, `--pred` or `--photos` describes."""

import os
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from toolbox.errors import InputError
from toolbox.inputs.folders import Folder, key, readable, stem, without_extension
from toolbox.patterns import Pattern, has_wildcards

FIELDS = ("dataset", "method", "sequence", "name")


class Fields(NamedTuple):
    """What a path says about its images. A field that the pattern lacks is empty."""

    dataset: str = ""
    method: str = ""
    sequence: str = ""
    name: str = ""

    def allows(self, dataset: str, sequence: str) -> bool:
        """Whether the path can belong to that data set and sequence."""
        return (not self.dataset or key(self.dataset) == key(dataset)) and (
            not self.sequence or key(self.sequence) == key(sequence)
        )


class FileMatch(NamedTuple):
    folder: Folder
    file: str
    #: Every way to read the path, the shortest captures first. Empty if the file does not match.
    ways: list[Fields]


def split_pattern(text: str) -> tuple[Path, tuple[str, ...]]:
    """The fixed folder that a path starts with, and its parts from the first wildcard on.

    A part that exists is taken as it is, whatever braces or stars it holds.
    """
    parts = Path(text).parts
    if has_wildcards(text) and not os.path.lexists(text):
        # A pattern is typed in quotes, where the shell leaves `~` alone.
        parts = Path(os.path.expanduser(text)).parts
        for count, part in enumerate(parts):
            if has_wildcards(part) and not os.path.lexists(Path(*parts[: count + 1])):
                return Path(*parts[:count]), parts[count:]
    return Path(*parts), ()


def is_pattern(text: str) -> bool:
    return bool(split_pattern(text)[1])


def _has_extension(part: str) -> bool:
    return without_extension(part) != part


class PathPattern:
    """A pattern over paths. Its last part matches files, with or without their extension."""

    def __init__(self, text: str) -> None:
        self.text = text
        root, self.parts = split_pattern(text)
        self.fields = Pattern("/".join(self.parts), FIELDS).fields
        self.root = Folder(root)
        #: The folders that `{method}` has matched, each with that method.
        self.method_folders: list[tuple[Folder, str]] = []
        #: The folders in which methods were looked for.
        self.method_parents: list[Folder] = []

    @cached_property
    def folders(self) -> list[tuple[Folder, list[Fields]]]:
        """The folders that the whole pattern matches, each with the ways to read its path."""
        places = [] if _has_extension(self.parts[-1]) else self._descend(self.parts)
        return [(folder, [Fields(**way) for way in ways]) for folder, ways in places]

    @cached_property
    def ends_at_folders(self) -> bool:
        """Whether it stands for whole folders. With `{name}`, single files are meant."""
        return "name" not in self.fields and any(one.has_images(3) for one, _ in self.folders)

    def files(self, only: Callable[[Folder], object] = bool) -> Iterator[FileMatch]:
        """Every image in the folders that the pattern leads to, whether it matches or not.

        `only` can rule out some of those folders.
        """
        places, last = self._descend(self.parts[:-1]), self.parts[-1].removesuffix(".*")
        if self.ends_at_folders or (self.folders and not any(one.images for one, _ in places)):
            places, last = self._descend(self.parts), "*"
        pattern, has_extension = Pattern(last, FIELDS), _has_extension(last)

        # Many folders repeat the same file names, and matching is the slow part.
        @lru_cache(2**16)
        def captures(file: str, known: tuple[tuple[str, str], ...]) -> list[dict[str, str]]:
            name = {} if "name" in self.fields else {"name": readable(stem(file))}
            text = readable(file if has_extension else stem(file))
            return [way | name for way in pattern.ways(text, dict(known))]

        for folder, folder_ways in places:
            starts = [
                (way, tuple(item for item in way.items() if item[0] in pattern.fields))
                for way in folder_ways
            ]
            for file in folder.images if only(folder) else []:
                ways = [
                    Fields(**way | more) for way, known in starts for more in captures(file, known)
                ]
                yield FileMatch(folder, file, ways)

    def _descend(self, parts: tuple[str, ...]) -> list[tuple[Folder, list[dict[str, str]]]]:
        """The folders that these first parts match."""
        places: list[tuple[Folder, list[dict[str, str]]]] = [(self.root, [{}])]
        for part in parts:
            pattern, parents, places = Pattern(part, FIELDS), places, []
            for parent, parent_ways in parents:
                for name in parent.subfolder_names:
                    text = readable(name)
                    ways = [way for known in parent_ways for way in pattern.ways(text, known)]
                    if ways and not parent.open(name).holds_only_figures():
                        places.append((parent.open(name), ways))
            if "method" in pattern.fields and not self.method_parents:
                self.method_parents = [parent for parent, _ in parents]
                self.method_folders = [(folder, ways[0]["method"]) for folder, ways in places]
        return places

    def no_match(self, wanted: str = "image") -> InputError:
        """The error for a pattern that matches nothing, with a path that it could have matched."""
        files = (
            folder.path / file
            for folder in self.root.walk(len(self.parts) + 1)
            for file in folder.images
        )
        example = next(files, None)
        holds = f"has images such as {example}" if example else "holds no images"
        return InputError(f"the pattern {self.text} matches no {wanted}; {self.root.path} {holds}")
