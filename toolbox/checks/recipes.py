"""Which recipe gives the number in this paper? Try every protocol and every kind of the score."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from toolbox.checks.matching import RunName
from toolbox.checks.variants import Scored, Variants, departures, score_all
from toolbox.errors import InputError
from toolbox.inputs.plan import Plan
from toolbox.jobs.evaluation import Execution
from toolbox.measures import registry
from toolbox.measures.confusion import f_measure
from toolbox.protocols import Protocol
from toolbox.results.printed import Printed, Typed, read_printed, score_or_kin
from toolbox.results.recipe import Recipe
from toolbox.results.runs import Run

CLOSEST_SHOWN = 5


@dataclass(frozen=True)
class Attempt:
    """One way to compute a printed number."""

    claim: Printed
    method: str
    dataset: str
    protocol: Protocol
    #: The name of a score, or words for a number that is none of ours.
    kind: str
    value: float
    #: How far the value may be from the claim's, beyond the claim's rounding.
    tolerance: float

    @property
    def difference(self) -> float:
        return self.value - self.claim.value

    @property
    def fits(self) -> bool:
        return abs(self.difference) <= self.claim.tolerance + self.tolerance

    @property
    def strangeness(self) -> int:
        """0 for the kind that was named, and more the less likely a paper is to mean this one."""
        score = registry.find(self.kind)
        if score is None:
            return 3
        is_family = registry.find(self.claim.name) is None
        if self.kind == self.claim.name or is_family:
            return 0
        return 1 if score is registry.find(self.claim.name) else 2

    @cached_property
    def changes(self) -> int:
        """How far this is from a named protocol's own score of the claimed name."""
        return len(departures(self.protocol)) + self.strangeness


@dataclass(frozen=True)
class Answer:
    """What was found for one number."""

    claim: Printed
    #: All that were made, the plainest first.
    attempts: list[Attempt]

    @cached_property
    def fits(self) -> list[Attempt]:
        return _distinct(one for one in self.attempts if one.fits)

    @property
    def closest(self) -> list[Attempt]:
        return sorted(_distinct(self.attempts), key=lambda one: abs(one.difference))[:CLOSEST_SHOWN]


@dataclass(frozen=True)
class ValueCheck:
    """What `crosscheck` finds for a paper's numbers."""

    answers: list[Answer]

    @cached_property
    def fitting_all(self) -> list[list[Attempt]]:
        """Each run and protocol that gives every number, as one fit for each. Plainest first."""
        by_run: dict[RunName, dict[Protocol, list[Attempt]]] = {}
        for position, answer in enumerate(self.answers):
            for one in (one for one in answer.attempts if one.fits):
                fits = by_run.setdefault((one.method, one.dataset), {}).setdefault(one.protocol, [])
                if len(fits) == position:
                    fits.append(one)
        found = []
        for by_protocol in by_run.values():
            whole = [fits for fits in by_protocol.values() if len(fits) == len(self.answers)]
            found += [fits for fits in whole if not any(_spares(other, fits) for other in whole)]
        return sorted(found, key=lambda fits: sum(one.changes for one in fits))

    @property
    def matches(self) -> bool:
        return bool(self.fitting_all)


def read_claim(name: str, text: str) -> Printed:
    """A number for `--value`. Its name may leave the kind open, as `f` and `dice` do."""
    name = name.strip().lower()
    families = [score.family for score in registry.SCORES.values()]
    if not registry.find(name) and name not in families:
        raise InputError(registry.unknown_score(name, dict.fromkeys([*registry.SCORES, *families])))
    return read_printed(Typed(name, text, "--value"))


def _spares(first: Sequence[Attempt], second: Sequence[Attempt]) -> bool:
    """Whether the first fit of every number makes it needless to list the second."""
    plain, changed = departures(first[0].protocol), departures(second[0].protocol)
    if first[0].protocol.name == second[0].protocol.name:
        return plain.items() < changed.items()
    same = all(abs(a.value - b.value) < 1e-12 for a, b in zip(first, second, strict=True))
    return same and len(plain) < len(changed)


def families_of(names: Iterable[str]) -> set[str]:
    return {score_or_kin(name).family for name in names}


def score_kinds(
    plan: Plan, variants: Variants, protocols: Sequence[Protocol], execution: Execution
) -> Scored:
    """Every score of the families in question, under each of those protocols."""
    metrics = [name for name, score in registry.SCORES.items() if score.family in variants.families]
    if "f" in variants.families:
        metrics += ["adaptive_precision", "adaptive_recall"]
    recipes = [
        Recipe(
            protocol,
            tuple(dict.fromkeys(metrics)),
            mask_threshold_given=variants.settings.get("mask_threshold") is not None,
            usual_curves=not {"f", "e"}.isdisjoint(variants.families),
        )
        for protocol in protocols
    ]
    return score_all(plan, recipes, execution)


def check_values(claims: Sequence[Printed], scored: Scored, tolerance: float) -> ValueCheck:
    answers = []
    for claim in claims:
        found = [
            attempt
            for protocol, runs in scored.items()
            for run in runs.values()
            for attempt in attempts(claim, run, protocol, tolerance)
        ]
        answers.append(Answer(claim, sorted(found, key=lambda attempt: attempt.changes)))
    return ValueCheck(answers)


def attempts(claim: Printed, run: Run, protocol: Protocol, tolerance: float) -> list[Attempt]:
    return [
        Attempt(claim, run.method, run.dataset, protocol, kind, float(value), tolerance)
        for kind, value in _kinds(run, protocol, score_or_kin(claim.name).family)
    ]


def _kinds(run: Run, protocol: Protocol, family: str) -> Iterator[tuple[str, float]]:
    """Every number that a paper might mean by a score of that family."""
    for name, value in run.scores.items():
        score = score_or_kin(name)
        if score.family == family:
            yield name, value
            if run.per_image and name in run.per_image.scores and not score.mean_over_images:
                yield f"mean of each image's {name}", run.per_image.scores[name].mean()
    curves = run.curves
    if family in ("f", "e"):
        yield f"mean of the pooled {family} curve", curves[f"pooled_{family}"].mean()
    if family == "e":
        yield "max of the pooled e curve", curves.pooled_e.max()
    if family == "f":
        if not protocol.f_of_means:
            of_means = f_measure(curves.precision, curves.recall, protocol.beta2)
            yield "mean_f from mean precision and recall", of_means.mean()
        precision, recall = np.array(
            [[run.scores.adaptive_precision], [run.scores.adaptive_recall]]
        )
        of_means = f_measure(precision, recall, protocol.beta2)
        yield "adaptive_f from mean precision and recall", of_means.item()


def _distinct(attempts: Iterable[Attempt]) -> list[Attempt]:
    """Without variants that change nothing, such as skipping empty masks where there are none."""
    plainest: dict[object, Attempt] = {}
    for one in attempts:
        same = one.method, one.dataset, one.protocol.name, one.kind, round(one.value, 12)
        plainest.setdefault(same, one)
    return list(plainest.values())
