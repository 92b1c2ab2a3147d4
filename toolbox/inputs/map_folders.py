"""Find the maps in a tree of folders, whose levels stand for methods and data sets.

A mask is never taken for a map, and whatever looks like a method but gives no run is reported.
"""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from toolbox.errors import InputError, listing
from toolbox.inputs.datasets import Dataset, Masks
from toolbox.inputs.folders import Folder, Images, key, readable
from toolbox.inputs.layout import LAYOUTS

#: Beside the masks, a folder of such a name belongs to the data set, and is no method.
_OTHER_DATA = re.compile(
    r"(.+[-_ ])?(imgs?|images?)|jpegimages|photos"
    r"|(gt[-_ ])?((edge|instance|depth)s?|instance_level)"
)
#: How far below a folder its images are looked for, to say something about it.
DEPTH = 4


class NoMapsError(InputError):
    """One `pred` holds no maps that could be paired. A pattern might find some."""

    def __init__(self, message: str, pred: str) -> None:
        super().__init__(message)
        self.pred = pred


@dataclass(frozen=True)
class Maps:
    """One method's maps of one data set."""

    method: str
    dataset: Dataset
    #: The argument that led here.
    pred: str
    folder: Path
    #: By the key of a sequence's name. Still images are the one sequence "".
    sequences: dict[str, Images]
    #: The folder that the method is named after or was found in, with all links resolved.
    home: Path
    #: The pattern that chose the files, if the folder may hold other methods' too.
    selection: str = ""

    @property
    def source(self) -> str:
        return os.path.join(self.folder, self.selection) if self.selection else str(self.folder)


