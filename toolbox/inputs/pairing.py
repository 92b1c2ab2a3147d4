"""Give every mask its map. All faults are collected, and raised before any scoring starts."""

import hashlib
import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from toolbox.errors import InputError, counted, listing
from toolbox.inputs.decoding import read_lines, read_mask
from toolbox.inputs.folders import IMAGE_EXTENSIONS, Folder, key, stem
from toolbox.inputs.layout import Dataset, Location, discover
from toolbox.notes import Note
from toolbox.protocols import Protocol

log = logging.getLogger("toolbox")

#: Where a suffix may begin: at a separator, or where letters follow a digit. It holds a letter,
#: so that the `_1` of one image is never dropped to match the `_2` of another.
_SUFFIX_START = re.compile(r"(?=[-_. ].*[^\W\d_])|(?<=\d)(?=[^\W\d_])")


@dataclass
class Group:
    """One folder of masks with its maps: a data set, or one sequence of a video set."""

    dataset: str
    sequence: str
    folder: str
    masks: list[str]
    #: Images are numbered through the whole plan. This is the number of the first.
    first: int
    #: Per method, a folder and the map of each mask in it, if there is one.
    maps: dict[str, tuple[str, list[str | None]]] = field(default_factory=dict)

    def mask_path(self, index: int) -> str:
        return os.path.join(self.folder, self.masks[index])

    def map_paths(self, index: int) -> dict[str, str]:
        return {
            method: os.path.join(folder, name)
            for method, (folder, names) in self.maps.items()
            if (name := names[index])
        }


@dataclass
class Plan:
    location: Location
    groups: list[Group] = field(default_factory=list)
    #: Each image's name by its number: the mask's stem, after the sequence if there is one.
    names: list[str] = field(default_factory=list)
    #: Per (method, data set), the names under each kind of note.
    runs: dict[tuple[str, str], dict[Note, list[str]]] = field(default_factory=dict)
    #: A digest of the image list, if there is one.
    subset: str = ""

    def only(self, runs: set[tuple[str, str]]) -> "Plan":
        groups = [
            replace(
                group, maps={m: one for m, one in group.maps.items() if (m, group.dataset) in runs}
            )
            for group in self.groups
        ]
        return replace(self, groups=groups, runs={r: n for r, n in self.runs.items() if r in runs})

    def links(self) -> Iterator[str]:
        """The image files that are symbolic links, and so may lie in any folder."""
        for group in self.groups:
            for index in range(len(group.masks)):
                paths = [group.mask_path(index), *group.map_paths(index).values()]
                yield from filter(os.path.islink, paths)

    def folders(self) -> set[str]:
        """All that images are read from."""
        return {
            self.location.gt,
            self.location.pred,
            *(group.folder for group in self.groups),
            *(folder for group in self.groups for folder, _ in group.maps.values()),
        }


def pair_up(
    location: Location,
    protocol: Protocol,
    *,
    methods: Sequence[str] | None = None,
    datasets: Sequence[str] | None = None,
    images: str | os.PathLike[str] | Iterable[str] | None = None,
    allow_missing: bool = False,
) -> Plan:
    found, map_folders = discover(location, methods, datasets)
    pairing = _Pairing(Plan(location, runs={run: {} for run in map_folders}), protocol, images)
    for dataset in found:
        own = {m: folder for (m, name), folder in map_folders.items() if name == dataset.name}
        pairing.add(dataset, own)
    pairing.check(allow_missing)
    return pairing.plan


