"""Gather runs from many results for one table, figure or report. Only like stands beside like."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from toolbox.errors import InputError, listing
from toolbox.results import likeness
from toolbox.results.naming import Naming, name_runs, spelled_alike
from toolbox.results.runs import Results, Run
from toolbox.results.sources import Opened, each_source, files_of, open_runs
from toolbox.results.sources import ResultsLike as ResultsLike

#: A method and a data set, as they are shown.
Key: TypeAlias = tuple[str, str]
#: Follows the name of a method whose numbers were typed from a paper.
DAGGER = "†"


@dataclass(frozen=True)
class Name:
    """The parts of what a method is called."""

    plain: str
    #: The dagger, or the signature where protocols are mixed.
    tag: str
    #: For one seed of several, the name that they share.
    family: str | None
    #: The family's name, or else the method's, before any renaming.
    original: str


@dataclass(frozen=True)
class Collection:
    """Runs by method and data set, both under their display names and in display order."""

    methods: list[str]
    datasets: list[str]
    runs: dict[Key, Run]
    #: The results that each run came from.
    origins: dict[Key, Results]
    #: On one data set, only runs with equal numbers here compete for a mark.
    contests: dict[Key, int]
    names: dict[str, Name]
    #: Every run as it was read, before any was chosen, renamed or merged.
    all_runs: list[Run]
    #: The files that were read, which no output may replace.
    files: list[Path]
    #: Whether the user gave the order of the methods.
    ordered: bool

    @property
    def signatures(self) -> list[str]:
        """Reported numbers have none."""
        scored = (run for run in self.runs.values() if not run.reported)
        return list(dict.fromkeys(run.scores.signature for run in scored))

    def label(self, method: str) -> str:
        """The method's name, with whatever sets its numbers apart from the others'."""
        return self.names[method].plain + self.suffix([method])

    def suffix(self, methods: Sequence[str]) -> str:
        """What follows the name of a method, or of several seeds."""
        remarks = []
        for dataset in self.datasets:
            keys = [(method, dataset) for method in methods if (method, dataset) in self.runs]
            if keys and (remark := self._remark(keys[0])):
                remarks.append(f"{dataset}: {remark}" if dataset else remark)
        return self.names[methods[0]].tag + f" ({'; '.join(remarks)})" * bool(remarks)

    def _remark(self, key: Key) -> str | None:
        run = self.runs[key]
        if run.coverage:
            return f"{run.coverage} images"
        usual = self._best_known[key[1], run.scores.signature]
        return "other masks" if likeness.difference(usual, run) else None

    @cached_property
    def _best_known(self) -> dict[tuple[str, str], Run]:
        """By data set and signature, the run that records most about its masks."""
        found: dict[tuple[str, str], Run] = {}
        for dataset in self.datasets:
            for run in sorted(self.on(dataset).values(), key=_best_known_first):
                found.setdefault((dataset, run.scores.signature), run)
        return found

    def saved_name(self, dataset: str) -> str:
        """A data set's name before any renaming. Lists of images go by this name."""
        return min(self.on(dataset).values(), key=lambda run: run.reported).dataset

    @property
    def all_datasets(self) -> list[str]:
        """The saved names, also of data sets that are left out.

        The reader of a list must know those too, or it takes CAMO/1 for the image 1 of another.
        """
        return list(dict.fromkeys(run.dataset for run in self.all_runs))

    def on(self, dataset: str) -> dict[str, Run]:
        return {m: self.runs[m, dataset] for m in self.methods if (m, dataset) in self.runs}

    def with_scores(self, names: Sequence[str]) -> "Collection":
        """With those scores too, for each run whose saved statistics can give them."""
        return replace(self, runs={key: run.with_scores(names) for key, run in self.runs.items()})


def collect(
    sources: ResultsLike | Iterable[ResultsLike],
    *,
    methods: Sequence[str] | None = None,
    datasets: Sequence[str] | None = None,
    names: Mapping[str, str] | None = None,
    mix_protocols: bool = False,
    mean_over: str | None = None,
    per_image: bool = True,
) -> Collection:
    """Merge results. Two runs of one name become one, with the scores of both, if they agree.

    Args:
        sources: Paths, results or a meter's scores.
        methods: Only these, in this order.
        datasets: Only these, in this order.
        names: Display names for methods and data sets.
        mix_protocols: Accept runs with different signatures or masks, and label them.
        mean_over: A pattern whose `{method}` is the name that the seeds of a method share.
        per_image: If false, results of format 1 may come without the scores of each image.
    """
    given = each_source(sources)
    opened = list(open_runs(given, per_image))
    if not opened:
        raise InputError("no results were given; name a results folder")
    all_runs = spelled_alike([one.run for one in opened])
    naming = name_runs(all_runs, methods, datasets, names or {}, mean_over)
    chosen = [
        replace(one, run=run)
        for one, run in zip(opened, all_runs, strict=True)
        if run.method in naming.methods and run.dataset in naming.datasets
    ]
    if not chosen:
        raise InputError("none of those methods has results on those data sets")
    chosen.sort(key=lambda one: naming.methods.index(one.run.method))
    if not mix_protocols:
        _refuse_unlike(chosen, naming)
    merged, method_names = _merged(chosen, naming)
    runs = {key: one.run for key, one in merged.items()}
    shown = dict.fromkeys(map(naming.shown, naming.datasets))
    return Collection(
        methods=list(method_names),
        datasets=[dataset for dataset in shown if any(dataset == key[1] for key in runs)],
        runs=runs,
        origins={key: one.results for key, one in merged.items()},
        contests=_contests(runs),
        names=method_names,
        all_runs=all_runs,
        files=files_of(given),
        ordered=methods is not None,
    )


