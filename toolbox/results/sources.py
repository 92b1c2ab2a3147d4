"""Open what a table, a figure or a report is given: paths, results, runs or a meter's scores."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from toolbox.errors import InputError
from toolbox.protocols import Protocol
from toolbox.results.native import FILES, RESULTS_FILE
from toolbox.results.runs import Results, Run
from toolbox.results.scores import Scores
from toolbox.results.writing import PathLike

#: A mapping names a meter's scores: `{method: scores}` or `{method: {dataset: scores}}`.
ResultsLike: TypeAlias = (
    Results | Run | Scores | Mapping[str, Scores | Mapping[str, Scores]] | PathLike
)
#: What a meter's scores are called if they come without a name. Their data set has none.
UNNAMED_METHOD = "Model"


@dataclass(frozen=True)
class Opened:
    run: Run
    results: Results
    #: Where it came from, for messages.
    origin: str


def each_source(sources: ResultsLike | Iterable[ResultsLike]) -> list[Any]:
    is_one = isinstance(sources, str | Mapping) or not isinstance(sources, Iterable)
    return [sources] if is_one else list(sources)  # type: ignore[arg-type]


def open_runs(sources: list[Any], per_image: bool) -> Iterator[Opened]:
    # In format 1, only the images' rows tell whether two results are of the same images.
    per_image = per_image or len(sources) > 1
    several_unnamed = sum(isinstance(source, Scores) for source in sources) > 1
    for number, source in enumerate(sources, 1):
        if isinstance(source, str | os.PathLike):
            # Imported here: `eval` tables results in memory, and needs no reader of legacy files.
            from toolbox.results.reading import read_results

            found = [
                (one.results, str(one.file)) for one in read_results(source, per_image=per_image)
            ]
        elif isinstance(source, Results):
            found = [(source, "results in memory")]
        else:
            name = f"{UNNAMED_METHOD} {number}" if several_unnamed else UNNAMED_METHOD
            found = [(_results_of(run), "scores in memory") for run in _runs_in(source, name)]
        for results, origin in found:
            yield from (Opened(run, results, origin) for run in results.runs)


def files_of(sources: list[Any]) -> list[Path]:
    """The files that hold those results. No output may replace one."""
    paths = [source for source in sources if isinstance(source, str | os.PathLike)]
    if not paths:
        return []
    from toolbox.results.reading import find_files

    files = [file for path in paths for file in find_files(path)]
    ours = [file for file in files if file.name == RESULTS_FILE]
    return files + [file.with_name(name) for file in ours for name in FILES]


def _runs_in(source: object, method: str) -> list[Run]:
    if isinstance(source, Run):
        return [source]
    if isinstance(source, Scores):
        return [Run(method, "", source)]
    if not isinstance(source, Mapping):
        raise _no_results(source)
    runs = []
    for name, own in source.items():
        is_nested = isinstance(own, Mapping) and not isinstance(own, Scores)
        for dataset, scores in (own if is_nested else {"": own}).items():
            if not isinstance(scores, Scores):
                raise _no_results(scores)
            runs.append(Run(str(name), str(dataset), scores))
    return runs


def _no_results(given: object) -> InputError:
    return InputError(
        f"a {type(given).__name__} holds no results; pass a path, Results, or what a meter's "
        "compute() returns. Name that as {method: scores} or {method: {dataset: scores}}"
    )


def _results_of(run: Run) -> Results:
    """Scores know only their signature. A protocol of that name has the same signature."""
    return Results(Protocol(run.scores.signature), [run])
