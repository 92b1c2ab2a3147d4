"""Find the photograph that each mask was drawn on."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

from toolbox.errors import InputError, counted, listing
from toolbox.inputs.folders import Folder, is_jpeg, key, readable, shared_suffixes, stem
from toolbox.inputs.guards import first_few
from toolbox.inputs.layout import PathLike
from toolbox.inputs.matching import match_names
from toolbox.inputs.plan import Plan
from toolbox.inputs.searching import PathPattern, is_pattern
from toolbox.named import sequence_of

_PHOTO_FOLDER = re.compile(
    r"(.*[-_ ])?(im|imgs?|images?|jpegimages|rgb|photos?|frames?|originals?)([-_ ].*)?"
)
#: A folder or a file with one of these words in its name is likely to hold masks.
MASK_WORD = re.compile(r"(?<![a-z])gts?(?![a-z])|mask|label|annot|truth|segment", re.IGNORECASE)
#: How many folders above a mask its path may part from its photograph's.
LEVELS_UP = 3


def with_photos(plan: Plan) -> Plan:
    """The plan with the photograph of each image that has a map. Refuses if one is missing."""
    masks: dict[str, dict[str, str]] = {}
    numbers = {}
    for group in plan.groups:
        for index in range(len(group.masks)):
            if any(files[index] for _, files in group.maps.values()):
                name = plan.names[group.first + index]
                masks.setdefault(group.dataset, {})[name] = group.mask_path(index)
                numbers[group.dataset, name] = group.first + index
    photos: dict[int, str] = {}
    lacking = []
    for dataset, own in masks.items():
        found = find_photos(dataset, own, plan.location.photos)
        photos |= {numbers[dataset, name]: path for name, path in found.items()}
        lacking += [path for name, path in own.items() if name not in found]
    if lacking:
        where = f"in {plan.location.photos}" if plan.location.photos else "beside them"
        heading = (
            f"a score needs the photographs, and for {counted(len(lacking), 'mask')} there is "
            f"none {where}; give their folder or pattern with --photos:"
        )
        raise InputError(listing(heading, first_few(lacking)))
    return replace(plan, photos=photos)


def find_photos(
    dataset: str, masks: Mapping[str, str], photos: PathLike | None = None
) -> dict[str, str]:
    """The path of each image's photograph. An image that has none is left out.

    Args:
        dataset: The data set's name.
        masks: The path of each image's mask, by the image's name.
        photos: A folder of photographs, a tree of them with `<dataset>/` or `<sequence>/`, or a
            pattern. By default they are looked for beside the masks, as in `CAMO/Imgs` beside
            `CAMO/GT`.
    """
    if photos is not None and is_pattern(os.fspath(photos)):
        return _by_pattern(PathPattern(os.fspath(photos)), dataset, masks)
    groups: dict[tuple[str, str], dict[str, str]] = {}
    for name, mask in masks.items():
        sequence, _, frame = name.rpartition("/")
        groups.setdefault((sequence, os.path.dirname(mask)), {})[key(frame)] = name
    listed = cache(Folder)
    found: dict[str, str] = {}
    for (sequence, mask_folder), names in groups.items():
        home = Path(os.path.abspath(mask_folder))
        if photos is None:
            folders = list(_beside(home, listed))
        else:
            folders = list(_inside(listed(Path(photos)), dataset, sequence))
        own = {os.path.basename(masks[name]) for name in names.values()}
        # Where masks and maps may lie too, only a JPEG is taken for a photograph unasked.
        near = (home.resolve(), home.resolve().parent)
        matches = []
        for folder in folders:
            files = [
                file
                for file in folder.images
                if not (folder.real_path == near[0] and file in own)
                and (photos is not None or folder.real_path not in near or is_jpeg(file))
            ]
            by_key = {key(readable(stem(file))): file for file in sorted(files, key=is_jpeg)}
            paired = match_names(names, by_key)[0]
            matches.append({name: str(folder.path / file) for name, file in paired.items()})
        most: dict[str, str] = max(matches, key=len, default={})
        found |= most
    return found


def _photo_folders(parent: Folder, like: str = "") -> list[Folder]:
    """Its subfolders that are named as photographs are. `test_images` is most like `test_gt`."""
    names = [name for name in parent.subfolder_names if _PHOTO_FOLDER.fullmatch(key(name))]
    names.sort(key=lambda name: -SequenceMatcher(None, name, like).ratio())
    return [parent.open(name) for name in names if name != like]


def _beside(home: Path, listed: Callable[[Path], Folder]) -> Iterator[Folder]:
    """The folders near the masks' own that may hold the photographs, the likeliest first."""
    for turn in [home, *home.parents][:LEVELS_UP]:
        with suppress(InputError):  # A folder that cannot be read has no photographs to give.
            if MASK_WORD.search(turn.name):
                for folder in _photo_folders(listed(turn.parent), like=turn.name):
                    if (path := folder.path / home.relative_to(turn)).is_dir():
                        yield listed(path)
    with suppress(InputError):
        yield listed(home)
        if MASK_WORD.search(home.name):
            yield listed(home.parent)


def _inside(folder: Folder, dataset: str, sequence: str, depth: int = 2) -> Iterator[Folder]:
    """The folders in a tree of photographs that may hold those of one data set or sequence."""
    if dataset and (own := folder.child(dataset)):
        yield from _inside(own, "", sequence)
    elif sequence and (own := folder.child(sequence)):
        yield from _inside(own, "", "")
    else:
        for inner in _photo_folders(folder) if depth else []:
            yield from _inside(inner, dataset, sequence, depth - 1)
        if not sequence:
            yield folder


def _by_pattern(pattern: PathPattern, dataset: str, masks: Mapping[str, str]) -> dict[str, str]:
    if pattern.ends_at_folders and "sequence" not in pattern.fields:
        found: dict[str, str] = {}
        for folder, ways in pattern.folders:
            if any(way.allows(dataset, "") for way in ways):
                found = find_photos(dataset, masks, folder.path) | found
        return found
    wanted: dict[str, list[str]] = {}
    frames = {name: key(name.rpartition("/")[2]) for name in masks}
    for suffix in shared_suffixes(frames.values()):
        for name, frame in frames.items():
            wanted.setdefault(frame.removesuffix(suffix), []).append(name)
    found, any_match = {}, False
    for folder, file, ways in pattern.files():
        any_match = any_match or bool(ways)
        for way in sorted(ways, key=lambda way: -len(way.name)):
            names = [
                name
                for name in wanted.get(key(way.name), [])
                if way.allows(dataset, sequence_of(name))
            ]
            path = folder.path / file
            if len(names) == 1 and path.resolve() != Path(masks[names[0]]).resolve():
                if names[0] not in found or is_jpeg(file):
                    found[names[0]] = str(path)
                break
    if not any_match:
        raise pattern.no_match()
    return found
