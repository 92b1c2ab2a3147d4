"""Give every mask its map. All faults are collected, and raised before any scoring starts."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

from toolbox.errors import InputError
from toolbox.inputs.datasets import Dataset, Masks, find_masks
from toolbox.inputs.decoding import read_map, read_mask
from toolbox.inputs.folders import Folder, Images, key, readable
from toolbox.inputs.formats import format_by_name
from toolbox.inputs.layout import Location, PathLike
from toolbox.inputs.lists import ImageIndex
from toolbox.inputs.map_folders import NoMapsError
from toolbox.inputs.map_patterns import without_maps
from toolbox.inputs.matching import Suffixes, match_names
from toolbox.inputs.methods import Methods, find_maps
from toolbox.inputs.plan import Group, Plan, PlannedRun
from toolbox.inputs.repeats import split_attribute_folders
from toolbox.inputs.suggestions import Clue, Trial, suggest
from toolbox.inputs.unpaired import Leftovers, PairedRun, in_sequence
from toolbox.named import counting_order
from toolbox.notes import Note
from toolbox.protocols import Protocol

log = logging.getLogger("toolbox")

#: Patterns are sought for up to this many folders that give no run.
UNUSED_FOLDERS_TRIED = 3
#: A suggested method must have a readable map among its first few.
MAPS_TRIED = 3


def pair_up(
    location: Location,
    protocol: Protocol,
    *,
    methods: Sequence[str] | None = None,
    datasets: Sequence[str] | None = None,
    images: PathLike | Iterable[str] | None = None,
    allow_missing: bool = False,
) -> Plan:
    """Find the pairs to score, and log what was paired with what.

    Args:
        location: Where the masks and the maps are.
        protocol: It says which frames and empty masks are left out.
        methods: Only these, in this order.
        datasets: Only these, in this order.
        images: Only the images in this list: its file, or its lines.
        allow_missing: A mask without a map is noted, not refused.

    Raises:
        InputError: With every fault, and a pattern that would pair the files if there is one.
    """
    if images is not None and not isinstance(images, str | os.PathLike):
        images = list(images)

    def advice(clue: Clue) -> str:
        return suggest(location, clue, lambda other: _try(other, protocol, datasets, images))

    masks = without_maps(find_masks(location, datasets), location.preds)
    try:
        found = find_maps(location, masks, methods)
    except NoMapsError as error:
        raise InputError(f"{error}{advice(Clue.anywhere(masks, error.pred))}") from None
    pairing = _Pairing(location, protocol, masks, found, images)
    for line in [*masks.warnings, *found.warnings, *pairing.lacking_datasets()]:
        log.warning(line)
    unused = found.unused if methods is None and datasets is None else []
    for count, (folder, pred) in enumerate(unused):
        clue = Clue.in_unused(masks, pred, folder) if count < UNUSED_FOLDERS_TRIED else None
        reason = f"it matches no data set in {location.gt}{advice(clue) if clue else ''}"
        log.warning(f"{folder.path} is not scored: {reason}")
    for run in pairing.runs:
        log.info(run.summary())
    if faults := pairing.leftovers.faults(allow_missing):
        clue = pairing.leftovers.clue()
        raise InputError("\n".join(faults) + (advice(clue) if clue else ""))
    return pairing.plan


def _try(
    location: Location,
    protocol: Protocol,
    datasets: Sequence[str] | None,
    images: PathLike | Iterable[str] | None,
) -> Trial | None:
    """What another location would pair, without a word. None if it would be refused anyway."""
    try:
        masks = without_maps(find_masks(location, datasets), location.preds)
        pairing = _Pairing(location, protocol, masks, find_maps(location, masks, None), images)
    except InputError:
        return None
    if pairing.leftovers.faults(allow_missing=True):
        return None
    methods = dict.fromkeys(run.maps.method for run in pairing.runs)
    readable_maps = [method for method in methods if _has_a_readable_map(pairing.plan, method)]
    # If no method's files can be read, the pattern is still right, and scoring will say why.
    fit = readable_maps or list(methods)
    runs = [run for run in pairing.runs if run.maps.method in fit]
    return Trial(
        methods=fit,
        pairs=sum(run.pairs for run in runs),
        missing=sum(len(run.missing) for run in runs),
        unfit=[method for method in methods if method not in fit],
        readable=bool(readable_maps),
    )


def _has_a_readable_map(plan: Plan, method: str) -> bool:
    """Names alone cannot tell a method's maps from the photographs or overlays beside them."""
    folders = (group.maps[method] for group in plan.groups if method in group.maps)
    paths = (os.path.join(folder, file) for folder, files in folders for file in files if file)
    for path in islice(paths, MAPS_TRIED):
        with suppress(InputError):
            read_map(path)
            return True
    return False


