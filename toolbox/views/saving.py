"""Write figures and reports, but never over an input or among the maps."""

import logging
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from toolbox.errors import InputError
from toolbox.inputs.folders import Folder
from toolbox.results.collection import Collection
from toolbox.results.writing import Content, check_not_input, check_writable, write_files

log = logging.getLogger("toolbox")

#: Matches the whole name of every file that `plot` can write.
PLOT_FILE = re.compile(r"((pooled_)?(pr|f|e|roc)|e_vs_s|(bars|distribution)_\w+)\.(pdf|svg|png)")


def check_figure_folder(folder: Path, runs: Collection) -> None:
    """Among the maps, a PNG figure would be taken for one, or replace one."""
    sources = [results.source for results in runs.origins.values() if results.source]
    roots = {
        Path(source[side]).resolve()
        for source in sources
        for side in ("gt", "pred")
        if side in source
    }
    if folder.is_dir() and any(map(folder.resolve().is_relative_to, roots)):
        content = Folder(folder)
        if content.images and not content.holds_only_figures():
            raise InputError(f"{folder} holds masks or maps; choose another --out")
    check_writable(folder)


def save(folder: Path, files: Mapping[str, Content], inputs: Iterable[str] = ()) -> list[Path]:
    """Write the files, unless one would replace one of `inputs`, and return their paths."""
    paths = [folder / name for name in files]
    check_not_input(paths, inputs)
    write_files(folder, files)
    log.info(f"wrote {', '.join(files)} in {folder}")
    return paths
