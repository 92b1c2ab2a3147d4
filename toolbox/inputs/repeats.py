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
from toolbox.inputs.matching import match_names
from toolbox.inputs.methods import Maps, Methods
from toolbox.inputs.rasters import read_bytes


def split_attribute_folders(masks: Masks, methods: Methods) -> None:
    """Replace each data set whose folders repeat a pair by one data set per folder."""
    datasets = []
    runs = {}
    for dataset in masks.datasets:
        own = {m: maps for (m, name), maps in methods.runs.items() if name == dataset.name}
        repeat = next(_repeated_pairs(dataset, list(own.values())), None) if own else None
        if repeat is None:
            datasets.append(dataset)
            runs |= {(method, dataset.name): maps for method, maps in own.items()}
            continue
        masks.warnings.append(
            f"{repeat}, so each folder of {dataset.path} is scored as a data set of its own. "
            "If they are the sequences of a video, pass --video"
        )
        for folder, images in dataset.sequences.items():
            name = folder if key(dataset.name) in key(folder) else f"{dataset.name}-{folder}"
            datasets.append(Dataset(name, images.folder, {"": images}))
            for method, maps in own.items():
                if part := maps.sequences.get(key(folder)):
                    runs[method, name] = replace(maps, folder=part.folder, sequences={"": part})
    order = list(dict.fromkeys(method for method, _ in methods.runs))
    masks.datasets = datasets
    methods.runs = dict(sorted(runs.items(), key=lambda run: order.index(run[0][0])))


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
