"""Tell which folder of maps a saved or reported run stands for, by their names."""

import logging
from collections.abc import Sequence
from pathlib import Path

from toolbox.errors import InputError, listing
from toolbox.inputs.folders import key
from toolbox.results.legacy import without_venue

log = logging.getLogger("toolbox")

#: A method and a data set.
RunName = tuple[str, str]


def match_runs(
    theirs: Sequence[RunName], ours: Sequence[RunName], source: Path
) -> dict[int, RunName]:
    """Our run for each position in `theirs` that has one. The others are named in a note."""
    their_methods, their_datasets = (set(names) for names in zip(*theirs, strict=True))
    our_methods, our_datasets = (set(names) for names in zip(*ours, strict=True))
    matched = {}
    for position, (method, dataset) in enumerate(theirs):
        is_alone = len(their_datasets) == len(our_datasets) == 1
        datasets = our_datasets if is_alone else _alike(dataset, our_datasets)
        # Inf-Net adds the number of the class, even to a data set of one class.
        if not datasets and f"{dataset[:-1]}2" not in their_datasets:
            datasets = _alike(dataset.removesuffix("-1"), our_datasets)
        runs = [run for run in ours if run[1] in datasets]
        # Where each side has one method on a data set, and no name says otherwise, they are one.
        is_alone = (
            len(runs) == len({m for m, d in theirs if d == dataset}) == 1
            and not _alike(method, our_methods)
            and not _alike(runs[0][0], their_methods)
        )
        methods = _alike(method, {m for m, _ in runs})
        runs = [run for run in runs if is_alone or run[0] in methods]
        if len(runs) == 1:
            matched[position] = runs[0]
    unmatched = [f"{m} on {d}" for at, (m, d) in enumerate(theirs) if at not in matched]
    if not matched:
        heading = (
            f"nothing in {source} is named like the folders. Point --gt and --pred at one method's "
            "maps of one data set, and --against at its file:"
        )
        folders = [f"folders: {method} on {dataset}" for method, dataset in ours]
        raise InputError(listing(heading, [*(f"saved: {run}" for run in unmatched), *folders]))
    if unmatched:
        log.warning(listing(f"not checked in {source}, for lack of maps:", unmatched))
    return matched


def _alike(name: str, others: set[str]) -> set[str]:
    plain = key(without_venue(name))
    return others & {name} or {one for one in others if key(without_venue(one)) == plain}
