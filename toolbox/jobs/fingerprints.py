"""What identifies the files and the masks of a run, so that a later evaluation knows them again."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from toolbox.errors import InputError
from toolbox.inputs import decoding, guards, rasters
from toolbox.inputs.plan import Group, Plan
from toolbox.jobs import headers, workers
from toolbox.pixels.arrays import Flags
from toolbox.pixels.levels import foreground
from toolbox.results import digests
from toolbox.results.details import MASK_ROW, Masks
from toolbox.results.runs import Provenance

#: A method and a data set.
RunKey = tuple[str, str]


class Shape(NamedTuple):
    """Of a mask's foreground."""

    digest: int
    #: The height, the width and the object's area.
    size: tuple[int, int, int]

    @classmethod
    def of(cls, mask: Flags) -> "Shape":
        return cls(
            digests.of_foreground(mask), (mask.shape[0], mask.shape[1], int(np.count_nonzero(mask)))
        )


@dataclass
class Fingerprints:
    """The digests of the files that were read, by the number of their image."""

    masks: dict[int, int] = field(default_factory=dict)
    photos: dict[int, int] = field(default_factory=dict)
    #: By method first.
    maps: dict[str, dict[int, int]] = field(default_factory=dict)
    shapes: dict[int, Shape] = field(default_factory=dict)

    def merge(self, other: "Fingerprints") -> None:
        self.masks |= other.masks
        self.photos |= other.photos
        self.shapes |= other.shapes
        for method, maps in other.maps.items():
            self.maps.setdefault(method, {}).update(maps)

    def masks_of(self, plan: Plan, dataset: str) -> Masks:
        files = mask_files(plan, dataset)
        rows = np.array([(self.masks[number], *self.shapes[number]) for number in files], MASK_ROW)
        return Masks([plan.names[number] for number in files], list(files.values()), rows)


def mask_files(plan: Plan, dataset: str) -> dict[int, str]:
    """Each mask by its number, relative to the data set's folder."""
    groups = _groups(plan, dataset)
    return _relative(plan.mask_folders[dataset], [(g.first, g.folder, g.masks) for g in groups])


def map_files(plan: Plan, run: RunKey) -> dict[int, str]:
    """Each map by its number, relative to the run's folder."""
    groups = (group for group in _groups(plan, run[1]) if run[0] in group.maps)
    return _relative(plan.runs[run].folder, [(one.first, *one.maps[run[0]]) for one in groups])


def _groups(plan: Plan, dataset: str) -> Iterator[Group]:
    return (group for group in plan.groups if group.dataset == dataset)


def _relative(top: str, folders: Sequence[tuple[int, str, Sequence[str | None]]]) -> dict[int, str]:
    files = {}
    for first, folder, names in folders:
        way = os.path.relpath(folder, top).replace(os.sep, "/")
        prefix = "" if way == "." else f"{way}/"
        files.update({number: prefix + name for number, name in enumerate(names, first) if name})
    return files


def of_files(files: dict[int, str], by_number: dict[int, int], *more: object) -> str:
    return digests.of_values(list(files.values()), [by_number[number] for number in files], *more)


def of_maps(plan: Plan, run: RunKey, by_number: dict[int, int]) -> str:
    """The files that were passed over count too, since the run's notes name them."""
    passed_over = sorted((kind.key, names) for kind, names in plan.runs[run].notes.items() if names)
    return of_files(map_files(plan, run), by_number, passed_over)


def of_photos(plan: Plan, dataset: str, by_number: dict[int, int]) -> str:
    found = [by_number[number] for number in mask_files(plan, dataset) if number in by_number]
    return digests.of_values(found) if found else ""


def folders_of(plan: Plan, run: RunKey) -> Provenance:
    """A provenance that says only where the files are."""
    return Provenance(
        mask_folder=os.path.abspath(plan.mask_folders[run[1]]),
        map_folder=os.path.abspath(plan.runs[run].folder),
        map_pattern=plan.runs[run].selection,
    )


def hash_files(folder: str, files: dict[int, str]) -> dict[int, int]:
    """A file that cannot be read gets 0. So it counts as changed, and scoring reports it."""
    found = {}
    for number, file in files.items():
        try:
            found[number] = digests.of_bytes(rasters.read_bytes(os.path.join(folder, file)))
        except InputError:
            found[number] = 0
    return found


def read_masks(plan: Plan, dataset: str, mask_threshold: int, worker_count: int) -> Masks:
    """Decode a data set's masks alone."""
    folder, files = plan.mask_folders[dataset], mask_files(plan, dataset)

    def read(white: int, numbers: Sequence[int]) -> tuple[Fingerprints, list[guards.MaskFacts]]:
        some, facts = Fingerprints(), []
        for number in numbers:
            content = rasters.read_bytes(path := os.path.join(folder, files[number]))
            mask = decoding.decode_mask(path, content)
            some.masks[number] = digests.of_bytes(content)
            some.shapes[number] = Shape.of(foreground(mask.levels, mask_threshold, white))
            facts.append(mask.facts)
        return some, facts

    tasks, found = headers.in_pieces(list(files), 64), Fingerprints()
    for white in (255, 1):
        every = []
        with workers.run(partial(read, white), tasks, min(worker_count, len(tasks))) as results:
            for some, facts in results:
                found.merge(some)
                every += facts
        if guards.mask_white(every) == white:
            break
    return found.masks_of(plan, dataset)
