"""Read `--pred` as methods, each with its maps of some data sets.

A mask is never taken for a map. Whatever looks like a method and gives no run is reported.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from toolbox.errors import InputError, counted, listing
from toolbox.inputs.datasets import Dataset, Masks
from toolbox.inputs.folders import Folder, Images, key, readable, shared_suffixes
from toolbox.inputs.formats import UNPACK, format_by_name
from toolbox.inputs.layout import LAYOUTS, Location
from toolbox.inputs.searching import Fields, FileMatch, PathPattern, is_pattern
from toolbox.named import counting_order, select_names

#: Beside the masks, a folder of this name holds the photographs, and is no method.
_PHOTOGRAPHS = re.compile(r"(.+[-_ ])?(imgs?|images?)|jpegimages|photos")

#: A method and a data set.
RunKey = tuple[str, str]


class NoMapsError(InputError):
    """One `pred` holds no maps that could be paired. A pattern might find some."""

    def __init__(self, message: str, pred: str) -> None:
        super().__init__(message)
        self.pred = pred


@dataclass(frozen=True)
class Maps:
    """One method's maps of one data set."""

    folder: Path
    #: By the key of a sequence's name. Still images are the one sequence "".
    sequences: dict[str, Images]
    #: The folder that the method is named after or was found in, with all links resolved.
    home: Path
    #: The argument that led here.
    pred: str = ""
    #: The pattern that chose the files, if the folder may hold other methods' too.
    selection: str = ""

    @property
    def source(self) -> str:
        return os.path.join(self.folder, self.selection) if self.selection else str(self.folder)


@dataclass
class Methods:
    """All that `--pred` holds."""

    runs: dict[RunKey, Maps] = field(default_factory=dict)
    #: What gives no run: sentences about files, and folders with the argument that holds each.
    warnings: list[str] = field(default_factory=list)
    unused: list[tuple[Folder, str]] = field(default_factory=list)


def find_maps(location: Location, masks: Masks, wanted: Sequence[str] | None) -> Methods:
    """The runs in `location.pred`: of the wanted methods in their order, or of all."""
    found = Methods()
    each = [_Search(pred, masks, location.layout, found).runs() for pred in location.preds]
    has_own_names = len(location.name) > 1
    if has_own_names:
        each = [_renamed(runs, name) for runs, name in zip(each, location.name, strict=True)]
    runs = [run for some in each for run in some]
    known = sorted({method for (method, _), _ in runs}, key=counting_order)
    try:
        chosen = select_names(wanted, known, "method")
    except InputError as error:
        raise InputError("\n".join([str(error), *found.warnings])) from None
    runs = [run for run in runs if run[0][0] in chosen]
    if len(location.name) == 1:
        runs, chosen = _renamed(runs, location.name[0]), [readable(location.name[0])]
    merged = _merged(runs, named=bool(location.name))
    order = [(method, dataset.name) for method in chosen for dataset in masks.datasets]
    found.runs = {run: merged[run] for run in order if run in merged}
    return found


def _renamed(runs: list[tuple[RunKey, Maps]], name: str) -> list[tuple[RunKey, Maps]]:
    if len(methods := sorted({method for (method, _), _ in runs}, key=counting_order)) > 1:
        raise InputError(
            f"--name {name} is for one method, and there are {len(methods)} "
            f"({', '.join(methods)}); point --pred at one, or give one --name for each --pred"
        )
    return [((readable(name), dataset), maps) for (_, dataset), maps in runs]


def _merged(runs: list[tuple[RunKey, Maps]], named: bool) -> dict[RunKey, Maps]:
    """Refuses one name for two folders, unless the user gave it and their data sets differ."""
    merged: dict[RunKey, Maps] = {}
    first_of_method: dict[str, Maps] = {}
    for run, maps in runs:
        other = merged.setdefault(run, maps)
        clash = os.path.realpath(other.source) != os.path.realpath(maps.source)
        if not clash and other is maps and not named:
            other = first_of_method.setdefault(run[0], maps)
            clash = other.home != maps.home
        if clash:
            raise InputError(
                f"{other.source} and {maps.source} both give the method name {run[0]}. Give one "
                "--name for each --pred, or use a pattern with {method} where their paths differ"
            )
    return merged


