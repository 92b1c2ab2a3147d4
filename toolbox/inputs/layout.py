"""Read two folders as data sets and methods. Where two readings are possible, ask."""

import dataclasses
import logging
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from toolbox.errors import InputError, listing
from toolbox.inputs.folders import Folder, key
from toolbox.named import select_names

log = logging.getLogger("toolbox")

#: What the levels of folders under `pred` may stand for.
LAYOUTS = ("images", "method", "dataset", "method/dataset", "dataset/method")
#: More folders than this in `gt` look like the sequences of a video set.
MANY_DATASETS = 12
MASK_FOLDER = r"gts?|masks?|ground[-_ ]?truth([-_ ]mask)?|gt_object(_level)?"


@dataclass(frozen=True)
class Location:
    """Where the images are, and the answers to whatever the folders leave open."""

    gt: str
    pred: str
    layout: str | None = None
    mask_folder: str | None = None
    #: The folders in `gt` are the sequences of one data set, not data sets.
    video: bool = False

    def absolute(self) -> "Location":
        return dataclasses.replace(
            self, gt=os.path.abspath(self.gt), pred=os.path.abspath(self.pred)
        )


@dataclass(frozen=True)
class Dataset:
    name: str
    path: Path
    #: Folders of masks by sequence. Still images are the one sequence "".
    sequences: dict[str, Folder]

    def maps_in(self, folder: Folder) -> dict[str, Folder | None]:
        return {name: folder.child(name) if name else folder for name in self.sequences}

    def is_in(self, folder: Folder) -> bool:
        return any(maps and maps.images for maps in self.maps_in(folder).values())


#: Folders of maps by (method, data set).
MapFolders = dict[tuple[str, str], Folder]


def discover(
    location: Location, methods: Sequence[str] | None, datasets: Sequence[str] | None
) -> tuple[list[Dataset], MapFolders]:
    gt, pred = Folder(Path(location.gt)), Folder(Path(location.pred))
    available, is_tree = _datasets(gt, location, datasets)
    found = _map_folders(pred, available, is_tree, location)
    chosen = select_names(methods, list(dict.fromkeys(method for method, _ in found)), "method")
    folders = {
        (m, d.name): found[m, d.name] for m in chosen for d in available if (m, d.name) in found
    }
    for method in chosen:
        if lacking := [d.name for d in available if (method, d.name) not in folders]:
            log.warning(f"{method} has no maps for {', '.join(lacking)}")
    if methods is None and datasets is None:
        for unused in _unused(pred, {folder.path for folder in found.values()}):
            log.warning(f"{unused} is not scored: it matches no data set in {gt.path}")
    return [d for d in available if any(d.name == name for _, name in folders)], folders


def _datasets(
    gt: Folder, location: Location, wanted: Sequence[str] | None
) -> tuple[list[Dataset], bool]:
    """The data sets, and whether `gt` is a tree of them."""
    masks = _mask_folder(gt, location.mask_folder)
    inner = [folder for folder in masks.subfolders if _has_images(folder, depth=3)]
    if not masks.images and not inner:
        raise InputError(f"{masks.path} holds no images; name the folder of masks, or their tree")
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
        name = gt.name
        if re.fullmatch(MASK_FOLDER, name, re.IGNORECASE):
            name = Path(os.path.abspath(gt.path)).parent.name or name
        sequences = {"": masks} if flat else _sequences(gt, location)
        select_names(wanted, [name], "data set")
        return [Dataset(name, gt.path, sequences)], False
    folders = {folder.name: folder for folder in inner}
    if len(folders) > MANY_DATASETS and wanted is None:
        log.warning(f"{gt.path} is read as {len(folders)} data sets; for sequences, pass --video")
    return [
        _dataset(folders[n], location) for n in select_names(wanted, list(folders), "data set")
    ], True


def _dataset(folder: Folder, location: Location) -> Dataset:
    masks = _mask_folder(folder, location.mask_folder)
    if masks.images and location.mask_folder == ".":
        return Dataset(folder.name, folder.path, {"": masks})
    sequences = _sequences(folder, location)
    if bool(masks.images) == bool(sequences):
        raise _unclear_masks(folder)
    return Dataset(folder.name, folder.path, sequences or {"": masks})


