"""Tell the sequences of a video from folders that sort one set of images by attribute.

SOC has a folder for each attribute, and an image lies in all the folders that apply to it. Read
as a video, such an image would count several times. So each folder becomes a data set instead.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from toolbox.errors import InputError
from toolbox.inputs.datasets import Dataset, Masks
from toolbox.inputs.decoding import read_map, read_mask
from toolbox.inputs.folders import key
from toolbox.inputs.map_folders import Maps
from toolbox.inputs.matching import match_names
from toolbox.inputs.methods import Methods
from toolbox.inputs.rasters import read_bytes


def split_attribute_folders(masks: Masks, methods: Methods) -> None:
    """Replace each data set whose folders repeat a pair by one data set per folder."""
    parts: dict[str, dict[str, Dataset]] = {}
    for dataset in masks.datasets:
        runs = [maps for maps in methods.runs if maps.dataset is dataset]
        if runs and (repeat := next(_repeated_pairs(dataset, runs), None)):
            masks.warnings.append(
                f"{repeat}, so each folder of {dataset.path} is scored as a data set of its own. "
                "If they are the sequences of a video, pass --video"
            )
            parts[dataset.name] = {key(one): _part(dataset, one) for one in dataset.sequences}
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


def _repeated_pairs(dataset: Dataset, methods: list[Maps]) -> Iterator[str]:
    """A clause for each image that two folders hold with one name, one mask and one map."""
    for name, first, second in _repeated_masks(dataset) if dataset.is_video else []:
        for maps in methods:
            one, other = (_map_of(name, dataset, maps, folder) for folder in (first, second))
            if one and other and _same_image(one, other):
                yield f"{name} is the same pair in {first} and {second}"


def _repeated_masks(dataset: Dataset) -> Iterator[tuple[str, str, str]]:
    """Each name with two folders that have the same mask for it. Blank masks prove nothing."""
    alike: dict[tuple[str, int], list[tuple[str, Path]]] = {}
    for folder, images in dataset.sequences.items():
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
                    yield from ((name, *two) for two in combinations(same, 2))


def _map_of(name: str, dataset: Dataset, maps: Maps, folder: str) -> Path | None:
    images = maps.sequences.get(key(folder))
    if images is None:
        return None
    masks = {key(one): one for one in dataset.sequences[folder].names}
    files = dict(zip(map(key, images.names), images.files, strict=True))
    file = match_names(masks, files)[0].get(name)
    return images.folder / file if file else None


def _same_image(one: Path, other: Path) -> bool:
    try:
        return bool(np.array_equal(read_map(str(one)), read_map(str(other))))
    except InputError:  # Scoring reports it.
        return False
