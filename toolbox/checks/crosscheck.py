"""Recompute what a legacy tool saved, by that tool's own recipe, and compare."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from toolbox.checks.gaps import Gap, find_gaps
from toolbox.errors import InputError, listing
from toolbox.inputs.folders import key
from toolbox.inputs.pairing import Plan
from toolbox.jobs.evaluation import Execution, score_variants
from toolbox.measures import registry
from toolbox.protocols import Protocol
from toolbox.results import collection
from toolbox.results.native import Run
from toolbox.results.tally import Recipe

log = logging.getLogger("toolbox")


@dataclass(frozen=True)
class Saved:
    """A run as another tool left it."""

    file: Path
    protocol: Protocol
    run: Run


@dataclass(frozen=True)
class Comparison:
    saved: Saved
    ours: Run
    gaps: list[Gap]

    @property
    def passes(self) -> bool:
        return any(gap.comparable for gap in self.gaps) and all(gap.passes for gap in self.gaps)


def read_saved(path: Path) -> list[Saved]:
    files = {file: collection.read(file, per_image=True) for file in collection.find_files(path)}
    return [Saved(file, one.protocol, run) for file, one in files.items() for run in one.runs]


def crosscheck(
    plan: Plan, saved: Sequence[Saved], execution: Execution, tolerance: float = 1e-9
) -> list[Comparison]:
    matched = _match(saved, list(plan.runs))
    plan = plan.only({run for _, run in matched})
    names = {name for one, _ in matched for name in one.run.scores}
    metrics = tuple(name for name in registry.select("all") if name in names)
    keep_curves = any(one.run.per_image and one.run.per_image.curves for one, _ in matched)
    protocols = list(dict.fromkeys(one.protocol for one, _ in matched))
    recipes = [Recipe(protocol, metrics, keep_curves) for protocol in protocols]
    results = dict(zip(protocols, score_variants(plan, recipes, execution), strict=True))

    comparisons = []
    for one, (method, dataset) in matched:
        ours = results[one.protocol].run(method, dataset)
        _refuse_incomparable(one, ours)
        digits = max(one.run.scores.digits.values(), default=None)
        allowed = tolerance + (0.5 * 10.0**-digits if digits else 0)
        gaps = find_gaps(one.run.scores, ours.scores, allowed)
        comparisons.append(Comparison(one, ours, gaps))
    return comparisons


def _refuse_incomparable(saved: Saved, ours: Run) -> None:
    known = {*ours.scores, *ours.scores.curves}
    theirs = [*saved.run.scores, *saved.run.scores.curves]
    if lacking := [name for name in theirs if name not in known]:
        raise InputError(
            f"{saved.file} holds {', '.join(lacking)}, which these folders do not give. "
            "Point --gt and --pred at the folders that it came from"
        )


def _match(
    saved: Sequence[Saved], runs: list[tuple[str, str]]
) -> list[tuple[Saved, tuple[str, str]]]:
    """Pair saved runs with folders by name. Where each side has only one, names do not matter."""
    matched = []
    for one in saved:
        on_dataset = _named(one.run.dataset, [d for _, d in runs], [s.run.dataset for s in saved])
        rivals = [other.run.method for other in saved if other.run.dataset == one.run.dataset]
        methods = _named(one.run.method, [m for m, d in runs if d in on_dataset], rivals)
        if len(on_dataset) == len(methods) == 1:
            matched.append((one, (methods[0], on_dataset[0])))
    if not matched:
        raise InputError(
            listing(
                "no saved result is named like the folders. Point --gt and --pred at one method's "
                "maps of one data set, and --against at its file:",
                [
                    *(
                        f"saved: {one.run.method} on {one.run.dataset} in {one.file}"
                        for one in saved
                    ),
                    *(f"folders: {method} on {dataset}" for method, dataset in runs),
                ],
            )
        )
    for one in saved:
        if not any(one is other for other, _ in matched):
            log.warning(f"not checked, for lack of maps: {one.run.method} in {one.file}")
    return matched


def _named(theirs: str, ours: list[str], all_theirs: list[str]) -> list[str]:
    """Our names for one of theirs. CODToolbox's start with a year and venue: 2020-CVPR-SINet."""
    ours = list(dict.fromkeys(ours))
    if len(ours) == len(set(all_theirs)) == 1:
        return ours

    def bare(name: str) -> str:
        return re.sub(r"^\d{4}-\w+-", "", key(name))

    return [n for n in ours if n == theirs] or [n for n in ours if bare(n) == bare(theirs)]