@dataclass
class FolderSearch:
    """Looks through one `pred`, and keeps what there is to say about the rest of it."""

    pred: str
    masks: Masks
    #: The layout that the user chose, if any.
    layout: str | None
    warnings: list[str] = field(default_factory=list)
    #: The folders that are not scored, each with the reason.
    left_out: dict[Path, str] = field(default_factory=dict)
    #: Folders of images that give no run for no known reason.
    unused: list[Folder] = field(default_factory=list)
    #: Some files were passed over because they are the masks.
    met_masks: bool = False

    def find(self) -> list[Maps]:
        root = Folder(Path(self.pred))
        runs = self._read(root, LAYOUTS)
        if not runs:
            raise self._itself() if self.met_masks else self._no_maps(root)
        self._report_unused(root, runs)
        return runs

    def _read(self, root: Folder, layouts: Iterable[str]) -> list[Maps]:
        """The runs under the one layout that finds any."""
        readings = {}
        for layout in [self.layout] if self.layout else layouts:
            runs, any_images = [], False
            for dataset in self.masks.datasets:
                for method, home, folder in self._candidates(root, dataset, layout):
                    maps = self._maps_in(folder, method, dataset, home)
                    has_images = any(key(one) in maps.sequences for one in dataset.sequences)
                    any_images |= has_images
                    # An empty folder is a run whose maps are all missing.
                    is_empty = not folder.images and not folder.subfolders
                    if has_images or ("dataset" in layout and is_empty):
                        runs.append(maps)
            if any_images:
                readings[layout] = runs
        if len(readings) > 1:
            choices = (
                f"--layout {layout}  (methods: {', '.join(dict.fromkeys(m.method for m in runs))})"
                for layout, runs in readings.items()
            )
            heading = f"{root.path} can be read in several ways; settle it with one of:"
            raise InputError(listing(heading, choices))
        return next(iter(readings.values()), [])

    def _candidates(
        self, root: Folder, dataset: Dataset, layout: str
    ) -> Iterator[tuple[str, Path, Folder]]:
        """Under that layout: each method's name, its home, and where its maps would be."""
        own = _dataset_folder(root, dataset)
        if layout == "images":
            if not self.masks.is_tree or key(root.name) == key(dataset.name):
                yield *named_after(root, dataset), root
        elif layout == "method":
            # Beside a folder named for this data set lie other data sets, not methods.
            if own is None and not self.masks.is_tree:
                yield from ((one.name, one.real_path, one) for one in self._methods_in(root))
        elif layout == "method/dataset":
            for folder in self._methods_in(root):
                maps = _dataset_folder(folder, dataset)
                if maps and (maps is not own or self.layout):
                    yield folder.name, folder.real_path, maps
        elif own and layout == "dataset":
            yield *named_after(root, dataset), own
        elif own:
            yield from ((one.name, root.real_path, one) for one in self._methods_in(own))

    def _methods_in(self, parent: Folder) -> list[Folder]:
        return [one for one in parent.subfolders if not self._is_other_data(one, parent)]

    def _is_other_data(self, folder: Folder, parent: Folder) -> bool:
        return self.masks.lie_in(parent) and _OTHER_DATA.fullmatch(key(folder.name)) is not None

    def _maps_in(self, folder: Folder, method: str, dataset: Dataset, home: Path) -> Maps:
        sequences = {}
        for inner in folder.subfolders if dataset.is_video else [folder]:
            files = inner.images
            if masks := self.masks.among(inner):
                files, self.met_masks = [file for file in files if file not in masks], True
            if files:
                sequences[key(inner.name) if dataset.is_video else ""] = Images({inner: files})
        return Maps(method, dataset, self.pred, folder.path, sequences, home)

    def _report_unused(self, root: Folder, runs: list[Maps]) -> None:
        """Reports the topmost folders and archives that lead to no run."""
        used, methods = {maps.folder for maps in runs}, {maps.method for maps in runs}
        above_used = {parent for path in used for parent in path.parents}
        parents = [root] if root.path not in used else []
        for parent in parents:
            self.warnings += parent.unopened()
            holds_methods = any(folder.name in methods for folder in parent.subfolders)
            for folder in parent.subfolders:
                if folder.path in above_used:
                    parents.append(folder)
                elif folder.path in used or self.masks.lie_in(folder):
                    continue
                elif self._is_other_data(folder, parent):
                    self.left_out[folder.path] = (
                        "it is taken for part of the data set. "
                        "If it holds maps, give it a --pred of its own"
                    )
                elif folder.has_images(DEPTH):
                    self.unused.append(folder)
                elif holds_methods and not os.path.exists(folder.path / "results.json"):
                    cause = next(folder.unread_files(DEPTH), "it holds no images")
                    self.left_out[folder.path] = cause

    def _itself(self) -> NoMapsError:
        return NoMapsError(
            f"the images in {self.pred} are the masks, and a file is never scored against itself. "
            "Point --pred at the maps, or tell masks from maps with a pattern for each",
            self.pred,
        )

    def _no_maps(self, root: Folder) -> NoMapsError:
        datasets = self.masks.datasets
        sentences = [f"{root.path} holds no maps for {', '.join(one.name for one in datasets)}."]
        if some := next((one for one in root.walk(DEPTH) if one.images), None):
            masks = next(iter(datasets[0].sequences.values()))
            sentences.append(
                f"It has images such as {some.path / some.images[0]}, and the first mask is "
                f"{masks.folder / masks.files[0]}."
            )
        elif unread := list(islice(root.unread_files(DEPTH), 3)):
            return NoMapsError(listing(sentences[0], unread), self.pred)
        if self.masks.is_tree:
            sentences.append(
                "Lay the maps out as <method>/<dataset>/, <dataset>/<method>/ or <dataset>/, "
                "describe them with a pattern, or point --gt at the masks of one data set."
            )
        else:
            sentences.append("Name a folder of maps, a folder of such folders, or a pattern.")
        names = key(
            " ".join(
                name for one in root.walk(DEPTH) for name in one.subfolder_names + one.images[:1]
            )
        )
        sentences += [
            f"The folders in {one.path} were taken for the sequences of a video; if one of them "
            "holds the masks, name it with --mask-folder."
            for one in datasets
            if one.is_video and not any(key(sequence) in names for sequence in one.sequences)
        ][:1]
        return NoMapsError(listing(" ".join(sentences), root.unopened()), self.pred)


def _dataset_folder(folder: Folder, dataset: Dataset) -> Folder | None:
    """`<dataset>/` in that folder, or `SOC/<dataset>/` for a part of SOC."""
    own = folder.child(dataset.name)
    if own is None and dataset.parent is not None:
        whole = folder.child(readable(dataset.parent.name))
        if whole and whole.real_path != dataset.parent.resolve():
            return whole.child(dataset.name)
    return own


def named_after(folder: Folder, dataset: Dataset) -> tuple[str, Path]:
    """A method's name and home: this folder, or the first above it not named for the data set."""
    path = Path(os.path.abspath(folder.path))
    if key(readable(path.name)) == key(dataset.name):
        path = path.parent
    if dataset.parent and key(path.name) == key(dataset.parent.name) and path != dataset.parent:
        path = path.parent
    return readable(path.name) or folder.name, path.resolve()
