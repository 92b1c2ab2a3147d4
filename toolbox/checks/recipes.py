"""Which recipe gives the number in this paper? Try every protocol and the usual confusions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from toolbox.errors import InputError
from toolbox.inputs.pairing import Plan
from toolbox.jobs.evaluation import Execution, score_variants
from toolbox.measures import registry
from toolbox.measures.thresholded import f_measure
from toolbox.protocols import PROTOCOLS, Protocol, resolve
from toolbox.results.native import Run
from toolbox.results.tally import Recipe

#: Scores that are not shares, so that a value above 1 is no percentage.
UNBOUNDED = {"hce", "bde"}


def family(name: str) -> str:
    """What papers call by one letter: `f` for `max_f`, `adaptive_f` and the rest."""
    return "s" if name == "s_measure" else name.rpartition("_")[2]


@dataclass(frozen=True)
class Claim:
    """A number as a paper prints it."""

    name: str
    text: str
    value: float
    #: Half a unit of its last digit.
    tolerance: float

    @classmethod
    def parse(cls, text: str) -> "Claim":
        match = re.fullmatch(r"\s*(\w+)\s*=\s*((?=\.?\d)\d*\.?(\d*))(%?)\s*", text)
        if not match:
            raise InputError(f"--value takes NAME=NUMBER, such as max_f=0.8439, not {text!r}")
        name = match[1].lower()
        known = [*registry.select("all"), *dict.fromkeys(map(family, registry.SCORES))]
        if name not in known:
            raise InputError(registry.unknown_score(name, dict.fromkeys(known)))
        percent = match[4] or (float(match[2]) > 1.5 and name not in UNBOUNDED)
        scale = 0.01 if percent else 1
        return cls(
            name, match[2] + match[4], float(match[2]) * scale, 0.5 * 10.0 ** -len(match[3]) * scale
        )


@dataclass(frozen=True)
class Attempt:
    method: str
    dataset: str
    #: As options of `eval`.
    recipe: str
    kind: str
    value: float
    #: How far this is from a named protocol's own score of the claimed name.
    departures: int


@dataclass(frozen=True)
class Answer:
    claim: Claim
    #: The plainest first.
    fits: list[Attempt]
    closest: list[Attempt]
    #: The plainest fit of every (method, data set, recipe), redundant variants included.
    by_recipe: dict[tuple[str, str, str], Attempt]


def search(plan: Plan, claims: Sequence[Claim], execution: Execution) -> list[Answer]:
    families = {family(claim.name) for claim in claims}
    wanted = families | ({"precision", "recall"} if "f" in families else set())
    metrics = tuple(name for name in registry.select("all") if family(name) in wanted)
    variants = {
        f"--protocol {name}{' --no-normalize' * raw}{' --skip-empty' * skip}": resolve(
            name, normalize=not raw, skip_empty=skip
        )
        for name in PROTOCOLS
        for raw in (False, True)
        for skip in (False, True)
    }
    recipes = [Recipe(protocol, metrics) for protocol in variants.values()]
    results = dict(zip(variants, score_variants(plan, recipes, execution), strict=True))

    answers = []
    for claim in claims:
        attempts = [
            Attempt(
                run.method,
                run.dataset,
                recipe,
                kind,
                value,
                departures=recipe.count("--") - 1 + _strangeness(kind, claim),
            )
            for recipe, result in results.items()
            for run in result.runs
            for kind, value in _kinds(run, result.protocol, family(claim.name))
        ]
        attempts.sort(key=lambda attempt: attempt.departures)
        fits = [one for one in attempts if abs(one.value - claim.value) <= claim.tolerance + 1e-12]
        nearest = sorted(_distinct(attempts), key=lambda one: abs(one.value - claim.value))
        answers.append(
            Answer(
                claim,
                _distinct(fits),
                nearest[:5],
                {(one.method, one.dataset, one.recipe): one for one in reversed(fits)},
            )
        )
    return answers


def _strangeness(kind: str, claim: Claim) -> int:
    if kind not in registry.SCORES:
        return 3
    return 0 if claim.name in (kind, family(kind)) else 2


def _distinct(attempts: Sequence[Attempt]) -> list[Attempt]:
    """Without variants that change nothing, such as skipping empty masks where there are none."""
    plainest: dict[object, Attempt] = {}
    for one in attempts:
        protocol = one.recipe.split()[1]
        plainest.setdefault(
            (one.method, one.dataset, protocol, one.kind, round(one.value, 12)), one
        )
    return list(plainest.values())


def _kinds(run: Run, protocol: Protocol, letter: str) -> Iterator[tuple[str, float]]:
    """Every number that a paper might mean by that letter."""
    yield from ((name, value) for name, value in run.scores.items() if family(name) == letter)
    if run.per_image and f"max_{letter}" in run.scores:
        yield f"mean of each image's max_{letter}", run.per_image.scores[f"max_{letter}"].mean()
    curves = run.curves
    if letter in ("f", "e"):
        yield f"mean of the pooled {letter} curve", curves[f"pooled_{letter}"].mean()
    if letter == "e":
        yield "max of the pooled e curve", curves.pooled_e.max()
    if letter == "f":
        if not protocol.f_of_means:
            of_means = f_measure(curves.precision, curves.recall, protocol.beta2)
            yield "max_f from mean precision and recall", of_means.max()
            yield "mean_f from mean precision and recall", of_means.mean()
        precision, recall = np.array(
            [[run.scores.adaptive_precision], [run.scores.adaptive_recall]]
        )
        of_means = f_measure(precision, recall, protocol.beta2)
        yield "adaptive_f from mean precision and recall", of_means.item()


def fitting_all(answers: Sequence[Answer]) -> list[list[Attempt]]:
    """Each recipe that fits every claim, as one fit per claim. The plainest come first."""
    shared = [key for key in answers[0].by_recipe if all(key in one.by_recipe for one in answers)]
    fits = [
        [answer.by_recipe[method, dataset, recipe] for answer in answers]
        for method, dataset, recipe in reversed(shared)
        if not any(
            (method, dataset, recipe.replace(option, "")) in shared
            for option in (" --no-normalize", " --skip-empty")
            if option in recipe
        )
    ]
    return sorted(fits, key=lambda some: sum(one.departures for one in some))
