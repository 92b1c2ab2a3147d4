"""Recompute what another tool saved, and compare. If its likely protocol fails, try the others."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from toolbox.checks.gaps import Gap, find_gaps
from toolbox.checks.matching import RunName
from toolbox.checks.variants import Scored, Variants, score_all
from toolbox.errors import InputError, counted
from toolbox.inputs.plan import Plan
from toolbox.jobs.evaluation import Execution
from toolbox.measures import registry
from toolbox.protocols import Protocol
from toolbox.results.legacy_runs import Saved
from toolbox.results.printed import rounding
from toolbox.results.recipe import Recipe
from toolbox.results.runs import Run

log = logging.getLogger("toolbox")

#: So many are tried first: the named protocols, and CODToolbox's with one formula changed.
LIKELY = 7


@dataclass(frozen=True)
class Comparison:
    """One saved run against its maps."""

    saved: Saved
    ours: Run
    #: The protocol that matches or, if none does, the one that the file suggests.
    protocol: Protocol
    #: One for each score and curve.
    gaps: list[Gap]
    #: How many other protocols were tried in vain.
    others_tried: int = 0

    @property
    def matches(self) -> bool:
        return any(gap.comparable for gap in self.gaps) and all(gap.passes for gap in self.gaps)


@dataclass(frozen=True)
class FileCheck:
    """What `crosscheck` finds for saved results."""

    comparisons: list[Comparison]

    @property
    def matches(self) -> bool:
        return all(comparison.matches for comparison in self.comparisons)


@dataclass(frozen=True)
class _Trial:
    saved: Saved
    name: RunName
    protocols: list[Protocol]

    def instead(self, variants: Variants, part: slice) -> "_Trial":
        """With a part of the other protocols that could have written the file."""
        failed = self.saved.protocol
        others = [one for one in variants.all(failed) if one != failed]
        if self.saved.run.curves:
            others = [one for one in others if one.thresholds == failed.thresholds]
        return replace(self, protocols=others[part])


@dataclass(frozen=True)
class Checker:
    plan: Plan
    execution: Execution
    tolerance: float

    def check(self, pairs: Sequence[tuple[Saved, RunName]], variants: Variants | None) -> FileCheck:
        """Compare each saved run with the maps of that name. Without `variants`, try no others."""
        trials = [_Trial(saved, name, [saved.protocol]) for saved, name in pairs]
        comparisons = [found for (found,) in self._compare(trials)]
        for part in (slice(LIKELY), slice(LIKELY, None)):
            failed = [at for at, one in enumerate(comparisons) if one.gaps and not one.matches]
            if not (variants and failed):
                break
            log.info(f"trying other recipes for {counted(len(failed), 'run')}")
            again = [trials[at].instead(variants, part) for at in failed]
            retried = self._compare(self._screened(again))
            for at, trial, others in zip(failed, again, retried, strict=True):
                tried = comparisons[at].others_tried + len(trial.protocols)
                first = replace(comparisons[at], others_tried=tried)
                comparisons[at] = next((one for one in others if one.matches), first)
        return FileCheck(comparisons)

    def _compare(self, trials: Sequence[_Trial]) -> list[list[Comparison]]:
        """For each trial, everything in its file under each of its protocols."""
        per_image = (trial.saved.run.per_image for trial in trials)
        keep_curves = any(one and one.curves for one in per_image)
        runs = self._score(trials, _metrics(trials), keep_curves)
        return [[self._comparison(trial, one, runs) for one in trial.protocols] for trial in trials]

    def _comparison(self, trial: _Trial, protocol: Protocol, runs: Scored) -> Comparison:
        theirs, ours = trial.saved.run.scores, runs[protocol][trial.name]
        known = {*ours.scores, *ours.curves}
        if lacking := [name for name in [*theirs, *theirs.curves] if name not in known]:
            raise InputError(
                f"{trial.saved.files[0]} holds {', '.join(lacking)}, which these folders do not "
                "give. Point --gt and --pred at the folders that it came from"
            )
        return Comparison(
            trial.saved, ours, protocol, find_gaps(theirs, ours.scores, self.tolerance)
        )

    def _screened(self, trials: Sequence[_Trial]) -> list[_Trial]:
        """Only the protocols that give the quick scores: weighted F costs more than all those."""
        slow = {"weighted_f", *(name for name, one in registry.SCORES.items() if one.needs_pixels)}
        runs = self._score(trials, tuple(name for name in _metrics(trials) if name not in slow))

        def fits(trial: _Trial, protocol: Protocol) -> bool:
            theirs, ours = trial.saved.run.scores, runs[protocol].get(trial.name)
            return ours is not None and all(
                abs(theirs[name] - value) <= self.tolerance + rounding(theirs.digits.get(name))
                for name, value in ours.scores.items()
                if name in theirs
            )

        return [
            _Trial(trial.saved, trial.name, [one for one in trial.protocols if fits(trial, one)])
            for trial in trials
        ]

    def _score(
        self, trials: Sequence[_Trial], metrics: tuple[str, ...], keep_curves: bool = False
    ) -> Scored:
        protocols = list(dict.fromkeys(one for trial in trials for one in trial.protocols))
        plan = self.plan.only({trial.name for trial in trials if trial.protocols})
        # The other tool cut the masks at its own threshold, however unfit that was for them.
        recipes = [
            Recipe(protocol, metrics or ("mae",), keep_curves, mask_threshold_given=True)
            for protocol in protocols
        ]
        return score_all(plan, recipes, self.execution)


def _metrics(trials: Sequence[_Trial]) -> tuple[str, ...]:
    names: set[str] = set()
    for run in (trial.saved.run for trial in trials):
        names.update(run.scores, run.per_image.scores if run.per_image else ())
    return tuple(name for name in registry.SCORES if name in names)
