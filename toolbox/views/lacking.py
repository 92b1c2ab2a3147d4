"""Say which runs a figure or a report must leave out, and why."""

from collections.abc import Iterable, Iterator

from toolbox.results.collection import Collection, Key
from toolbox.results.runs import Run


def named(runs: Collection, keys: Iterable[Key]) -> str:
    """A method's name alone stands for all its runs."""
    keys, names = set(keys), []
    for method in runs.methods:
        own = [dataset for dataset in runs.datasets if (method, dataset) in runs.runs]
        meant = [dataset for dataset in own if (method, dataset) in keys]
        names += [method] if meant == own else [f"{method} on {dataset}" for dataset in meant]
    return ", ".join(names)


def reason(run: Run) -> str:
    """Why a run lacks something that `eval` saves."""
    if run.reported:
        return "the numbers were typed from a paper"
    if run.version is None:
        return "the numbers come from another tool's file or from a meter, without them"
    return "the saved results lack them; run `eval` again"


def left_out(runs: Collection, keys: Iterable[Key], things: str) -> Iterator[str]:
    """Sentences that name the runs without those things, one for each reason."""
    by_reason: dict[str, list[Key]] = {}
    for key in keys:
        by_reason.setdefault(reason(runs.runs[key]), []).append(key)
    for why, some in by_reason.items():
        yield f"There are no {things} for {named(runs, some)}: {why}."