def _signatures(opened: Sequence[Opened]) -> dict[str, str]:
    """Each signature, with one of its origins."""
    return {one.run.scores.signature: one.origin for one in opened if not one.run.reported}


def _same_protocol(first: Run, second: Run) -> bool:
    return first.scores.signature == second.scores.signature


def _best_known_first(run: Run) -> tuple[bool, ...]:
    """A sort key. Runs that are all like the one that records most are like each other."""
    return run.reported, run.provenance is None, run.details is None, run.images is None


def _refuse_unlike(opened: Sequence[Opened], naming: Naming) -> None:
    if len(signatures := _signatures(opened)) > 1:
        raise InputError(
            listing(
                "these results follow different protocols, so their numbers are not comparable. "
                "Evaluate them alike, or pass --mix-protocols to show them together, labelled:",
                (f"{origin}: {signature}" for signature, origin in signatures.items()),
            )
        )
    by_dataset: dict[str, list[Opened]] = {}
    for one in opened:
        if not one.run.reported:
            by_dataset.setdefault(naming.shown(one.run.dataset), []).append(one)
    for dataset, own in by_dataset.items():
        first, *others = sorted(own, key=lambda one: _best_known_first(one.run))
        for second in others:
            if difference := likeness.difference(first.run, second.run):
                raise InputError(
                    f"{first.run.method} in {first.origin} and {second.run.method} in "
                    f"{second.origin} were not scored on the same {dataset or 'data set'}: "
                    f"{difference}. Evaluate both on the same masks, or leave one out"
                )


def _merged(opened: Sequence[Opened], naming: Naming) -> tuple[dict[Key, Opened], dict[str, Name]]:
    """One run for each key, and the name of each method."""
    is_mixed = len(_signatures(opened)) > 1
    scored = {naming.shown(one.run.method) for one in opened if not one.run.reported}
    merged: dict[Key, Opened] = {}
    names = {}
    for one in opened:
        run, plain = one.run, naming.shown(one.run.method)
        if run.reported:
            name = Name(plain, DAGGER, None, run.method)
        else:
            family = naming.families.get(run.method)
            tag = f" [{run.scores.signature}]" * is_mixed
            name = Name(plain, tag, family and naming.shown(family), family or run.method)
        # A method that is both scored and reported gets two rows.
        method = plain if run.reported and plain not in scored else plain + name.tag
        names[method] = name
        key = method, naming.shown(run.dataset)
        merged[key] = _merge(merged[key], one, key) if key in merged else one
    return merged, names


def _merge(first: Opened, second: Opened, key: Key) -> Opened:
    owner = " on ".join(filter(None, key))
    fix = "leave one out, or evaluate one with --name under another name"
    if first.run.method != second.run.method:
        fix = f"they are {first.run.method} and {second.run.method}, so --rename them apart"
    if difference := likeness.difference(first.run, second.run):
        raise InputError(
            f"{first.origin} and {second.origin} both have {owner}, but {difference}; {fix}"
        )
    if score := likeness.disagreement(first.run, second.run):
        raise InputError(
            f"{second.origin} gives {owner} other scores than {first.origin} does ({score}); {fix}"
        )
    # Ours know where their images are, and the legacy tools' files do not.
    kept = first if first.results.source or not second.results.source else second
    return replace(kept, run=first.run.merged(second.run))


def _contests(runs: Mapping[Key, Run]) -> dict[Key, int]:
    """Scored runs compete if they have one protocol and the same images.

    Reported numbers are taken to be of the whole data set, and compete with the runs that are
    too. If those are of several kinds, it is unknown which kind fits, so they compete apart.
    """
    contests: dict[Key, int] = {}
    firsts: dict[str, list[Run]] = {}
    for key, run in sorted(runs.items(), key=lambda item: _best_known_first(item[1])):
        kinds = firsts.setdefault(key[1], [])
        if run.reported:
            whole = [number for number, first in enumerate(kinds) if not first.coverage]
            contests[key] = whole[0] if len(whole) == 1 else len(kinds)
            continue
        alike = (
            number
            for number, first in enumerate(kinds)
            if _same_protocol(run, first) and likeness.same_images(run, first)
        )
        contests[key] = next(alike, len(kinds))
        if contests[key] == len(kinds):
            kinds.append(run)
    return contests
