"""Add runs to a results folder. Nothing that it holds is lost unless the user says so."""

import logging
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from toolbox.errors import InputError, listing
from toolbox.named import counting_order
from toolbox.protocols import Protocol
from toolbox.results import likeness, native, staging
from toolbox.results.native import PER_IMAGE_FILE, RESULTS_FILE, Folder
from toolbox.results.places import same_place
from toolbox.results.runs import Results, Run
from toolbox.results.writing import Content, locked, write_files

log = logging.getLogger("toolbox")

#: The tables and figures that the commands write. They must not outlive the results they show.
VIEW_FILE = re.compile(
    r"table\.(md|txt)|report\.html|"
    r"((pooled_)?(pr|f|e|roc)|e_vs_s|gallery|confusion|(bars|distribution)_\w+)\.(pdf|svg|png)"
)
#: Draws the table and the figures of all the runs in a folder.
Views = Callable[[Results], Mapping[str, Content]]
#: Raises if one of the files that are about to be replaced or removed is an input.
Guard = Callable[[list[Path]], None]


def saved_in(folder: Path, overwrite: bool) -> Folder | None:
    """What the folder holds. A `results.json` that cannot be added to is refused."""
    if not os.path.lexists(folder / RESULTS_FILE):
        return None
    try:
        saved = native.read_folder(folder / RESULTS_FILE)
    except InputError as fault:
        if overwrite:
            return None
        raise InputError(
            f"{fault}\nNothing can be added to {folder}. Choose another --out, or pass "
            "--overwrite to replace that file"
        ) from None
    if saved.lost_rows and not overwrite:
        raise InputError(
            f"{saved.lost_rows}, and it is the only copy of the earlier runs' scores per image. "
            "Choose another --out, or move that file away, or pass --overwrite to replace it"
        )
    return saved


def displaced(
    saved: Results, protocol: Protocol, arrivals: Sequence[Run], folder: Path, overwrite: bool
) -> dict[str, list[Run]]:
    """The saved runs that cannot stay beside the new ones, by the reason.

    Unless `overwrite` is set, any such run is an error. A run that merely replaces its own earlier
    scores is not among them.
    """
    reasons: dict[str, list[Run]] = {}
    if saved.signature != protocol.signature:
        reason = f"its runs follow {saved.signature}, and the new ones {protocol.signature}"
        reasons[reason] = saved.runs
    by_name = {(run.method, run.dataset): run for run in arrivals}
    by_dataset = {run.dataset: run for run in arrivals}
    for old in [] if reasons else saved.runs:
        new = by_name.get((old.method, old.dataset))
        if new and not same_origin(new, old):
            reason = f"it holds {old.method} with maps from another folder or pattern"
            reasons.setdefault(f"{reason} (--name gives the new one another name)", []).append(old)
        elif old.dataset in by_dataset:
            how = likeness.difference(old, by_dataset[old.dataset])
            if how and not (new and _masks_were_edited(new, old)):
                reason = f"it holds {old.dataset} with other masks: {how}"
                reasons.setdefault(reason, []).append(old)
    if reasons and not overwrite:
        lost = [run.title for runs in reasons.values() for run in runs]
        raise InputError(
            listing(f"these runs cannot be added to {folder}:", reasons)
            + "\n"
            + listing("Choose another --out, or pass --overwrite to remove from it:", lost)
        )
    return reasons


def same_origin(new: Run, old: Run) -> bool:
    """Whether two runs of one name have their maps from one folder."""
    if new.provenance and old.provenance:
        ours, theirs = new.provenance, old.provenance
        same_maps = ours.map_files == theirs.map_files != ""
        if same_place(ours.map_folder, theirs.map_folder):
            return same_maps or ours.map_pattern == theirs.map_pattern
        return same_maps and not os.path.exists(theirs.map_folder)  # They were moved.
    if new.provenance and old.source:
        # Format 1 records only the top of the tree.
        maps = Path(new.provenance.map_folder)
        top = str(old.source["pred"])
        return any(same_place(str(one), top) for one in [maps, *maps.parents])
    shares_a_score = not new.scores.keys().isdisjoint(old.scores)
    return shares_a_score and likeness.disagreement(new, old) is None