class _Pairing:
    def __init__(
        self,
        location: Location,
        protocol: Protocol,
        masks: Masks,
        found: Methods,
        images: PathLike | Iterable[str] | None,
    ) -> None:
        split_attribute_folders(masks, found, location.video or any(protocol.skipped_frames))
        self.plan, self.protocol, self.masks = Plan(location), protocol, masks
        self.runs = [PairedRun(maps) for maps in found.runs]
        self.leftovers = Leftovers(self.runs)
        self.listed = None if images is None else self._select(images)
        for dataset in masks.datasets:
            if runs := [run for run in self.runs if run.maps.dataset is dataset]:
                self._add_dataset(dataset, runs)
        for run in self.runs:
            planned = PlannedRun(str(run.maps.folder), run.maps.selection, run.notes)
            self.plan.runs[run.maps.method, run.maps.dataset.name] = planned

    def _select(self, images: PathLike | Iterable[str]) -> set[tuple[str, str]]:
        names = {
            dataset.name: [
                in_sequence(sequence, name)
                for sequence, masks in dataset.sequences.items()
                for name in masks.names
            ]
            for dataset in self.masks.datasets
        }
        selection = ImageIndex(names).select(images)
        self.leftovers.unknown_lines, self.plan.subset = selection.unknown, selection.digest
        return set(selection.images)

    def _add_dataset(self, dataset: Dataset, runs: list[PairedRun]) -> None:
        if any(self.protocol.skipped_frames) and not dataset.is_video:
            option = "--skip-ends" if self.protocol.skip_ends else "--skip-frames"
            raise InputError(
                f"{option} is for video sets, and {dataset.path} is not read as one; "
                "pass --video if the folders in --gt are sequences"
            )
        self.plan.mask_folders[dataset.name] = str(dataset.mask_folder)
        for sequence, masks in dataset.sequences.items():
            self._add_group(dataset, sequence, masks, runs)
        known = set(map(key, dataset.sequences))
        for run in runs:
            for sequence, maps in run.maps.sequences.items():
                if sequence not in known:
                    name = readable(maps.folder.name)
                    name = name if key(name) == sequence else sequence
                    run.note(Note.MAPS_WITHOUT_MASKS, name, maps.names)
                    run.spare += [os.path.join(maps.folder, file) for file in maps.files]

    def _add_group(
        self, dataset: Dataset, sequence: str, masks: Images, runs: list[PairedRun]
    ) -> None:
        mask_keys, names = self._by_key(masks), dict(zip(masks.files, masks.names, strict=True))
        skipped = self._end_frames(names)
        chosen = [
            file
            for file in mask_keys.values()
            if file not in skipped
            and (
                self.listed is None
                or (dataset.name, in_sequence(sequence, names[file])) in self.listed
            )
        ]
        group = Group(dataset.name, sequence, str(masks.folder), chosen, len(self.plan.names))
        self.plan.groups.append(group)
        self.plan.names += [in_sequence(sequence, names[file]) for file in chosen]
        is_empty = cache(lambda file: self._is_skipped_as_empty(masks.folder / file))
        match = None
        for run in runs:
            maps = run.maps.sequences.get(key(sequence))
            # Methods mostly repeat one set of file names, which need be matched only once.
            if match is None or not match.holds_for(maps):
                match = self._match(mask_keys, chosen, maps)
            folder = maps.folder if maps else run.maps.folder / sequence
            group.maps[run.maps.method] = str(folder), match.files
            empty = [file for file in match.absent if is_empty(file)]
            absent = [file for file in match.absent if not is_empty(file)]
            others = maps.other_files if maps else _other_files(folder)
            run.note(Note.SKIPPED_END_FRAMES, sequence, skipped.values())
            run.note(Note.SKIPPED_EMPTY_MASKS, sequence, map(names.__getitem__, empty))
            run.note(Note.MISSING_MAPS, sequence, map(names.__getitem__, absent))
            run.note(Note.MAPS_WITHOUT_MASKS, sequence, match.spare.values())
            run.note(Note.OTHER_FILES, sequence, map(readable, masks.other_files + others))
            run.pairs += len(chosen) - len(match.absent)
            run.missing += [(sequence, file) for file in absent]
            run.spare += [os.path.join(folder, file) for file in match.spare]
            run.unread += [os.path.join(folder, file) for file in others if format_by_name(file)]
            run.suffixes.update(match.dropped)
            if maps:
                self.leftovers.same_files += _same_files(masks, chosen, maps, match.files)

    def _match(self, mask_keys: dict[str, str], chosen: list[str], maps: Images | None) -> "_Match":
        map_keys = self._by_key(maps) if maps else {}
        paired, dropped = match_names(mask_keys, map_keys)
        unused = set(map_keys.values()).difference(paired.values())
        names = zip(maps.files, maps.names, strict=True) if maps and unused else ()
        return _Match(
            # Twins must be reported for each folder that has them.
            maps=maps if maps and len(map_keys) == len(maps.files) else None,
            files=[paired.get(file) for file in chosen],
            absent=[file for file in chosen if file not in paired],
            spare={file: name for file, name in names if file in unused},
            dropped=dropped,
        )

    def _by_key(self, images: Images) -> dict[str, str]:
        """The files by the keys of their names. Two files with one key are a fault."""
        files: dict[str, str] = {}
        for name, file in zip(images.names, images.files, strict=True):
            if (other := files.setdefault(key(name), file)) != file:
                self.leftovers.twins.append((images, other, file))
        return files

    def _end_frames(self, names: dict[str, str]) -> dict[str, str]:
        """Those of a sequence's files and names that the protocol leaves out."""
        first, last = self.protocol.skipped_frames
        if not first and not last:
            return {}
        frames = sorted(names, key=lambda file: counting_order(names[file]))
        return {file: names[file] for file in frames[:first] + frames[::-1][:last][::-1]}

    def _is_skipped_as_empty(self, mask: Path) -> bool:
        """Published dumps often have no maps for the empty masks, and skipping those needs none."""
        return self.protocol.skip_empty and not read_mask(str(mask)).any()

    def lacking_datasets(self) -> Iterator[str]:
        for method in dict.fromkeys(run.maps.method for run in self.runs):
            names = (dataset.name for dataset in self.masks.datasets)
            if lacking := [name for name in names if (method, name) not in self.plan.runs]:
                yield f"{method} has no maps for {', '.join(lacking)}"