def _sequences(folder: Folder, location: Location) -> dict[str, Folder]:
    sequences = {}
    for inner in _mask_folder(folder, location.mask_folder).subfolders:
        if (frames := _mask_folder(inner, location.mask_folder)).images:
            sequences[inner.name] = frames
        elif _has_images(inner, depth=2):
            raise _unclear_masks(inner)
    return sequences


def _unclear_masks(folder: Folder) -> InputError:
    return InputError(
        f"cannot tell where the masks of {folder.path} are; name their folder with --mask-folder "
        "(. for this one), or choose other data sets with --datasets"
    )


def _mask_folder(folder: Folder, name: str | None) -> Folder:
    """The subfolder that holds the masks beside the photographs, or else the folder itself."""
    pattern = re.escape(name) if name else rf"({re.escape(folder.name)}[-_ ])?({MASK_FOLDER})"
    found = [one for one in folder.subfolders if re.fullmatch(pattern, one.name, re.IGNORECASE)]
    if len(found) > 1:
        heading = "each of these could hold the masks; name one with --mask-folder:"
        raise InputError(listing(heading, (one.path for one in found)))
    return found[0] if found else folder


def _has_images(folder: Folder, depth: int) -> bool:
    return bool(folder.images) or (
        depth > 0 and any(_has_images(one, depth - 1) for one in folder.subfolders)
    )


def _map_folders(
    pred: Folder, datasets: list[Dataset], is_tree: bool, location: Location
) -> MapFolders:
    if location.layout not in (None, *LAYOUTS):
        raise InputError(f"unknown layout {location.layout!r}; choose from {', '.join(LAYOUTS)}")
    readings: dict[str, MapFolders] = {}
    for layout in [location.layout] if location.layout else LAYOUTS:
        if is_tree and "dataset" not in layout:
            continue
        places = [
            (method, dataset, folder)
            for dataset in datasets
            for method, folder in _candidates(pred, dataset, layout)
        ]
        if any(dataset.is_in(folder) for _, dataset, folder in places):
            # An empty folder is a run whose maps are all missing, not a run that does not exist.
            readings[layout] = {
                (method, dataset.name): folder
                for method, dataset, folder in places
                if dataset.is_in(folder) or ("dataset" in layout and not folder.subfolders)
            }
    if len(readings) > 1:
        raise InputError(
            listing(
                f"{pred.path} can be read in several ways; settle it with one of:",
                (
                    f"--layout {layout}  (methods: {', '.join(dict.fromkeys(m for m, _ in runs))})"
                    for layout, runs in readings.items()
                ),
            )
        )
    if not readings:
        hints = (
            f". The folders in {one.path} were taken for the sequences of a video; if one of them "
            "holds the masks, name it with --mask-folder"
            for one in datasets
            if "" not in one.sequences
        )
        raise InputError(
            f"{pred.path} holds no images for {', '.join(dataset.name for dataset in datasets)}. "
            + (
                "Lay the maps out as <method>/<dataset>/, <dataset>/<method>/ or <dataset>/, or "
                "point --gt at the masks of one data set"
                if is_tree
                else "Name a folder of maps, or a folder with one such folder per method"
            )
            + next(hints, "")
        )
    return readings.popitem()[1]


def _candidates(pred: Folder, dataset: Dataset, layout: str) -> Iterator[tuple[str, Folder]]:
    """Where each method's maps of the data set would be, under that layout."""
    own = pred.child(dataset.name)
    if layout == "images":
        named_for_dataset = key(pred.name) == key(dataset.name)
        parent = Path(os.path.abspath(pred.path)).parent.name
        yield parent if named_for_dataset else pred.name, pred
    elif layout == "method":
        # Beside a folder named for this data set lie other data sets, not methods.
        for folder in pred.subfolders if own is None else []:
            if not folder.path.samefile(dataset.path):
                yield folder.name, folder
    elif layout == "method/dataset":
        for folder in pred.subfolders:
            if maps := folder.child(dataset.name):
                yield folder.name, maps
    elif own and layout == "dataset":
        yield pred.name, own
    elif own:
        yield from ((folder.name, folder) for folder in own.subfolders)


def _unused(folder: Folder, used: set[Path]) -> Iterator[Path]:
    """The topmost folders of images that lead to no run."""
    if any(folder.path in path.parents for path in used):
        for inner in folder.subfolders:
            yield from _unused(inner, used)
    elif folder.path not in used and _has_images(folder, depth=2):
        yield folder.path
