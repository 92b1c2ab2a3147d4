"""Tell the sequences of a video from folders that sort one set of images by attribute.

SOC has a folder for each attribute, and an image lies in all the folders that apply to it. Read
as a video, such an image would count several times. So each folder becomes a data set instead.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from toolbox.errors import InputError
from toolbox.inputs.datasets import Dataset, Masks
from toolbox.inputs.decoding import read_map, read_mask
from toolbox.inputs.folders import key
from toolbox.inputs.map_folders import Maps
from toolbox.inputs.matching import match_names
from toolbox.inputs.methods import Methods
from toolbox.inputs.rasters import read_bytes

#: The maps of this many repeated masks are compared, at most.
MOST_COMPARED = 8


class _Repeat(NamedTuple):
    """An image's name, and two folders that have the same mask under it."""

    name: str
    first: str
    second: str


def split_attribute_folders(masks: Masks, methods: Methods, said_video: bool) -> None:
    """Replace each data set whose folders repeat a pair by one data set per folder.

    If the user said that it is a video, or only the masks are repeated, there is just a warning.
    """
    parts: dict[str, dict[str, Dataset]] = {}
    for dataset in masks.datasets:
        runs = [maps for maps in methods.runs if maps.dataset is dataset]
        repeats = list(islice(_repeated_masks(dataset), MOST_COMPARED)) if runs else []
        pair = next((one for one in repeats if any(_same_map(one, maps) for maps in runs)), None)
        if pair and not said_video:
            masks.warnings.append(
                f"{pair.name} is the same pair in {pair.first} and {pair.second}, so each folder "
                f"of {dataset.path} is scored as a data set of its own. If they are the sequences "
                "of a video, pass --video"
            )
            parts[dataset.name] = {key(one): _part(dataset, one) for one in dataset.sequences}
        elif repeats:
            name, first, second = repeats[0]
            masks.warnings.append(
                f"{name} has the same mask in {first} and {second}, and counts once for each. If "
                f"those are not sequences of a video, pass --gt {dataset.path} without --video"
            )
    masks.datasets = [
        part
        for whole in masks.datasets
        for part in (parts[whole.name].values() if whole.name in parts else [whole])
    ]
    methods.runs = [part for maps in methods.runs for part in _split_run(maps, parts)]


def _part(dataset: Dataset, folder: str) -> Dataset:
    name = folder if key(dataset.name) in key(folder) else f"{dataset.name}-{folder}"
    return Dataset(name, dataset.sequences[folder].folder, {"": dataset.sequences[folder]})


def _split_run(maps: Maps, parts: dict[str, dict[str, Dataset]]) -> Iterator[Maps]:
    if maps.dataset.name not in parts:
        yield maps
    for folder, part in parts.get(maps.dataset.name, {}).items():
        if images := maps.sequences.get(folder):
            yield replace(maps, dataset=part, folder=images.folder, sequences={"": images})


def _repeated_masks(dataset: Dataset) -> Iterator[_Repeat]:
    """The masks that are the same in two folders. Blank ones prove nothing, and are left out."""
    alike: dict[tuple[str, int], list[tuple[str, Path]]] = {}
    for folder, images in dataset.sequences.items() if dataset.is_video else []:
        for name, file in zip(images.names, images.files, strict=True):
            with suppress(OSError):  # Scoring reports it.
                size = os.path.getsize(images.folder / file)
                alike.setdefault((name, size), []).append((folder, images.folder / file))
    blank: dict[bytes, bool] = {}
    for (name, _), places in alike.items():
        folders: dict[bytes, list[str]] = {}
        with suppress(InputError):
            for folder, path in places if len(places) > 1 else []:
                folders.setdefault(read_bytes(str(path)), []).append(folder)
            for content, same in folders.items():
                if len(same) > 1 and content not in blank:
                    levels = read_mask(str(places[0][1]), content)
                    blank[content] = levels.min() == levels.max()
                if not blank.get(content, True):
                    yield from (_Repeat(name, same[0], other) for other in same[1:])


def _same_map(repeat: _Repeat, maps: Maps) -> bool:
    images = []
    for folder in (repeat.first, repeat.second):
        if (own := maps.sequences.get(key(folder))) is None:
            return False
        masks = {key(name): name for name in maps.dataset.sequences[folder].names}
        files = dict(zip(map(key, own.names), own.files, strict=True))
        with suppress(KeyError, InputError):  # Pairing and scoring report those.
            images.append(read_map(str(own.folder / match_names(masks, files)[0][repeat.name])))
    return len(images) == 2 and np.array_equal(images[0], images[1])
