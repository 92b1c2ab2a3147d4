"""Find the maps that a pattern in `--pred` describes."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from toolbox.errors import InputError, counted
from toolbox.inputs.datasets import Masks
from toolbox.inputs.folders import Folder, Images, key, shared_suffixes
from toolbox.inputs.layout import LAYOUTS
from toolbox.inputs.map_folders import FolderSearch, Maps, NoMapsError, named_after
from toolbox.inputs.searching import Fields, FileMatch, PathPattern, is_pattern


def without_maps(masks: Masks, preds: Iterable[str]) -> Masks:
    """The masks, less the maps that lie among them.

    No pattern for masks can take `1.png` and leave `1_Net.png`. So a file is a map if a pattern
    for maps reads another mask's name in it, and not its own.
    """
    for pattern in map(PathPattern, filter(is_pattern, preds)):
        if "name" in pattern.fields and masks.lie_in(pattern.root):
            ways = {
                (match.folder.real_path, match.file): match.ways
                for match in pattern.files(only=masks.among)
            }
            datasets = [
                replace(one, sequences={s: _only_masks(m, ways) for s, m in one.sequences.items()})
                for one in masks.datasets
            ]
            masks = replace(masks, datasets=datasets)
    return masks


def _only_masks(images: Images, ways: dict[tuple[Path, str], list[Fields]]) -> Images:
    names = set(map(key, images.names))
    files = [(folder, file) for folder, some in images.parts.items() for file in some]
    kept = []
    for (folder, file), name in zip(files, images.names, strict=True):
        read = {key(way.name) for way in ways.get((folder.real_path, file), [])}
        if key(name) in read or read.isdisjoint(names):
            kept.append((folder, file, name))
    return images if len(kept) in (0, len(files)) else Images.named(kept)


class PatternSearch(FolderSearch):
    """Where the pattern ends at a folder, what lies below is read as any folder of maps is."""

    def find(self) -> list[Maps]:
        pattern = PathPattern(self.pred)
        if pattern.ends_at_folders and "sequence" not in pattern.fields:
            runs = [run for place in pattern.folders for run in self._in_folder(pattern, *place)]
        else:
            runs = self._by_files(pattern)
        if not runs:
            raise self._itself() if self.met_masks else self._unmatched(pattern)
        for parent in pattern.method_parents or [pattern.root]:
            self.warnings += parent.unopened()
        used = {path for maps in runs for path in (maps.folder, *maps.folder.parents)}
        methods = {maps.method for maps in runs}
        candidates = pattern.method_folders
        if not pattern.fields and pattern.ends_at_folders:
            candidates = [(folder, "") for folder, _ in pattern.folders]
        self.left_out |= {
            folder.path: f"no map in it matches {pattern.text}"
            for folder, method in candidates
            if folder.path not in used and method not in methods and not self.masks.lie_in(folder)
        }
        return runs

    def _in_folder(self, pattern: PathPattern, folder: Folder, ways: list[Fields]) -> list[Maps]:
        if "dataset" in pattern.fields:
            datasets = {key(dataset.name): dataset for dataset in self.masks.datasets}
            for way in ways:
                if dataset := datasets.get(key(way.dataset)):
                    name, home = named_after(pattern.root, dataset)
                    maps = self._maps_in(folder, way.method or name, dataset, home)
                    return [maps] if maps.sequences or not self.masks.lie_in(folder) else []
            return []
        if method := ways[0].method:
            runs = self._read(folder, ("images", "dataset"))
            return [replace(maps, method=method, home=pattern.root.real_path) for maps in runs]
        return self._read(folder, LAYOUTS)

    def _by_files(self, pattern: PathPattern) -> list[Maps]:
        datasets = {dataset.name: dataset for dataset in self.masks.datasets}
        runs = []
        for (method, name), sequences in self._sorted_into_runs(pattern).items():
            folder = Path(os.path.commonpath([maps.folder for maps in sequences.values()]))
            default_name, home = named_after(pattern.root, datasets[name])
            selection = "/".join(pattern.parts[len(folder.relative_to(pattern.root.path).parts) :])
            runs.append(
                Maps(
                    method or default_name,
                    datasets[name],
                    self.pred,
                    folder,
                    sequences,
                    home,
                    selection.replace("{method}", method),
                )
            )
        return runs

    def _sorted_into_runs(self, pattern: PathPattern) -> dict[tuple[str, str], dict[str, Images]]:
        """The matching files by method and data set, and then by the key of their sequence."""
        owners = _Owners(self.masks, pattern)
        found: dict[tuple[str, str], dict[str, list[tuple[Folder, str, str]]]] = {}

        def add(match: FileMatch, fields: Fields) -> None:
            sequences = found.setdefault((fields.method, fields.dataset), {})
            files = sequences.setdefault(key(fields.sequence), [])
            files.append((match.folder, match.file, fields.name))

        without_masks, passed_over = [], []
        for match in pattern.files():
            if match.file in self.masks.among(match.folder):
                self.met_masks |= bool(match.ways)
            elif fields := owners.by_name(match):
                add(match, fields)
            else:
                without_masks.append(match)
        # A map without a mask may join a run, to be noted there, but cannot start one.
        for match in without_masks:
            readings = list(owners.by_path(match))
            if joining := [one for one in readings if (one.method, one.dataset) in found]:
                add(match, joining[0])
            elif readings or not match.ways:
                passed_over.append(match)
        if passed_over and found:
            first = passed_over[0].folder.path / passed_over[0].file
            count = counted(len(passed_over), "image")
            self.warnings.append(f"{pattern.text} passes over {count}, such as {first}")
        return {
            run: {sequence: Images.named(files) for sequence, files in sequences.items()}
            for run, sequences in found.items()
        }

    def _unmatched(self, pattern: PathPattern) -> NoMapsError:
        dataset = self.masks.datasets[0]
        sequence, masks = next(iter(dataset.sequences.items()))
        first = Fields(dataset.name, "", sequence, masks.names[0])._asdict()
        values = ", ".join(f"{{{field}}} = {value}" for field, value in first.items() if value)
        return NoMapsError(f"{pattern.no_match('map')}. The first mask has {values}", self.pred)


class _Owners:
    """Says which mask a file that the pattern has matched belongs to."""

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
                        mask = Fields(dataset.name, "", sequence, name)
                        self.masks.setdefault(own.removesuffix(suffix), []).append(mask)

    def by_name(self, match: FileMatch) -> Fields | None:
        """The fields of the mask with the longest name that fits, with the file's method."""
        if "name" not in self.pattern.fields and (fields := next(self.by_path(match), None)):
            return fields
        for way in sorted(match.ways, key=lambda way: -len(way.name)):
            fitting = [
                mask
                for mask in self.masks.get(key(way.name), [])
                if way.allows(mask.dataset, mask.sequence)
            ]
            if len(fitting) > 1:
                self._check_one_place(match, fitting)
            if fitting:
                return Fields(fitting[0].dataset, way.method, fitting[0].sequence, fitting[0].name)
        return None

    def _check_one_place(self, match: FileMatch, masks: list[Fields]) -> None:
        for field in ("dataset", "sequence"):
            first, *others = dict.fromkeys(getattr(mask, field) for mask in masks)
            if others:
                raise InputError(
                    f"{match.folder.path / match.file} could be a map of {first} or of "
                    f"{others[0]}; add {{{field}}} to the pattern {self.pattern.text}"
                )

    def by_path(self, match: FileMatch) -> Iterator[Fields]:
        """The readings whose data set and sequence are clear without the help of a mask's name."""
        for way in match.ways:
            dataset = self.datasets.get(key(way.dataset))
            if not way.dataset and len(self.datasets) == 1:
                (dataset,) = self.datasets.values()
            if dataset and dataset.is_video == bool(way.sequence):
                yield way._replace(dataset=dataset.name)
