"""From the workers' tallies to runs."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import toolbox
from toolbox.inputs.plan import Plan
from toolbox.jobs import fingerprints
from toolbox.jobs.fingerprints import Fingerprints, RunKey
from toolbox.jobs.scoring import TaskResult
from toolbox.results.details import Details, Masks
from toolbox.results.recipe import Recipe
from toolbox.results.runs import Provenance, Results, Run
from toolbox.results.tally import Kept, summarise


def results_of(plan: Plan, recipe: Recipe, scored: TaskResult, source: dict[str, Any]) -> Results:
    """A run of which no image counts is left out."""
    tallies, level_notes, runs = scored.tallies.get(recipe, {}), scored.facts.notes(plan), []
    masks_of = cache(partial(scored.fingerprints.masks_of, plan))
    for key in plan.runs:
        method, dataset = key
        parts = {
            # Taken out, so that each run's records are freed once its details hold them.
            plan.groups[group].sequence: tallies[method].pop(group)
            for group in sorted(tallies.get(method, {}))
            if plan.groups[group].dataset == dataset
        }
        if not any(map(len, parts.values())):
            continue
        scores, kept = summarise(parts, plan.names.__getitem__)
        of_levels = level_notes[key]
        scores.noted = replace(
            scores.noted.with_images(plan.runs[key].notes).with_images(of_levels.images),
            zero_one_masks=of_levels.zero_one_masks,
            map_white=of_levels.map_white,
        )
        run = Run(method, dataset, scores, version=toolbox.__version__, source=source)
        if recipe.keep_statistics:
            details = _details(plan, key, recipe, kept, masks_of(dataset), scored.fingerprints)
            provenance = _provenance(
                plan, key, details.names, masks_of(dataset), scored.fingerprints
            )
            run = replace(run, details=details, provenance=provenance)
        runs.append(run)
    return Results(recipe.protocol, runs, source)


def _details(
    plan: Plan, run: RunKey, recipe: Recipe, kept: Kept, masks: Masks, known: Fingerprints
) -> Details:
    numbers, files = kept.numbers.tolist(), fingerprints.map_files(plan, run)
    values = dict(zip(recipe.columns, kept.table.T, strict=True)) | kept.curves
    return Details.of(
        recipe.protocol,
        [plan.names[number] for number in numbers],
        {name: values[name] for name in recipe.pixel_formulas},
        masks,
        [files[number] for number in numbers],
        [known.maps[run[0]][number] for number in numbers],
        kept.records,
        kept.weighted_sums if recipe.weighted else None,
    )


def _provenance(
    plan: Plan, run: RunKey, scored: list[str], masks: Masks, known: Fingerprints
) -> Provenance:
    method, dataset = run
    return replace(
        fingerprints.folders_of(plan, run),
        masks=masks.digest(),
        scored_masks=masks.digest(scored),
        mask_files=fingerprints.of_files(fingerprints.mask_files(plan, dataset), known.masks),
        map_files=fingerprints.of_maps(plan, run, known.maps[method]),
        photo_files=fingerprints.of_photos(plan, dataset, known.photos),
    )
