"""What pairing has left over, and how to say it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from toolbox.errors import counted, listing
from toolbox.inputs.folders import Images, key
from toolbox.inputs.formats import format_by_name
from toolbox.inputs.layout import PathLike
from toolbox.inputs.map_folders import Maps
from toolbox.inputs.suggestions import Clue
from toolbox.named import counting_order
from toolbox.notes import Note

#: Names that do not pair are shown up to this many on each side.
NAMES_SHOWN = 5


def in_sequence(sequence: str, name: str) -> str:
    return f"{sequence}/{name}" if sequence else name


@dataclass
class PairedRun:
    """How the pairing of one method with one data set went."""

    maps: Maps
    notes: dict[Note, list[str]] = field(default_factory=dict)
    pairs: int = 0
    #: The masks without a map, each as its sequence and its file.
    missing: list[tuple[str, str]] = field(default_factory=list)
    #: The paths of the maps without a mask, and of the files in formats that are not read.
    spare: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    #: What was dropped from the names to pair them.
    suffixes: set[str] = field(default_factory=set)

    def note(self, kind: Note, sequence: str, names: Iterable[str]) -> None:
        for name in names:
            self.notes.setdefault(kind, []).append(in_sequence(sequence, name))

    def mask_path(self, sequence: str, file: str) -> Path:
        return self.maps.dataset.sequences[sequence].folder / file

    def place_of(self, sequence: str) -> str:
        """Where a sequence's maps were looked for. Methods may share a folder, but no pattern."""
        return self.maps.source if self.maps.selection else str(self.maps.folder / sequence)

    @property
    def sides(self) -> str:
        return f"{self.maps.source} against {self.maps.dataset.mask_folder}"

    def summary(self) -> str:
        dataset, size = self.maps.dataset, counted(self.pairs, "image")
        if dataset.is_video:
            size += f" in {counted(len(dataset.sequences), 'sequence')}"
        if suffixes := sorted(filter(None, self.suffixes)):
            size += f", ignoring the suffix {' and '.join(suffixes)}"
        return f"{self.maps.method} on {dataset.name}: {self.sides}, {size}"

    def both_sides(self) -> Iterator[str]:
        """The lines that show which names were left over."""
        masks = [self.mask_path(*one) for one in self.missing]
        yield f"{counted(len(masks), 'mask')} without a map: {_some(masks)}"
        if self.spare:
            yield f"{counted(len(self.spare), 'map')} without a mask: {_some(self.spare)}"
        if self.unread:
            first, count = self.unread[0], counted(len(self.unread), "file")
            yield f"{count} that cannot be read: {first} is {format_by_name(first)}"

    def lacking_ends(self) -> tuple[int, int] | None:
        """How many frames every sequence lacks at its start and its end, if it lacks no others."""
        counts, dataset = set(), self.maps.dataset
        for sequence, masks in dataset.sequences.items() if dataset.is_video else []:
            mapped = self.maps.sequences.get(key(sequence))
            names = set(map(key, mapped.names if mapped else []))
            frames = sorted(masks.names, key=counting_order)
            present = [position for position, name in enumerate(frames) if key(name) in names]
            if not present or present[-1] - present[0] >= len(present):
                return None
            counts.add((present[0], len(frames) - 1 - present[-1]))
        return counts.pop() if len(counts) == 1 else None


@dataclass
class Leftovers:
    """All that may be wrong with one pairing."""

    runs: list[PairedRun]
    #: Two files with one name: the images that they are among, and both files.
    twins: list[tuple[Images, str, str]] = field(default_factory=list)
    #: Maps that are their own masks.
    same_files: list[str] = field(default_factory=list)
    #: Lines of the image list.
    unknown_lines: list[str] = field(default_factory=list)

    def faults(self, allow_missing: bool) -> list[str]:
        """A paragraph for each kind of fault."""
        incomplete = [run for run in self.runs if run.missing]
        misnamed = [run for run in incomplete if run.spare or run.unread]
        unmapped = [run for run in incomplete if not (run.spare or run.unread)]
        if allow_missing:
            misnamed, unmapped = [run for run in misnamed if not run.pairs], []
        twins = [f"{images.folder / first} and {second}" for images, first, second in self.twins]
        sections = [
            (
                "a file is never scored against itself, and these maps are links to their masks:",
                self.same_files,
            ),
            ("two files have one name; choose one kind with a pattern, or remove one:", twins),
            (
                "the image list names masks that do not exist; correct these lines:",
                self.unknown_lines,
            ),
            _misnamed(misnamed),
            _unmapped(unmapped),
        ]
        if not any(items for _, items in sections):
            heading = "no image is left to score here; leave it out with --methods or --datasets:"
            sections = [(heading, [run.sides for run in self.runs if not run.pairs])]
        return [listing(heading, items) for heading, items in sections if items]

    def clue(self) -> Clue | None:
        """The files from which a pattern might be learnt that mends a fault."""
        for run in self.runs:
            for sequence, masks in run.maps.dataset.sequences.items():
                maps = run.maps.sequences.get(key(sequence))
                twins = [file for images, *files in self.twins if images is masks for file in files]
                missing = [file for own, file in run.missing if own == sequence]
                if twins or missing or any(images is maps for images, _, _ in self.twins):
                    nearby = [os.path.join(maps.folder, one) for one in maps.files] if maps else []
                    return Clue(
                        run.maps.dataset,
                        sequence,
                        masks=twins or missing or masks.files,
                        pred=run.maps.pred,
                        maps=run.spare + nearby,
                        partly_paired=run.pairs > 0,
                    )
        return None


def _misnamed(runs: list[PairedRun]) -> tuple[str, list[str]]:
    count = counted(sum(len(run.missing) for run in runs), "map")
    rest = ", or pass --allow-missing to score the rest" if any(run.pairs for run in runs) else ""
    heading = (
        f"some files do not pair, which leaves {count} missing. "
        f"Describe the files with a pattern, or rename them{rest}:"
    )
    return heading, [line for run in runs for line in run.both_sides()]


def _unmapped(runs: list[PairedRun]) -> tuple[str, list[str]]:
    lines = [
        f"{run.mask_path(sequence, file)} has no map in {run.place_of(sequence)}"
        for run in runs
        for sequence, file in run.missing
    ]
    other_way = "`eval --skip-empty`, if their masks are empty"
    if runs and all(ends := [run.lacking_ends() for run in runs]):
        first, last = (max(end[side] for end in ends if end) for side in (0, 1))
        other_way = f"`eval --skip-frames {first},{last}`, to leave those frames out for all"
    heading = (
        f"{counted(len(lines), 'map')} missing; add them, or pass --allow-missing to score the "
        f"rest (or {other_way}):"
    )
    return heading, lines


def _some(paths: Sequence[PathLike]) -> str:
    """The first few files, with their folder named once."""
    folder = os.path.commonpath([os.path.dirname(path) or "." for path in paths[:NAMES_SHOWN]])
    names = [os.path.relpath(path, folder or ".") for path in paths[:NAMES_SHOWN]]
    more = ", ..." if len(paths) > NAMES_SHOWN else ""
    return f"{', '.join(names)}{more} in {folder or '.'}"