@dataclass(frozen=True)
class _Match:
    """How one folder of maps fits one folder of masks."""

    maps: Images | None
    #: The map of each chosen mask.
    files: list[str | None]
    absent: list[str]
    #: The files and names of the maps without a mask.
    spare: dict[str, str]
    dropped: Suffixes

    def holds_for(self, maps: Images | None) -> bool:
        return self.maps is not None and maps is not None and self.maps.is_like(maps)


def _same_files(
    masks: Images, chosen: list[str], maps: Images, files: list[str | None]
) -> list[str]:
    """The maps that are links to their own masks.

    Asking the system about every pair would be slow. Symbolic links are known from the listing,
    and hard links are made a folder at a time, so that the first pair tells.
    """
    pairs = ((mask, file) for mask, file in zip(chosen, files, strict=True) if file)

    def is_same(mask: str, file: str) -> bool:
        try:
            return os.path.samefile(masks.folder / mask, maps.folder / file)
        except OSError:  # Scoring reports it.
            return False

    first = next(pairs, None)
    if first and is_same(*first):
        suspects = [first, *pairs]
    elif masks.links or maps.links:
        suspects = [pair for pair in pairs if pair[0] in masks.links or pair[1] in maps.links]
    else:
        suspects = []
    return [str(maps.folder / file) for mask, file in suspects if is_same(mask, file)]


def _other_files(folder: Path) -> list[str]:
    """Those of a folder that has no images, and perhaps does not exist."""
    return Folder(folder).other_files if folder.is_dir() else []
