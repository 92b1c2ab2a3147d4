"""Read every `--pred` as methods, name them and put them in order."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from toolbox.errors import InputError
from toolbox.inputs.datasets import Masks
from toolbox.inputs.folders import Folder, readable
from toolbox.inputs.layout import Location
from toolbox.inputs.map_folders import FolderSearch, Maps
from toolbox.inputs.map_patterns import PatternSearch
from toolbox.inputs.searching import is_pattern
from toolbox.named import counting_order, select_names


@dataclass
class Methods:
    """All that `--pred` holds."""

    #: Method by method, and within a method in the order of the data sets.
    runs: list[Maps]
    warnings: list[str]
    #: Folders of images that give no run, each with the argument that holds it.
    unused: list[tuple[Folder, str]]


def find_maps(location: Location, masks: Masks, wanted: Sequence[str] | None) -> Methods:
    """The runs in `location.pred`: of the wanted methods in their order, or of all."""
    found, searches = Methods([], [], []), []
    for position, pred in enumerate(location.preds):
        search = (PatternSearch if is_pattern(pred) else FolderSearch)(pred, masks, location.layout)
        runs = search.find()
        found.runs += _renamed(runs, location.name[position]) if len(location.name) > 1 else runs
        searches.append(search)
    _report_the_rest(found, searches)
    try:
        methods = select_names(wanted, _methods_of(found.runs), "method")
    except InputError as error:
        raise InputError("\n".join([str(error), *found.warnings])) from None
    datasets = [dataset.name for dataset in masks.datasets]
    runs = [maps for maps in found.runs if maps.method in methods]
    runs.sort(key=lambda maps: (methods.index(maps.method), datasets.index(maps.dataset.name)))
    if len(location.name) == 1:
        runs = _renamed(runs, location.name[0])
    found.runs = _each_once(runs, named=bool(location.name))
    return found


def _report_the_rest(found: Methods, searches: list[FolderSearch]) -> None:
    """Says once what no search could score. One `--pred` may score what another leaves out."""
    folders = {maps.folder.absolute() for maps in found.runs}
    settled = folders.union(*(folder.parents for folder in folders))

    def is_new(path: Path) -> bool:
        new = path.absolute() not in settled
        settled.add(path.absolute())
        return new

    for search in searches:
        found.warnings += [line for line in search.warnings if line not in found.warnings]
        found.warnings += [
            f"{path} is not scored: {why}" for path, why in search.left_out.items() if is_new(path)
        ]
        found.unused += [(folder, search.pred) for folder in search.unused if is_new(folder.path)]


def _methods_of(runs: list[Maps]) -> list[str]:
    return sorted(dict.fromkeys(maps.method for maps in runs), key=counting_order)


def _renamed(runs: list[Maps], name: str) -> list[Maps]:
    if len(methods := _methods_of(runs)) > 1:
        raise InputError(
            f"--name {name} is for one method, and there are {len(methods)} "
            f"({', '.join(methods)}); point --pred at one, or give one --name for each --pred"
        )
    return [replace(maps, method=readable(name)) for maps in runs]


def _each_once(runs: list[Maps], named: bool) -> list[Maps]:
    """Refuses one name for two folders, unless the user gave it and their data sets differ."""
    by_run: dict[tuple[str, str], Maps] = {}
    by_method: dict[str, Maps] = {}
    for maps in runs:
        other = by_run.setdefault((maps.method, maps.dataset.name), maps)
        clash = os.path.realpath(other.source) != os.path.realpath(maps.source)
        if other is maps and not named:
            other = by_method.setdefault(maps.method, maps)
            clash = other.home != maps.home
        if clash:
            raise InputError(
                f"{other.source} and {maps.source} both give the method name {maps.method}. Give "
                "one --name for each --pred, or use a pattern with {method} where the paths differ"
            )
    return list(by_run.values())
