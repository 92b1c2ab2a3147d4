"""Write figures and reports, but never over an input or among the maps."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from toolbox.errors import InputError
from toolbox.inputs.folders import Folder
from toolbox.results.collection import Collection
from toolbox.results.runs import Run
from toolbox.results.writing import Content, PathLike, check_not_input, check_writable, write_files
from toolbox.views.pictures import location_of

log = logging.getLogger("toolbox")


def check_figure_folder(folder: Path, runs: Collection) -> None:
    """Among the maps, a PNG figure would be taken for one, or replace one."""
    roots = {Path(root).resolve() for run in runs.all_runs for root in _image_folders(run)}
    if os.path.isdir(folder) and any(map(folder.resolve().is_relative_to, roots)):
        content = Folder(folder)
        if content.images and not content.holds_only_figures():
            raise InputError(f"{folder} holds masks or maps; choose another --out")
    check_writable(folder)


def _image_folders(run: Run) -> Iterator[str]:
    if run.provenance:
        yield from (run.provenance.mask_folder, run.provenance.map_folder)
    if location := location_of(run):
        yield from (location.gt, *location.preds)


def save(folder: Path, files: Mapping[str, Content], inputs: Iterable[PathLike]) -> list[Path]:
    """Write the files, unless one would replace one of `inputs`, and return their paths."""
    paths = [folder / name for name in files]
    check_not_input(paths, inputs)
    write_files(folder, files)
    log.info(f"wrote {', '.join(files)} in {folder}")
    return paths
