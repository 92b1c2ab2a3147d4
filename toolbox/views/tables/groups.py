"""The groups of `--by`: which images of each data set belong together."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

from toolbox.errors import InputError, counted, first_few
from toolbox.inputs.folders import key
from toolbox.inputs.lists import ImageIndex, Listed
from toolbox.named import counting_order, sequence_of
from toolbox.patterns import Pattern, has_wildcards
from toolbox.results.typed_csv import read_sheet
from toolbox.results.writing import PathLike

log = logging.getLogger("toolbox")

#: For each data set, each image's height, width and object area.
Images: TypeAlias = Mapping[str, Mapping[str, tuple[int, int, int]]]
#: Each group's images, in the order in which the groups are shown.
Groups: TypeAlias = dict[str, list[Listed]]

#: An object is small below the first share of its image, and large above the second.
SMALL, LARGE = 0.1, 0.5
SIZES = ("empty", "small", "medium", "large")
NAMES_SHOWN = 3


def find_groups(by: PathLike, images: Images) -> Groups:
    """The groups that `by` describes. Images that are in no group are reported."""
    groups = {group: members for group, members in _groups(by, images).items() if members}
    grouped = {image for members in groups.values() for image in members}
    for dataset, names in images.items():
        if others := [name for name in names if (dataset, name) not in grouped]:
            message = f"{counted(len(others), 'image')} of {dataset} ({_some(others)})"
            if not groups:
                raise InputError(f"--by {by} puts no image in a group; it must fit the {message}")
            log.warning(f"{message}: in no group of --by, and left out")
    return groups


def _groups(by: PathLike, images: Images) -> Groups:
    if by == "size":
        found = _grouped(images, lambda image: _size(*images[image.dataset][image.name]))
        return {size: found.get(size, []) for size in SIZES}
    if by == "sequence":
        if not (found := _grouped(images, lambda image: sequence_of(image.name))):
            raise InputError("--by sequence needs a video set; `eval --video` reads folders as one")
        return found
    if os.path.isdir(by):
        return _from_lists(Path(by), ImageIndex(images))
    if os.path.exists(by):
        return _from_csv(Path(by), images)
    if has_wildcards(str(by)):
        pattern = Pattern(str(by), ["group"])
        if "group" not in pattern.fields:
            raise InputError(f"the pattern {by} needs {{group}} where the group's name stands")
        return _grouped(images, lambda image: _captured(pattern, image.name))
    raise InputError(
        f"--by {by} is no file or folder; give one of those, size, sequence, "
        'or a pattern such as "{group}_*"'
    )


def _grouped(images: Images, group_of: Callable[[Listed], str]) -> Groups:
    groups: Groups = {}
    for dataset, names in images.items():
        for image in (Listed(dataset, name) for name in names):
            groups.setdefault(group_of(image), []).append(image)
    return {group: groups[group] for group in sorted(groups, key=counting_order) if group}


def _size(height: int, width: int, area: int) -> str:
    share = area / (height * width)
    return SIZES[(share > 0) + (share >= SMALL) + (share > LARGE)]


def _captured(pattern: Pattern, name: str) -> str:
    """A frame's name is `sequence/frame`. The pattern is tried on that, then on the frame."""
    fields = pattern.match(name) or pattern.match(name.rpartition("/")[2])
    return fields["group"] if fields else ""


def _from_lists(folder: Path, index: ImageIndex) -> Groups:
    files = [one for one in folder.glob("[!.]*") if one.is_file()]
    if not files:
        raise InputError(f"{folder} holds no files; put one image list per group in it")
    groups: Groups = {}
    for file in sorted(files, key=lambda file: counting_order(file.stem)):
        if file.stem in groups:
            raise InputError(f"{folder} holds two lists for the group {file.stem}; remove one")
        selection = index.select(file)
        groups[file.stem] = selection.images
        _report_unknown(file, selection.unknown)
    return groups


def _from_csv(file: Path, images: Images) -> Groups:
    sheet = read_sheet(file, required=["image", "group"], optional=["dataset"])
    index = ImageIndex(images)
    groups: dict[str, dict[Listed, None]] = {}
    spellings: dict[str, str] = {}
    unknown = []
    for row in sheet.rows:
        wanted = key(row["dataset"])
        found = [one for one in index.find(row["image"]) if wanted in ("", key(one.dataset))]
        group = spellings.setdefault(key(row["group"]), row["group"])
        groups.setdefault(group, {}).update(dict.fromkeys(found))
        if not found:
            unknown.append(row["image"])
    _report_unknown(file, unknown)
    return {group: list(members) for group, members in groups.items()}


def _report_unknown(file: Path, lines: list[str]) -> None:
    """Published lists often cover the training images too, so this is no error."""
    if lines:
        log.warning(
            f"{file}: no image in this table fits {counted(len(lines), 'line')} ({_some(lines)})"
        )


def _some(names: Iterable[str]) -> str:
    names = list(names)
    return first_few(names, NAMES_SHOWN)
