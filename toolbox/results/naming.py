"""What runs are called in a table or figure, and which of them the user chose."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from toolbox.errors import InputError, listing
from toolbox.named import select_names
from toolbox.patterns import Pattern
from toolbox.results.runs import Run
from toolbox.results.typed_csv import plain_heading, plain_letters


@dataclass(frozen=True)
class Naming:
    """Names as the results have them, and as they are shown."""

    #: The chosen ones, in order.
    methods: list[str]
    datasets: list[str]
    renamed: Mapping[str, str]
    #: For each method that is one seed of several, the name that they share.
    families: Mapping[str, str]

    def shown(self, name: str) -> str:
        return self.renamed.get(name, name)


def name_runs(
    runs: Sequence[Run],
    methods: Sequence[str] | None,
    datasets: Sequence[str] | None,
    names: Mapping[str, str],
    mean_over: str | None,
) -> Naming:
    """Check the user's names against the runs. A family's name stands for all its seeds."""
    all_methods = list(dict.fromkeys(run.method for run in runs))
    all_datasets = list(dict.fromkeys(run.dataset for run in runs))
    scored = list(dict.fromkeys(run.method for run in runs if not run.reported))
    families = {} if mean_over is None else _families(mean_over, scored)
    known = list(dict.fromkeys([*all_methods, *families.values()]))
    renamed = dict(_recut(old, new, known + all_datasets) for old, new in names.items())
    select_names(list(renamed), known + all_datasets, "method or data set")
    chosen = [
        method
        for name in select_names(methods, known, "method")
        for method in all_methods
        if name in (method, families.get(method))
    ]
    datasets = select_names(datasets, all_datasets, "data set")
    return Naming(list(dict.fromkeys(chosen)), datasets, renamed, families)


def spelled_alike(runs: Sequence[Run]) -> list[Run]:
    """Reported rows are typed, so their "duts te" is the data set that the folders call DUTS-TE."""
    scored = [run for run in runs if not run.reported]
    method = _speller([run.method for run in scored], plain_letters)
    dataset = _speller([run.dataset for run in scored], plain_heading)
    return [
        replace(run, method=method(run.method), dataset=dataset(run.dataset))
        if run.reported
        else run
        for run in runs
    ]


def _speller(known: Sequence[str], simplified: Callable[[str], str]) -> Callable[[str], str]:
    """Spells a name like the known one that it resembles, or else as it was first typed."""
    usual = {simplified(name): name for name in reversed(known)}
    return lambda name: name if name in known else usual.setdefault(simplified(name), name)


def _recut(old: str, new: str, known: Sequence[str]) -> tuple[str, str]:
    """The command cuts OLD=NEW at its last `=`. Move the cut to the longest name that is known."""
    text, start = f"{old}={new}", old
    while start not in known and "=" in start:
        start = start.rpartition("=")[0]
    return (start, text[len(start) + 1 :]) if start in known else (old, new)


def _families(text: str, methods: Sequence[str]) -> dict[str, str]:
    pattern = Pattern(text, ["method"])
    if "method" not in pattern.fields:
        raise InputError(f'--mean-over {text} needs the field {{method}}, as in "{{method}}_seed*"')
    families = {name: found["method"] for name in methods if (found := pattern.match(name))}
    if not families:
        raise InputError(listing(f"--mean-over {text} fits none of these methods:", methods))
    return families
