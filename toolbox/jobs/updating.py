"""Bring a results folder up to date: score only what it lacks, and refuse at once what it bars."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import toolbox
from toolbox.errors import counted, first_few
from toolbox.inputs.photos import with_photos
from toolbox.inputs.plan import Plan
from toolbox.jobs import fingerprints, resources, threads, workers
from toolbox.jobs.evaluation import Execution, for_plan, score_plan, source_of
from toolbox.jobs.fingerprints import RunKey
from toolbox.named import Curves
from toolbox.results import adding, rescoring
from toolbox.results.details import Details
from toolbox.results.recipe import Recipe
from toolbox.results.runs import Results, Run
from toolbox.results.scores import Scores
from toolbox.results.writing import PathLike, check_not_input, check_writable

log = logging.getLogger("toolbox")

#: With fewer files than this, starting workers takes longer than reading them.
FILES_WORTH_WORKERS = 2000
RUNS_NAMED = 5


def score_changes(
    plan: Plan, recipe: Recipe, execution: Execution, folder: Path, overwrite: bool
) -> Results:
    """Every run of the plan, ready for `adding.add`. Unchanged ones are taken from the folder.

    Only the first rank reads the folder, so only its result is whole.
    """
    recipe, unchanged = for_plan(recipe, plan), {}

    def look() -> set[RunKey]:
        execution.choose_backend()
        if execution.ranks.own == 0:
            check_not_input([folder], plan.folders())
            check_writable(folder)
            if saved := adding.saved_in(folder, overwrite):
                with threads.one_per_worker():
                    arrivals = _arrivals(plan, recipe, saved.results, execution)
                adding.displaced(saved.results, recipe.protocol, arrivals, folder, overwrite)
                unchanged.update({} if overwrite else _unchanged(arrivals, saved.results, recipe))
        return set(unchanged)

    due = plan.runs.keys() - execution.ranks.gather(look)[0]
    if unchanged:
        titles = [run.title for run in unchanged.values()]
        named = first_few(titles, RUNS_NAMED)
        log.info(f"unchanged, so not scored again: {counted(len(titles), 'run')} ({named})")
    scored = score_plan(plan.only(due), recipe, execution).runs if due else []
    runs = unchanged | {(run.method, run.dataset): run for run in scored}
    return Results(
        recipe.protocol, [runs[key] for key in plan.runs if key in runs], source_of(plan)
    )


def _arrivals(plan: Plan, recipe: Recipe, saved: Results, execution: Execution) -> list[Run]:
    """The planned runs without scores, and with as much identity as the saved ones can test."""
    protocol, worker_count = recipe.protocol, resources.worker_count(execution.workers)
    known = [run for run in saved.runs if run.provenance and saved.signature == protocol.signature]
    by_key = {(run.method, run.dataset) for run in known}
    map_files = _hash_maps(plan, [key for key in plan.runs if key in by_key], worker_count)
    photos = with_photos(plan).photos if recipe.needs_photos and map_files else {}
    photo_digests = fingerprints.hash_files("", photos)

    arrivals = []
    for dataset in dict.fromkeys(dataset for _, dataset in plan.runs):
        files = fingerprints.mask_files(plan, dataset)
        details = Details.of(protocol, [plan.names[number] for number in files], {})
        mask_files = masks = ""
        if earlier := [run for run in known if run.dataset == dataset]:
            hashed = fingerprints.hash_files(plan.mask_folders[dataset], files)
            mask_files = fingerprints.of_files(files, hashed)
            twins = (run.provenance for run in earlier if run.provenance)
            masks = next((one.masks for one in twins if one.mask_files == mask_files), "")
            if not masks:  # Other files may still hold the same objects.
                read = fingerprints.read_masks(plan, dataset, protocol.mask_threshold, worker_count)
                masks, details = read.digest(), Details.of(protocol, read.names, {}, read)
        identity = {
            "masks": masks,
            "mask_files": mask_files,
            "photo_files": fingerprints.of_photos(plan, dataset, photo_digests),
        }
        for key in (key for key in plan.runs if key[1] == dataset):
            provenance = replace(
                fingerprints.folders_of(plan, key), map_files=map_files.get(key, ""), **identity
            )
            none = Scores(
                {},
                signature=protocol.signature,
                images=len(files),
                curves=Curves({}),
                notes={},
                per_image=None,
            )
            arrivals.append(
                Run(*key, none, source=source_of(plan), provenance=provenance, details=details)
            )
    return arrivals


def _hash_maps(plan: Plan, runs: Sequence[RunKey], worker_count: int) -> dict[RunKey, str]:
    def digest(run: RunKey) -> tuple[RunKey, str]:
        hashed = fingerprints.hash_files(plan.runs[run].folder, fingerprints.map_files(plan, run))
        return run, fingerprints.of_maps(plan, run, hashed)

    many = len(runs) * len(plan.names) > FILES_WORTH_WORKERS
    with workers.run(digest, runs, min(worker_count, len(runs)) if many else 1) as results:
        return dict(results)


def _unchanged(arrivals: Sequence[Run], saved: Results, recipe: Recipe) -> dict[RunKey, Run]:
    """The saved runs that scoring would only give again, with all the recipe's scores."""
    earlier, found = {(run.method, run.dataset): run for run in saved.runs}, {}
    for new in arrivals:
        old = earlier.get((new.method, new.dataset))
        if not (old and old.provenance and new.provenance and old.has_statistics):
            continue
        ours, theirs = new.provenance, old.provenance
        if (
            old.version == toolbox.__version__
            and (ours.mask_files, ours.map_files) == (theirs.mask_files, theirs.map_files)
            and ours.photo_files in ("", theirs.photo_files)
        ):
            # A score that was kept from format 1 may lack the statistics that subsets need.
            details = old.statistics().for_one_pass()
            if all(rescoring.can_give(details, name) for name in recipe.metrics):
                here = replace(theirs, mask_folder=ours.mask_folder, map_folder=ours.map_folder)
                found[new.method, new.dataset] = replace(
                    old.with_scores(recipe.metrics), source=new.source, provenance=here
                )
    return found


def input_guard(plan: Plan, lists: Iterable[PathLike]) -> adding.Guard:
    """Refuses to replace one of the lists, or a figure that a map or a mask is a link to."""

    def guard(targets: list[Path]) -> None:
        replaces_image = any(one.suffix == ".png" and one.exists() for one in targets)
        check_not_input(targets, [*lists, *(plan.links() if replaces_image else ())])

    return guard