class _Search:
    """Looks through one `pred`, and adds what it does not use to `report`."""

    def __init__(self, pred: str, masks: Masks, layout: str | None, report: Methods) -> None:
        self.pred, self.masks, self.layout, self.report = pred, masks, layout, report
        self.met_masks = False

    def runs(self) -> list[tuple[RunKey, Maps]]:
        if is_pattern(self.pred):
            runs = self._by_pattern(PathPattern(self.pred))
        else:
            root = Folder(Path(self.pred))
            runs = list(self._read(root, [self.layout] if self.layout else LAYOUTS).items())
            if not runs:
                raise self._no_maps(root)
            self._report_unused(root, {maps.folder for _, maps in runs})
        return [(run, replace(maps, pred=self.pred)) for run, maps in runs]

    def _read(self, root: Folder, layouts: Iterable[str]) -> dict[RunKey, Maps]:
        """The runs under the one layout that finds any."""
        readings = {}
        for layout in layouts:
            runs, any_images = {}, False
            for dataset in self.masks.datasets:
                for method, home, folder in self._candidates(root, dataset, layout):
                    maps = self._maps_in(folder, dataset, home)
                    has_images = any(key(one) in maps.sequences for one in dataset.sequences)
                    any_images |= has_images
                    # An empty folder is a run whose maps are all missing.
                    is_empty = not folder.images and not folder.subfolders
                    if has_images or ("dataset" in layout and is_empty):
                        runs[method, dataset.name] = maps
            if any_images:
                readings[layout] = runs
        if len(readings) > 1:
            choices = (
                f"--layout {layout}  (methods: {', '.join(dict.fromkeys(m for m, _ in runs))})"
                for layout, runs in readings.items()
            )
            heading = f"{root.path} can be read in several ways; settle it with one of:"
            raise InputError(listing(heading, choices))
        return next(iter(readings.values()), {})

    def _candidates(
        self, root: Folder, dataset: Dataset, layout: str
    ) -> Iterator[tuple[str, Path, Folder]]:
        """Under that layout: each method's name, its home, and where its maps would be."""
        own = _dataset_folder(root, dataset)
        if layout == "images":
            if not self.masks.is_tree or key(root.name) == key(dataset.name):
                yield *_named_after(root, dataset), root
        elif layout == "method":
            # Beside a folder named for this data set lie other data sets, not methods.
            if own is None and not self.masks.is_tree:
                yield from ((one.name, one.real_path, one) for one in self._methods_in(root))
        elif layout == "method/dataset":
            for folder in self._methods_in(root):
                if (maps := _dataset_folder(folder, dataset)) and maps is not own:
                    yield folder.name, folder.real_path, maps
        elif own and layout == "dataset":
            yield *_named_after(root, dataset), own
        elif own:
            yield from ((one.name, root.real_path, one) for one in self._methods_in(own))

    def _methods_in(self, parent: Folder) -> list[Folder]:
        return [one for one in parent.subfolders if not self._holds_photographs(one, parent)]

    def _holds_photographs(self, folder: Folder, parent: Folder) -> bool:
        return self.masks.lie_in(parent) and _PHOTOGRAPHS.fullmatch(key(folder.name)) is not None

    def _maps_in(self, folder: Folder, dataset: Dataset, home: Path) -> Maps:
        sequences = {}
        for inner in folder.subfolders if dataset.is_video else [folder]:
            files = inner.images
            if masks := self.masks.among(inner):
                files, self.met_masks = [file for file in files if file not in masks], True
            if files or (inner.other_files and dataset.is_video):
                sequences[key(inner.name) if dataset.is_video else ""] = Images({inner: files})
        return Maps(folder.path, sequences, home)

    def _by_pattern(self, pattern: PathPattern) -> list[tuple[RunKey, Maps]]:
        if not pattern.ends_at_folders:
            runs = self._by_files(pattern, pattern.files())
        elif "sequence" in pattern.fields:
            runs = self._by_files(pattern, pattern.files_in_folders())
        else:
            runs = [
                run
                for folder, ways in pattern.folders
                for run in self._by_folder(pattern, folder, ways)
            ]
        if not runs:
            raise self._itself() if self.met_masks else self._unmatched(pattern)
        methods = [key(method) for (method, _), _ in runs]
        used = {path for _, maps in runs for path in (maps.folder, *maps.folder.parents)}
        for parent in pattern.method_parents:
            self._report_archives(parent, methods)
        for folder in pattern.method_folders:
            if folder.path not in used and not self.masks.lie_in(folder):
                self.report.warnings.append(
                    f"{folder.path} is not scored: no map in it matches {pattern.text}"
                )
        return runs

    def _by_folder(
        self, pattern: PathPattern, folder: Folder, ways: list[Fields]
    ) -> Iterator[tuple[RunKey, Maps]]:
        if "dataset" not in pattern.fields:
            method = ways[0].method
            layouts = ("images", "dataset") if method else LAYOUTS
            runs = self._read(folder, [self.layout] if self.layout in layouts else layouts)
            for (own_name, dataset_name), maps in runs.items():
                home = pattern.root.real_path if method else maps.home
                yield (method or own_name, dataset_name), replace(maps, home=home)
            return
        datasets = {key(dataset.name): dataset for dataset in self.masks.datasets}
        for way in [way for way in ways if key(way.dataset) in datasets][:1]:
            dataset = datasets[key(way.dataset)]
            name, home = _named_after(pattern.root, dataset)
            maps = self._maps_in(folder, dataset, home)
            if maps.sequences or not self.masks.lie_in(folder):
                yield (way.method or name, dataset.name), maps

    def _by_files(
        self, pattern: PathPattern, files: Iterable[FileMatch]
    ) -> list[tuple[RunKey, Maps]]:
        places = _Places(self.masks, pattern)
        found: dict[RunKey, dict[str, list[tuple[Folder, str, str]]]] = {}
        without_masks = []
        unused = []
        for match in files:
            if match.file in self.masks.among(match.folder):
                self.met_masks |= bool(match.ways)
            elif placed := places.of_mask(match):
                sequences = found.setdefault((placed.method, placed.dataset), {})
                sequences.setdefault(placed.sequence, []).append((*match[:2], placed.name))
            else:
                without_masks.append(match)
        for match in without_masks:
            for placed in places.of_any_name(match):
                if (placed.method, placed.dataset) in found:
                    sequences = found[placed.method, placed.dataset]
                    sequences.setdefault(placed.sequence, []).append((*match[:2], placed.name))
                    break
            else:
                if not match.ways or any(places.of_any_name(match)):
                    unused.append(match.folder.path / match.file)
        if unused and found:
            self.report.warnings.append(
                f"{pattern.text} passes over {counted(len(unused), 'image')}, such as {unused[0]}"
            )
        datasets = {dataset.name: dataset for dataset in self.masks.datasets}
        runs = []
        for (method, dataset), sequences in found.items():
            images = {key(name): Images.named(some) for name, some in sequences.items()}
            folder = Path(os.path.commonpath([one.folder for one in images.values()]))
            name, home = _named_after(pattern.root, datasets[dataset])
            selection = pattern.parts[-1].replace("{method}", method)
            maps = Maps(
                folder, images, home, selection="" if pattern.ends_at_folders else selection
            )
            runs.append(((method or name, dataset), maps))
        return runs

    def _report_unused(self, folder: Folder, used: set[Path]) -> None:
        """Reports the topmost folders and archives that lead to no run."""
        if not any(folder.path in path.parents for path in used):
            return
        self._report_archives(folder, map(key, folder.subfolder_names))
        self.report.warnings += [
            f"{folder.path / name} is not scored: it is a link that leads nowhere"
            for name in folder.other_files
            if name in folder.links and not (folder.path / name).exists()
        ]
        for inner in folder.subfolders:
            if any(inner.path in path.parents for path in used):
                self._report_unused(inner, used)
            elif inner.path in used or self.masks.lie_in(inner):
                continue
            elif self._holds_photographs(inner, folder):
                self.report.warnings.append(
                    f"{inner.path} is not scored: it is taken for the photographs. "
                    "If it holds maps, give it a --pred of its own"
                )
            elif inner.has_images(depth=3):
                self.report.unused.append((inner, self.pred))
            elif not (inner.path / "results.json").exists():
                cause = next(inner.unread_files(depth=3), "it holds no images")
                self.report.warnings.append(f"{inner.path} is not scored: {cause}")

    def _report_archives(self, folder: Folder, unpacked: Iterable[str]) -> None:
        names = set(unpacked)
        for name in folder.other_files:
            kind = format_by_name(name)
            bare = key(name).rpartition(".")[0].removesuffix(".tar")
            if kind and kind.fix == UNPACK and bare not in names:
                self.report.warnings.append(f"{folder.path / name} is not scored: it is {kind}")

    def _itself(self) -> NoMapsError:
        return NoMapsError(
            f"the images in {self.pred} are the masks, and a file is never scored against itself. "
            "Point --pred at the maps, or tell masks from maps with patterns, such as "
            '"{name}_GT.png"',
            self.pred,
        )

    def _unmatched(self, pattern: PathPattern) -> NoMapsError:
        dataset = self.masks.datasets[0]
        sequence, masks = next(iter(dataset.sequences.items()))
        values = {"dataset": dataset.name, "sequence": sequence, "name": masks.names[0]}
        example = " and ".join(f"{{{k}}} is {v}" for k, v in values.items() if k in pattern.fields)
        hint = f". For the first mask, {example}" if example else ""
        return NoMapsError(f"{pattern.no_match('map of these masks')}{hint}", self.pred)

    def _no_maps(self, root: Folder) -> NoMapsError:
        if self.met_masks:
            return self._itself()
        datasets = self.masks.datasets
        lines = [f"{root.path} holds no maps for {', '.join(one.name for one in datasets)}."]
        if some := next((one for one in root.walk(depth=4) if one.images), None):
            lines.append(f"It has images such as {some.path / some.images[0]}.")
        elif unread := next(root.unread_files(depth=3), None):
            return NoMapsError(f"{lines[0]} {unread}", self.pred)
        if self.masks.is_tree:
            lines.append(
                "Lay the maps out as <method>/<dataset>/, <dataset>/<method>/ or <dataset>/, "
                "describe them with a pattern, or point --gt at the masks of one data set."
            )
        else:
            lines.append("Name a folder of maps, a folder of such folders, or a pattern.")
        folders = {key(one.name) for one in root.walk(depth=4)}
        lines += [
            f"The folders in {one.path} were taken for the sequences of a video; if one of them "
            "holds the masks, name it with --mask-folder."
            for one in datasets
            if one.is_video and folders.isdisjoint(map(key, one.sequences))
        ][:1]
        return NoMapsError(" ".join(lines), self.pred)