def _masks_were_edited(new: Run, old: Run) -> bool:
    """Whether masks that differ are a later state of the same files. A subset's are not."""
    ours, theirs = new.provenance, old.provenance
    if not (ours and theirs and ours.mask_files):
        return False
    now, before = (run.details.for_one_pass().masks if run.details else None for run in (new, old))
    shares_files = bool(now and before and set(now.files).intersection(before.files))
    return shares_files and same_place(ours.mask_folder, theirs.mask_folder)


def add(
    folder: Path,
    new: Results,
    *,
    overwrite: bool = False,
    views: Views = lambda results: {},
    guard: Guard = lambda files: None,
) -> Results:
    """Add the runs, and give all that the folder then holds. Several may do so at once."""
    with locked(folder):
        staging.settle(folder, RESULTS_FILE)
        saved, news = saved_in(folder, overwrite), []
        results = new
        if saved:
            gone = displaced(saved.results, new.protocol, new.runs, folder, overwrite)
            for reason, runs in gone.items():
                titles = ", ".join(run.title for run in runs)
                news.append(f"removed {titles} from {folder}, as asked: {reason}")
            removed = {id(run) for runs in gone.values() for run in runs}
            staying = [run for run in saved.results.runs if id(run) not in removed]
            results = Results(new.protocol, _combined(staying, new.runs, news), new.source)
        drawn = views(results)
        unchanged = saved and _identity(results) == _identity(saved.results)
        if unchanged and _is_whole(folder) and not overwrite:
            guard([folder / name for name in drawn])
            write_files(folder, drawn)
            return results
        files = native.files_of(results, folder, saved.blocks if saved else {}) | dict(drawn)
        replace_results(folder, files, guard)
    for line in news:
        log.info(line)
    return results


def replace_results(folder: Path, files: Mapping[str, Content], guard: Guard) -> None:
    """Write the files, and remove the views of earlier results. The caller holds the lock."""
    stale = []
    if os.path.lexists(folder / RESULTS_FILE):
        stale = [name for name in os.listdir(folder) if VIEW_FILE.fullmatch(name)]
        stale += [name for name in native.FILES if name == PER_IMAGE_FILE or name not in files]
    guard([folder / name for name in [*files, *stale]])
    staging.replace_together(folder, files, RESULTS_FILE, stale)


def _identity(results: Results) -> list[object]:
    return [(run, run.notes, _arrays(run)) for run in results.runs]


def _arrays(run: Run) -> str | None:
    return run.details.digest if run.details else None


def _is_whole(folder: Path) -> bool:
    return all((folder / name).exists() for name in native.FILES)


def _combined(saved: Sequence[Run], new: Sequence[Run], news: list[str]) -> list[Run]:
    runs = {(run.method, run.dataset): run for run in saved}
    for run in new:
        old = runs.get((run.method, run.dataset))
        if old and _arrays(run) == _arrays(old) and run.scores.items() >= old.scores.items():
            pass  # It has all of the old one, whose statistics then need not be loaded.
        elif old and _same_files(run, old) and not likeness.disagreement(run, old):
            # Even if only the earlier one has statistics, the folders are the new one's.
            run = replace(
                run.merged(old),
                version=run.version,
                source=run.source,
                provenance=run.provenance or old.provenance,
            )
        elif old:
            lost = [name for name in old.scores if name not in run.scores]
            also = f", so its {', '.join(lost)} would have to be computed again" if lost else ""
            news.append(f"{run.title} has changed, and replaces its earlier scores{also}")
        runs[run.method, run.dataset] = run
    methods = _order([run.method for run in saved], [run.method for run in new])
    datasets = _order([run.dataset for run in saved], [run.dataset for run in new])
    ordered = sorted(runs, key=lambda key: (methods[key[0]], datasets[key[1]]))
    return [runs[key] for key in ordered] if saved else list(new)


def _same_files(new: Run, old: Run) -> bool:
    """As far as the earlier run records them."""
    if not (new.provenance and old.provenance):
        return likeness.same_images(new, old)
    ours, theirs = new.provenance, old.provenance
    photos = {ours.photo_files, theirs.photo_files} - {""}
    return (ours.masks, ours.map_files) == (theirs.masks, theirs.map_files) and len(photos) < 2


def _order(saved: Sequence[str], new: Sequence[str]) -> dict[str, int]:
    """Names that are in counting order stay so. After an order that the user chose, new go last."""
    before, names = list(dict.fromkeys(saved)), list(dict.fromkeys([*saved, *new]))
    if before == sorted(before, key=counting_order):
        names.sort(key=counting_order)
    return {name: position for position, name in enumerate(names)}
