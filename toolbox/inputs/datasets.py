"""Read `--gt` as data sets of masks. Where two readings are possible, ask."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from toolbox.errors import InputError, listing
from toolbox.inputs.folders import Folder, Images, key, readable
from toolbox.inputs.layout import Location
from toolbox.inputs.searching import PathPattern, is_pattern
from toolbox.named import select_names

#: More folders than this in `gt` look like the sequences of a video set.
MANY_DATASETS = 12
MASK_FOLDER = r"gts?|masks?|ground[-_ ]?truth([-_ ]mask)?|gt_object(_level)?"


@dataclass(frozen=True)
class Dataset:
    name: str
    path: Path
    #: The masks by sequence. Still images are the one sequence "".
    sequences: dict[str, Images]

    @property
    def is_video(self) -> bool:
        return "" not in self.sequences

    @property
    def mask_folder(self) -> Path:
        """The folder that holds the masks, or the folders of all sequences."""
        return self.path if self.is_video else self.sequences[""].folder

    @cached_property
    def parent(self) -> Path | None:
        """The folder that this data set is a part of, as SOC-AC is of SOC, if it may be one."""
        path = Path(os.path.abspath(self.path))
        parent = path.parent.parent if is_mask_folder(path.name) else path.parent
        return None if is_mask_folder(parent.name) else parent


@dataclass
class Masks:
    """All that `--gt` holds."""

    datasets: list[Dataset]
    #: The data sets have folders of their own, so the maps must have such folders too.
    is_tree: bool
    warnings: list[str] = field(default_factory=list)

    def among(self, folder: Folder) -> set[str]:
        """The files of that folder that are masks, by whatever path it was reached."""
        return self._files.get(folder.real_path, set())

    def lie_in(self, folder: Folder) -> bool:
        """Whether there are masks in that folder, or below it."""
        return folder.real_path in self._ancestors

    @cached_property
    def _files(self) -> dict[Path, set[str]]:
        files: dict[Path, set[str]] = {}
        for dataset in self.datasets:
            for masks in dataset.sequences.values():
                for folder, names in masks.parts.items():
                    files.setdefault(folder.real_path, set()).update(names)
        return files

    @cached_property
    def _ancestors(self) -> set[Path]:
        return {ancestor for path in self._files for ancestor in (path, *path.parents)}


def is_mask_folder(name: str) -> bool:
    return re.fullmatch(MASK_FOLDER, name, re.IGNORECASE) is not None


def find_masks(location: Location, wanted: Sequence[str] | None) -> Masks:
    """The data sets in `location.gt`: the wanted ones in their order, or all."""
    if not is_pattern(location.gt):
        return _in_folder(Folder(Path(location.gt)), location, wanted)
    pattern = PathPattern(location.gt)
    if "method" in pattern.fields:
        raise InputError(f"masks belong to no method; remove {{method}} from --gt {location.gt}")
    found = _by_folders(pattern, location) if pattern.ends_at_folders else _by_files(pattern)
    if not found:
        raise pattern.no_match()
    chosen = select_names(wanted, sorted(found), "data set")
    return Masks([found[name] for name in chosen], is_tree=len(found) > 1)


def _by_files(pattern: PathPattern) -> dict[str, Dataset]:
    files: dict[str, dict[str, list[tuple[Folder, str, str]]]] = {}
    default_name = _dataset_name(pattern.root)
    for folder, file, ways in pattern.files():
        for fields in ways[:1]:
            sequences = files.setdefault(fields.dataset or default_name, {})
            sequences.setdefault(fields.sequence, []).append((folder, file, fields.name))
    return {
        name: _of_sequences(name, {one: Images.named(masks) for one, masks in sequences.items()})
        for name, sequences in files.items()
    }


def _by_folders(pattern: PathPattern, location: Location) -> dict[str, Dataset]:
    folders: dict[str, dict[str, Folder]] = {}
    for folder, (fields, *_) in pattern.folders:
        if folder.has_images(depth=3):
            name = fields.dataset or _dataset_name(pattern.root if fields.sequence else folder)
            other = folders.setdefault(name, {}).setdefault(fields.sequence, folder)
            if other is not folder:
                raise InputError(
                    f"{other.path} and {folder.path} both match {pattern.text} as {name}; "
                    "tell them apart with {dataset} or {sequence}"
                )
    if "sequence" not in pattern.fields:
        return {name: _dataset(name, own[""], location) for name, own in folders.items()}
    return {
        name: _of_sequences(name, {one: _frames(folder, location) for one, folder in own.items()})
        for name, own in folders.items()
    }


def _of_sequences(name: str, sequences: dict[str, Images]) -> Dataset:
    path = Path(os.path.commonpath([masks.folder for masks in sequences.values()]))
    return Dataset(name, path, sequences)


def _in_folder(gt: Folder, location: Location, wanted: Sequence[str] | None) -> Masks:
    masks = _mask_folder(gt, location)
    inner = [folder for folder in masks.subfolders if folder.has_images(depth=3)]
    if not masks.images and not inner:
        cause = next(masks.unread_files(depth=2), "name the folder of masks, or their tree")
        raise InputError(f"{masks.path} holds no images; {cause}")
    flat = bool(masks.images)
    if flat and inner:
        if location.layout is None:
            raise InputError(
                f"{masks.path} holds both images ({masks.images[0]}) and folders of images "
                f"({inner[0].name}). Pass --layout images if the former are the masks, "
                "or --layout method/dataset if the latter are data sets"
            )
        flat = "dataset" not in location.layout
    if flat or (location.video and not any(_sequences(one, location) for one in inner)):
        name = _dataset_name(gt)
        select_names(wanted, [name], "data set")
        sequences = {"": Images.all_in(masks)} if flat else _sequences(gt, location)
        return Masks([Dataset(name, gt.path, sequences)], is_tree=False)
    folders = {folder.name: folder for folder in inner}
    chosen = select_names(wanted, list(folders), "data set")
    found = Masks([_dataset(name, folders[name], location) for name in chosen], is_tree=True)
    found.warnings += masks.unopened() if wanted is None else []
    if len(folders) > MANY_DATASETS and wanted is None:
        found.warnings.append(
            f"{gt.path} is read as {len(folders)} data sets; for sequences, pass --video"
        )
    return found


def _dataset_name(folder: Folder) -> str:
    """The folder's name, or its parent's if it is merely called `GT` or the like."""
    parent = readable(Path(os.path.abspath(folder.path)).parent.name)
    return parent if parent and is_mask_folder(folder.name) else folder.name


def _dataset(name: str, folder: Folder, location: Location) -> Dataset:
    masks = _mask_folder(folder, location)
    if masks.images and location.mask_folder == ".":
        return Dataset(name, folder.path, {"": Images.all_in(masks)})
    sequences = _sequences(folder, location)
    if bool(masks.images) == bool(sequences):
        raise _unclear_masks(folder)
    return Dataset(name, folder.path, sequences or {"": Images.all_in(masks)})


def _sequences(folder: Folder, location: Location) -> dict[str, Images]:
    inner = _mask_folder(folder, location).subfolders
    return {one.name: _frames(one, location) for one in inner if one.has_images(depth=2)}


def _frames(sequence: Folder, location: Location) -> Images:
    masks = _mask_folder(sequence, location)
    if not masks.images:
        raise _unclear_masks(sequence)
    return Images.all_in(masks)


def _unclear_masks(folder: Folder) -> InputError:
    return InputError(
        f"cannot tell where the masks of {folder.path} are; name their folder with --mask-folder "
        "(. for this one), or choose other data sets with --datasets"
    )


def _mask_folder(folder: Folder, location: Location) -> Folder:
    """The subfolder that holds the masks beside the photographs, or else the folder itself."""
    usual = rf"({re.escape(key(folder.name))}[-_ ])?({MASK_FOLDER})"
    pattern = re.escape(key(location.mask_folder)) if location.mask_folder else usual
    found = [name for name in folder.subfolder_names if re.fullmatch(pattern, key(name))]
    if len(found) > 1:
        heading = "each of these could hold the masks; name one with --mask-folder:"
        raise InputError(listing(heading, (folder.path / name for name in found)))
    return folder.open(found[0]) if found else folder
