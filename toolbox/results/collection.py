"""Gather runs from many results, ours and legacy, for one table, figure or report."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from toolbox.errors import InputError, listing
from toolbox.named import select_names
from toolbox.results import legacy
from toolbox.results.native import RESULTS_FILE, Results, Run, load_results
from toolbox.results.writing import PathLike

#: Results in memory, or the path of a results folder or file.
ResultsLike: TypeAlias = Results | PathLike


def find_files(path: PathLike) -> list[Path]:
    """The result files that a path stands for."""
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path} does not exist; name a results folder, or a .json or .mat file")
    if not path.is_dir():
        return [path]
    if (path / RESULTS_FILE).exists():
        return [path / RESULTS_FILE]
    for pattern in ("[!.]*.mat", "[!.]*_result.txt"):
        if files := sorted(path.rglob(pattern)):
            return files
    raise InputError(
        f"{path} holds no {RESULTS_FILE}, .mat or _result.txt; name the folder that --out wrote"
    )


def read(file: Path, *, per_image: bool) -> Results:
    readers = {".mat": legacy.read_mat, ".txt": legacy.read_text}
    reader = readers.get(file.suffix.lower())
    return reader(file) if reader else load_results(file, per_image=per_image)


@dataclass(frozen=True)
class Collection:
    """Runs by method and data set, both under their display names and in display order."""

    methods: list[str]
    datasets: list[str]
    runs: dict[tuple[str, str], Run]
    #: The results that each run came from.
    origins: dict[tuple[str, str], Results]

    @property
    def signatures(self) -> list[str]:
        return list(dict.fromkeys(run.scores.signature for run in self.runs.values()))

    def label(self, method: str) -> str:
        """The method's name, with its count of images wherever it lacks some maps."""
        counts = [
            f"{dataset}: {run.coverage} images"
            for (name, dataset), run in self.runs.items()
            if name == method and run.coverage
        ]
        return f"{method} ({'; '.join(counts)})" if counts else method

    def on(self, dataset: str) -> dict[str, Run]:
        return {m: self.runs[m, dataset] for m in self.methods if (m, dataset) in self.runs}


def collect(
    sources: ResultsLike | Iterable[ResultsLike],
    *,
    methods: Sequence[str] | None = None,
    datasets: Sequence[str] | None = None,
    names: Mapping[str, str] | None = None,
    mix_protocols: bool = False,
    per_image: bool = False,
) -> Collection:
    """Merge results. `methods` and `datasets` choose and order; `names` gives display names.

    Runs with different signatures are refused, unless `mix_protocols` is set: then each method
    is labelled with its signature.
    """
    many = [sources] if isinstance(sources, str) or not isinstance(sources, Iterable) else sources
    found = [
        (run, results, origin)
        for source in many
        for results, origin in _open(source, per_image)
        for run in results.runs
    ]
    names = names or {}
    all_methods = list(dict.fromkeys(run.method for run, _, _ in found))
    all_datasets = list(dict.fromkeys(run.dataset for run, _, _ in found))
    select_names(list(names), all_methods + all_datasets, "method or data set")
    methods = select_names(methods, all_methods, "method")
    datasets = select_names(datasets, all_datasets, "data set")
    found = [one for one in found if one[0].method in methods and one[0].dataset in datasets]
    if not found:
        raise InputError("none of those methods has results on those data sets")
    found.sort(key=lambda one: methods.index(one[0].method))

    signatures = {results.signature: origin for _, results, origin in found}
    if len(signatures) > 1 and not mix_protocols:
        raise InputError(
            listing(
                "these results follow different protocols, so their numbers are not comparable. "
                "Evaluate them alike, or pass --mix-protocols to show them together, labelled:",
                (f"{origin}: {signature}" for signature, origin in signatures.items()),
            )
        )
    runs: dict[tuple[str, str], Run] = {}
    origins: dict[tuple[str, str], Results] = {}
    for run, results, origin in found:
        tag = f" [{results.signature}]" if len(signatures) > 1 else ""
        key = names.get(run.method, run.method) + tag, names.get(run.dataset, run.dataset)
        if key in runs and not _agree(runs[key], run):
            raise InputError(
                f"{origin} gives {key[0]} on {key[1]} other scores than an earlier source does; "
                "leave one out, or evaluate one under another folder name"
            )
        if key not in runs or len(run.scores) > len(runs[key].scores):
            runs[key], origins[key] = run, results
    shown = dict.fromkeys(names.get(dataset, dataset) for dataset in datasets)
    return Collection(
        methods=list(dict.fromkeys(method for method, _ in runs)),
        datasets=[dataset for dataset in shown if any(dataset == key[1] for key in runs)],
        runs=runs,
        origins=origins,
    )


def _open(source: ResultsLike, per_image: bool) -> list[tuple[Results, str]]:
    if isinstance(source, Results):
        return [(source, "results in memory")]
    return [(read(file, per_image=per_image), str(file)) for file in find_files(source)]


def _agree(first: Run, second: Run) -> bool:
    shared = first.scores.keys() & second.scores.keys()
    return all(math.isclose(first.scores[n], second.scores[n], abs_tol=1e-9) for n in shared)
