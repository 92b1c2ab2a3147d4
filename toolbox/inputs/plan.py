"""The pairs of files that a job will score."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from toolbox.inputs.layout import Location
from toolbox.inputs.searching import split_pattern
from toolbox.notes import Note


@dataclass
class Group:
    """One folder of masks with its maps: a data set, or one sequence of a video set."""

    dataset: str
    sequence: str
    folder: str
    #: Each mask's path from `folder`. That is its file name, unless a pattern found it deeper.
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


@dataclass(frozen=True)
class PlannedRun:
    """One method on one data set."""

    #: Where its maps are: in this folder, or in its sequences' folders below it.
    folder: str
    #: The pattern that chose the files there, if one did. Another selection is another source.
    selection: str = ""
    #: The images and files that pairing has left out, by the reason.
    notes: dict[Note, list[str]] = field(default_factory=dict)


@dataclass
class Plan:
    location: Location
    groups: list[Group] = field(default_factory=list)
    #: Each image's name by its number: the mask's name, after the sequence if there is one.
    names: list[str] = field(default_factory=list)
    #: By (method, data set).
    runs: dict[tuple[str, str], PlannedRun] = field(default_factory=dict)
    #: Per data set, the folder that holds its masks or its sequences.
    mask_folders: dict[str, str] = field(default_factory=dict)
    #: A digest of the image list, if there is one.
    subset: str = ""
    #: Each image's photograph by its number, if a score needs them.
    photos: dict[int, str] = field(default_factory=dict)

    def only(self, runs: set[tuple[str, str]]) -> "Plan":
        """The plan of those runs alone. Images keep their numbers."""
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
            *(str(split_pattern(one)[0]) for one in (self.location.gt, *self.location.preds)),
            *(group.folder for group in self.groups),
            *(folder for group in self.groups for folder, _ in group.maps.values()),
            *map(os.path.dirname, self.photos.values()),
        }
