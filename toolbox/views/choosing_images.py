"""Which images a gallery shows: those of a list, or those that the scores single out."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from toolbox.errors import InputError, counted, listing
from toolbox.inputs.lists import ImageIndex, Listed, read_lines
from toolbox.measures import registry
from toolbox.pixels.arrays import Floats
from toolbox.results import likeness
from toolbox.results.collection import Collection
from toolbox.results.runs import Run
from toolbox.results.writing import PathLike
from toolbox.views.pictures import image_names
from toolbox.views.styles import methods_called

log = logging.getLogger("toolbox")

USUAL_COUNT, MOST_IMAGES = 6, 50
#: Images are ranked by the first of these that the results have per image.
RANKING_SCORES = ("s_measure", "weighted_f", "mae")


def ranking_score(runs: Iterable[Run], wanted: str | None = None) -> str | None:
    """A score that all those runs have per image: the wanted one, or else a usual one."""
    columns = [list(run.per_image.scores) for run in runs if run.per_image]
    shared = [name for name in columns[0] if all(name in other for other in columns)]
    if wanted and wanted not in shared:
        raise InputError(
            f"not all these results have {wanted} per image; choose from: {', '.join(shared)}"
        )
    return wanted or next((name for name in [*RANKING_SCORES, *shared] if name in shared), None)


def merits(run: Run, score: str) -> Floats:
    """Each image's score, with its sign turned if lower is better."""
    assert run.per_image
    values = run.per_image.scores[score]
    return -values if registry.lower_is_better(score) else values


def choose(
    runs: Collection,
    images: PathLike | Iterable[str] | None,
    wins: str | None,
    losses: str | None,
    count: int | None,
    score: str | None,
) -> list[Listed]:
    """The images, in order. `toolbox.gallery` explains the arguments."""
    if sum(one is not None for one in (images, wins, losses)) > 1:
        raise InputError("give only one of --images, --wins and --losses")
    if count is not None and count not in range(1, MOST_IMAGES + 1):
        raise InputError(f"--count must be 1 to {MOST_IMAGES}, not {count}")
    if images is None:
        return _singled_out(runs, wins, losses, count or USUAL_COUNT, score)
    chosen = _listed(runs, images)[:count]
    if not 0 < len(chosen) <= MOST_IMAGES:
        raise InputError(
            f"the list names {counted(len(chosen), 'image')}, and a gallery shows 1 to "
            f"{MOST_IMAGES}; edit the list, or take its first images with --count"
        )
    return chosen


def as_line(runs: Collection, image: Listed) -> str:
    """The image as a line of a list. The data set has its own name, which no `--rename` changes."""
    line = f"{runs.saved_name(image.dataset)}/{image.name}"
    return f'"{line}"' if re.search(r"[\s,;#]", line) else line


def _listed(runs: Collection, images: PathLike | Iterable[str]) -> list[Listed]:
    lines = read_lines(images) if isinstance(images, str | os.PathLike) else list(images)
    shown_as = {runs.saved_name(dataset): dataset for dataset in runs.datasets}
    names = {
        saved: dict.fromkeys(name for run in runs.on(shown).values() for name in image_names(run))
        for saved, shown in shown_as.items()
    }
    index = ImageIndex({saved: names.get(saved, {}) for saved in runs.all_datasets})
    selection = index.select(lines)
    selection.check()
    for line in lines:
        if len({image.dataset for image in index.find(line)}) > 1:
            heading = (
                f"{line} is in several data sets; list it as one of these, or pass --datasets:"
            )
            raise InputError(listing(heading, map("/".join, index.find(line))))
    return [Listed(shown_as[dataset], name) for dataset, name in selection.images]


def _singled_out(
    runs: Collection, wins: str | None, losses: str | None, count: int, score: str | None
) -> list[Listed]:
    method, name = None, losses if wins is None else wins
    if name is not None:
        if len(meant := methods_called(runs, name)) != 1:
            raise InputError(f"--wins and --losses take one method, not {name!r}")
        (method,) = meant
    if len(runs.methods) < 2:
        raise InputError(
            f"only {runs.methods[0]} has maps here, so it has no rival; list the images to show "
            "with --images"
        )
    if (score := ranking_score(runs.runs.values(), score)) is None:
        raise InputError("these results share no score per image; list the images with --images")
    margins: dict[Listed, float] = {}
    for dataset, names, table in _merits_on_shared_images(runs, score):
        if method is None:
            gaps = np.ptp(list(table.values()), axis=0)
        elif method in table:
            gaps = table.pop(method) - np.max(list(table.values()), axis=0)
        else:
            continue
        gaps = -gaps if losses else gaps
        margins |= {Listed(dataset, one): gap for one, gap in zip(names, gaps, strict=True)}
    found = [image for image in margins if margins[image] > 0 or method is None]
    found = sorted(found, key=margins.__getitem__, reverse=True)[:count]
    claim = (
        f"{method} {'leads' if wins else 'trails'} its best rival" if method else "methods differ"
    )
    if not found:
        raise InputError(f"{claim} in {score} on no image that all methods have; try --images")
    if len(found) < count and method:
        log.warning(f"{claim} in {score} on only {counted(len(found), 'image')}")
    log.info(f"{claim} in {score} by {', '.join(f'{margins[image]:.3f}' for image in found)}")
    return found


def _merits_on_shared_images(
    runs: Collection, score: str
) -> Iterator[tuple[str, list[str], dict[str, Floats]]]:
    """For each data set with rivals: the images that all its methods have, and their merits."""
    for dataset in runs.datasets:
        if len(rivals := runs.on(dataset)) > 1:
            if any(_unlike(*pair) for pair in pairwise(rivals.values())):
                raise InputError(
                    f"the runs on {dataset} have different protocols or masks, so their scores "
                    "cannot choose the images; list the images with --images"
                )
            rows = {m: {n: row for row, n in enumerate(image_names(r))} for m, r in rivals.items()}
            first, *others = rows.values()
            names = [name for name in first if all(name in other for other in others)]
            table = {m: merits(r, score)[[rows[m][n] for n in names]] for m, r in rivals.items()}
            yield dataset, names, table


def _unlike(first: Run, second: Run) -> bool:
    same_protocol = first.scores.signature == second.scores.signature
    return not same_protocol or likeness.difference(first, second) is not None