class _Pairing:
    def __init__(
        self, plan: Plan, protocol: Protocol, images: str | os.PathLike[str] | Iterable[str] | None
    ) -> None:
        self.plan, self.protocol = plan, protocol
        self.twins: list[str] = []
        self.missing: list[str] = []
        self.unscored: list[str] = []
        self.listed: dict[str, str] | None = None
        self.listed_and_found: set[str] = set()
        if images is not None:
            if isinstance(images, str | os.PathLike):
                images = read_lines(os.fspath(images))
            self.listed = {_listed_key(line): line for line in images}

    def add(self, dataset: Dataset, methods: dict[str, Folder]) -> None:
        if self.protocol.skip_ends and "" in dataset.sequences:
            raise InputError(
                f"--skip-ends is for video sets, and {dataset.path} is not read as one; "
                "pass --video if the folders in --gt are sequences"
            )
        places = {method: dataset.maps_in(folder) for method, folder in methods.items()}
        paired = dict.fromkeys(methods, 0)
        suffixes: dict[str, set[str]] = {method: set() for method in methods}
        for sequence, masks in dataset.sequences.items():
            prefix = f"{sequence}/" if sequence else ""
            mask_keys = self._keys(masks)
            chosen, ends = self._choose(masks, mask_keys, sequence)
            group = Group(dataset.name, sequence, str(masks.path), chosen, len(self.plan.names))
            self.plan.groups.append(group)
            self.plan.names += [prefix + stem(name) for name in chosen]
            for method, folder in methods.items():
                maps = places[method][sequence]
                matches, spare, dropped = _match(mask_keys, self._keys(maps) if maps else {})
                place = str(maps.path if maps else folder.path / sequence)
                group.maps[method] = place, [matches.get(name) for name in chosen]
                absent = [name for name in chosen if name not in matches]
                empty = {name for name in absent if self._is_skipped_as_empty(masks.path / name)}
                absent = [name for name in absent if name not in empty]
                self.missing += [f"{masks.path / name} has no map in {place}" for name in absent]
                self._note(
                    (method, dataset.name),
                    prefix,
                    {
                        Note.SKIPPED_END_FRAMES: map(stem, ends),
                        Note.SKIPPED_EMPTY_MASKS: map(stem, sorted(empty)),
                        Note.MISSING_MAPS: map(stem, absent),
                        Note.MAPS_WITHOUT_MASKS: map(stem, spare),
                        Note.OTHER_FILES: masks.other_files + (maps.other_files if maps else []),
                    },
                )
                paired[method] += len(chosen) - len(absent) - len(empty)
                suffixes[method].update(filter(None, dropped))
        where = dataset.sequences[""].path if "" in dataset.sequences else dataset.path
        for method, folder in methods.items():
            self._note_unknown_sequences(method, dataset, folder)
            size = counted(paired[method], "image")
            if "" not in dataset.sequences:
                size += f" in {counted(len(dataset.sequences), 'sequence')}"
            if suffixes[method]:
                size += f", ignoring the suffix {' and '.join(sorted(suffixes[method]))}"
            log.info(f"{method} on {dataset.name}: {folder.path} against {where}, {size}")
            if not paired[method]:
                self.unscored.append(f"{folder.path} against {where}")

    def _note(self, run: tuple[str, str], prefix: str, kinds: dict[Note, Iterable[str]]) -> None:
        for kind, names in kinds.items():
            for name in names:
                self.plan.runs[run].setdefault(kind, []).append(prefix + name)

    def _note_unknown_sequences(self, method: str, dataset: Dataset, folder: Folder) -> None:
        known = set(map(key, dataset.sequences))
        for inner in folder.subfolders if "" not in known else []:
            if key(inner.name) not in known:
                frames = map(stem, inner.images)
                self._note(
                    (method, dataset.name), f"{inner.name}/", {Note.MAPS_WITHOUT_MASKS: frames}
                )

    def _keys(self, folder: Folder) -> dict[str, str]:
        keys: dict[str, str] = {}
        for name in folder.images:
            if (other := keys.setdefault(key(stem(name)), name)) != name:
                self.twins.append(f"{folder.path / other} and {name}")
        return keys

    def _choose(
        self, masks: Folder, keys: dict[str, str], sequence: str
    ) -> tuple[list[str], list[str]]:
        """The masks to score, and the end frames left out."""
        ends = []
        if self.protocol.skip_ends:
            frames = sorted(masks.images, key=_in_counting_order)
            ends = list(dict.fromkeys([frames[0], frames[-1]]))
        chosen = list(keys.values())
        if self.listed is not None:
            chosen, suffixes = [], _suffixes(keys)
            for own, name in keys.items():
                stems = {own.removesuffix(suffix) for suffix in suffixes}
                if sequence:
                    stems = {f"{key(sequence)}/{one}" for one in stems}
                if hits := stems & self.listed.keys():
                    self.listed_and_found |= hits
                    chosen.append(name)
        return [name for name in chosen if name not in ends], ends

    def _is_skipped_as_empty(self, mask: Path) -> bool:
        """Published dumps often have no maps for the empty masks, and skipping those needs none."""
        return self.protocol.skip_empty and not read_mask(str(mask)).any()

    def check(self, allow_missing: bool) -> None:
        listed = self.listed or {}
        unlisted = [line for name, line in listed.items() if name not in self.listed_and_found]
        sections = {
            "two files have one name; remove one of each:": self.twins,
            "the image list names masks that do not exist; correct these lines:": unlisted,
            f"{counted(len(self.missing), 'map')} missing; add them, or pass --allow-missing to "
            "score the rest (or `eval --skip-empty`, if their masks are empty):": (
                [] if allow_missing else self.missing
            ),
        }
        faults = [listing(heading, items) for heading, items in sections.items() if items]
        if self.unscored and not faults:
            heading = "no image is left to score here; leave it out with --methods or --datasets:"
            faults = [listing(heading, self.unscored)]
        if faults:
            raise InputError("\n".join(faults))
        if self.listed is not None:
            names = "\n".join(sorted(self.listed)).encode(errors="backslashreplace")
            self.plan.subset = hashlib.sha256(names).hexdigest()[:8]


def _listed_key(line: str) -> str:
    name = key(line).replace("\\", "/")
    return stem(name) if name[name.rfind(".") :] in IMAGE_EXTENSIONS else name


def _in_counting_order(name: str) -> list[str | int]:
    """Frame 9 comes before frame 10."""
    parts = re.split(r"(\d+)", key(stem(name)))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _suffixes(keys: Iterable[str]) -> list[str]:
    """No suffix, then each that all the names end in, shortest first."""
    names = list(keys)
    shared = len(os.path.commonprefix([name[::-1] for name in names]))  # noqa: RUF071
    shortest = min(names, key=len, default="")
    starts = [match.start() for match in _SUFFIX_START.finditer(shortest)]
    return ["", *(shortest[at:] for at in starts[::-1] if at >= max(len(shortest) - shared, 1))]


def _match(
    masks: dict[str, str], maps: dict[str, str]
) -> tuple[dict[str, str], list[str], tuple[str, str]]:
    """Each mask's map by file name, the maps left over, and the suffixes dropped to match them."""
    best = {name: maps[own] for own, name in masks.items() if own in maps}
    dropped = "", ""
    if not best:
        for theirs in _suffixes(maps):
            stripped = {own.removesuffix(theirs): name for own, name in maps.items()}
            for ours in _suffixes(masks):
                bare = ((own.removesuffix(ours), name) for own, name in masks.items())
                matches = {name: stripped[own] for own, name in bare if own in stripped}
                if len(matches) > len(best):
                    best, dropped = matches, (ours, theirs)
    used = set(best.values())
    return best, [name for name in maps.values() if name not in used], dropped
