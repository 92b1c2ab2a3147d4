"""The protocols that `crosscheck` tries: the named ones, and those with a setting changed."""

import dataclasses
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from toolbox.checks.matching import RunName
from toolbox.errors import InputError, listing
from toolbox.inputs.plan import Plan
from toolbox.jobs.evaluation import Execution, score_variants
from toolbox.protocols import PROTOCOLS, Protocol, Settings, resolve
from toolbox.results.recipe import Recipe
from toolbox.results.runs import Run

#: Runs by protocol and name. A protocol that skips empty masks may lack a run.
Scored = Mapping[Protocol, Mapping[RunName, Run]]
#: The settings that `eval` has an option for, besides `--no-normalize`.
OPTIONS = Settings.__annotations__.keys()
#: Settings that only Python can change, and that copies of the MATLAB scripts do change.
IN_WORDS = {
    ("strict_e", True): "E takes p > t",
    ("strict_e", False): "E takes p >= t",
    ("specificity_needs_hit", True): "specificity is 0 without a true positive",
    ("specificity_needs_hit", False): "specificity needs no true positive",
}


@dataclass(frozen=True)
class Variants:
    """What to try. The plainest come first in each list."""

    #: The user's settings, which hold for every variant.
    settings: Settings
    #: The families of the scores in question. A setting that changes none of them is not tried.
    families: Collection[str]

    def named(self) -> list[Protocol]:
        return self._settled(PROTOCOLS.values())

    def all(self, *likely: Protocol) -> list[Protocol]:
        """The named protocols and their variants, and also those of the `likely` ones."""
        default, *others = PROTOCOLS.values()
        bases = [default, *likely, *others]
        return self._settled(
            [
                *PROTOCOLS.values(),
                *(variant for base in bases for variant in self._formulas(base)),
                *(
                    resolve(base, normalize=normalize, skip_empty=skip_empty or None)
                    for base in bases
                    for normalize in (True, False)
                    for skip_empty in (False, True)
                ),
            ]
        )

    def _formulas(self, base: Protocol) -> Iterator[Protocol]:
        if "f" in self.families:
            yield replace(base, beta2=0.3 if base.beta2 == 1 else 1)
        if "e" in self.families:
            yield replace(base, strict_e=not base.strict_e)
        if "specificity" in self.families:
            yield replace(base, specificity_needs_hit=not base.specificity_needs_hit)

    def _settled(self, protocols: Iterable[Protocol]) -> list[Protocol]:
        """With the user's settings, and without one that repeats another under a second name."""
        first: dict[Protocol, Protocol] = {}
        for protocol in (resolve(one, **self.settings) for one in protocols):
            first.setdefault(replace(protocol, name=""), protocol)
        return list(first.values())


def score_all(plan: Plan, recipes: Sequence[Recipe], execution: Execution) -> Scored:
    """The plan's runs by each recipe, from one decoding of the images."""
    scored: dict[Protocol, dict[RunName, Run]] = {recipe.protocol: {} for recipe in recipes}
    # Neighbours that differ only in skipping empty masks share their work.
    twins = [replace(protocol, skip_empty=False) for protocol in scored]
    recipes = sorted(recipes, key=lambda one: twins.index(replace(one.protocol, skip_empty=False)))
    results = score_variants(plan, recipes, execution) if recipes else []
    for recipe, found in zip(recipes, results, strict=True):
        scored[recipe.protocol] = {(run.method, run.dataset): run for run in found.runs}
    if lacking := [name for name in plan.runs if not any(name in runs for runs in scored.values())]:
        heading = "every mask is empty, so --skip-empty leaves nothing of:"
        raise InputError(listing(heading, map(" on ".join, lacking)))
    return scored


def departures(protocol: Protocol) -> dict[str, Any]:
    """The settings in which a protocol differs from the named one."""
    standard = PROTOCOLS[protocol.name]
    changes = {}
    if protocol.scaling == "none":
        standard, changes = resolve(standard, normalize=False), {"normalize": False}
    theirs = dataclasses.asdict(standard)
    return changes | {k: v for k, v in dataclasses.asdict(protocol).items() if v != theirs[k]}


def describe(protocol: Protocol) -> str:
    """As options of `eval`, and in words where it has no option.

    >>> describe(replace(PROTOCOLS["pranet"], strict_e=True, threshold=0.4, skip_empty=True))
    '--protocol pranet --threshold 0.4 --skip-empty, but E takes p > t'
    """
    options, words = [f"--protocol {protocol.name}"], []
    for setting, value in departures(protocol).items():
        option = setting.replace("_", "-")
        if setting not in OPTIONS:
            words.append(IN_WORDS.get((setting, value), f"{setting}={value}"))
        elif isinstance(value, bool):
            options.append(f"--{option}" if value else f"--no-{option}")
        else:
            numbers = value if isinstance(value, tuple) else [value]
            options.append(f"--{option} {','.join(f'{number:g}' for number in numbers)}")
    return ", but ".join([" ".join(options), *words])