class _Places:
    """Says which mask a file that a pattern has matched belongs to."""

    def __init__(self, masks: Masks, pattern: PathPattern) -> None:
        self.pattern = pattern
        self.datasets = {key(dataset.name): dataset for dataset in masks.datasets}
        #: By the key of a mask's name, with and without a suffix that its neighbours share.
        self.masks: dict[str, list[Fields]] = {}
        for dataset in masks.datasets:
            for sequence, images in dataset.sequences.items():
                names = {key(name): name for name in images.names}
                for suffix in shared_suffixes(names):
                    for own, name in names.items():
                        place = Fields(dataset.name, "", sequence, name)
                        self.masks.setdefault(own.removesuffix(suffix), []).append(place)

    def of_mask(self, match: FileMatch) -> Fields | None:
        """The fields of the mask with the longest name that fits, with the file's method."""
        if "name" not in self.pattern.fields and (placed := next(self.of_any_name(match), None)):
            return placed
        for way in sorted(match.ways, key=lambda way: -len(way.name)):
            places = [
                place
                for place in self.masks.get(key(way.name), [])
                if (not way.dataset or key(way.dataset) == key(place.dataset))
                and (not way.sequence or key(way.sequence) == key(place.sequence))
            ]
            if len(places) > 1:
                lacking = "sequence" if places[0].dataset == places[1].dataset else "dataset"
                first, second = (getattr(place, lacking) for place in places[:2])
                if first != second:
                    raise InputError(
                        f"{match.folder.path / match.file} could be a map of {first} or of "
                        f"{second}; add {{{lacking}}} to the pattern {self.pattern.text}"
                    )
            if places:
                return Fields(places[0].dataset, way.method, places[0].sequence, places[0].name)
        return None

    def of_any_name(self, match: FileMatch) -> Iterator[Fields]:
        """The readings whose data set and sequence are clear without the help of a mask's name."""
        for way in match.ways:
            dataset = self.datasets.get(key(way.dataset))
            if not way.dataset and len(self.datasets) == 1:
                (dataset,) = self.datasets.values()
            if dataset and dataset.is_video == bool(way.sequence):
                yield way._replace(dataset=dataset.name)


def _dataset_folder(folder: Folder, dataset: Dataset) -> Folder | None:
    """`<dataset>/` in that folder, or `SOC/<dataset>/` for a part of SOC."""
    if own := folder.child(dataset.name):
        return own
    whole = folder.child(dataset.parent.name) if dataset.parent else None
    if whole and dataset.parent and whole.real_path != dataset.parent.resolve():
        return whole.child(dataset.name)
    return None


def _named_after(folder: Folder, dataset: Dataset) -> tuple[str, Path]:
    """A method's name and home: this folder, or the first above it not named for the data set."""
    path = Path(os.path.abspath(folder.path))
    if key(readable(path.name)) == key(dataset.name):
        path = path.parent
    if dataset.parent and key(path.name) == key(dataset.parent.name) and path != dataset.parent:
        path = path.parent
    return readable(path.name) or folder.name, path.resolve()
