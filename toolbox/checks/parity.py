"""Check every backend, and `toolbox.reference`, against results that other tools wrote."""

import csv
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from toolbox.checks import by_reference, expected
from toolbox.checks.expected import Suite, bundled_suites, real_suites
from toolbox.checks.further_by_reference import scores_by_reference
from toolbox.checks.gaps import Gap, find_gaps
from toolbox.errors import InputError
from toolbox.inputs.layout import Location
from toolbox.inputs.pairing import pair_up
from toolbox.jobs.evaluation import Execution, score_plan
from toolbox.jobs.segmentation import evaluate_segmentation
from toolbox.measures import registry
from toolbox.pixels.backends import Backend, choose_backend, has_torch
from toolbox.protocols import resolve
from toolbox.results.native import reading
from toolbox.results.recipe import Recipe
from toolbox.results.writing import PathLike

#: The name of `toolbox.reference`, both as something that is checked and as a source of values.
REFERENCE = "toolbox.reference"
REFERENCE_TOLERANCE = 1e-9

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Agreement:
    """How closely one score or curve agrees with one source of expected values."""

    source: str
    written_by: str
    score: str
    tolerance: float
    #: The largest difference of each backend, and of `toolbox.reference` where it has the score.
    differences: dict[str, float]

    @property
    def passes(self) -> bool:
        return all(difference <= self.tolerance for difference in self.differences.values())


@dataclass(frozen=True)
class Parity:
    """What `check_parity` found."""

    #: The backends, and then `toolbox.reference`.
    checked: list[str]
    agreements: list[Agreement]
    #: How many files were downloaded.
    fetched: int

    @property
    def passes(self) -> bool:
        return all(agreement.passes for agreement in self.agreements)


@dataclass(frozen=True)
class _Finding:
    source: str
    written_by: str
    checked: str
    gaps: list[Gap]


def check_parity(
    *,
    real: PathLike | None = None,
    download: bool = False,
    mirror: str | None = None,
    progress: Progress | None = None,
) -> Parity:
    """Check this installation against other tools' results, as the command `parity` does.

    Args:
        real: Check against the files that MATLAB saved, in this folder, not the bundled results.
        download: First fetch those files from their authors, as far as they are not there.
        mirror: Fetch from `<mirror>/<repository>/<commit>/<path>`, not from GitHub.
        progress: Called with the steps done and their total: files, and then sets of results.
    """
    if (download or mirror) and not (real and download):
        raise InputError("to fetch the real data, pass both --real DIR and --download")
    fetched = _fetch(Path(real), mirror, progress) if real and download else 0
    suites = list(real_suites(Path(real)) if real else bundled_suites())
    backends = _backends_present()
    findings: list[_Finding] = []
    for done, suite in enumerate(suites, 1):
        findings += _check(suite, backends)
        if progress:
            progress(done, len(suites))
    for file in sorted(Path(real).glob("*/confusion_matrix.csv")) if real else []:
        findings += [_check_confusion(file, backend) for backend in backends]
    return Parity([*map(str, backends), REFERENCE], _agreements(findings), fetched)


def _fetch(folder: Path, mirror: str | None, progress: Progress | None) -> int:
    from toolbox.checks.download import GITHUB, download

    manifest = expected.reference_folder() / "real_data.csv"
    return download(manifest, folder, mirror or GITHUB, progress)


def _backends_present() -> list[Backend]:
    if not has_torch():
        return [Backend()]
    return list(dict.fromkeys([Backend(), Backend("torch"), choose_backend("torch", "auto")]))


def _check(suite: Suite, backends: Sequence[Backend]) -> Iterator[_Finding]:
    origin, root = suite.origin, suite.root
    protocol = resolve(origin.protocol, normalize=origin.normalize)
    location = Location(root / "gt", root / "pred", "method/dataset", photos=root / "photos")
    plan = pair_up(location, protocol, images=suite.images).only(
        {(run.method, run.dataset) for run in suite.expected}
    )
    recipe = Recipe(protocol, _score_names(suite), keep_curves=True)
    results = [score_plan(plan, recipe, Execution(one.name, one.device)) for one in backends]

    def against_tool(checked: object, gaps: list[Gap]) -> _Finding:
        gaps = [replace(g, tolerance=origin.exceptions.get(g.name, g.tolerance)) for g in gaps]
        return _Finding(suite.title, origin.written_by, str(checked), gaps)

    for run in suite.expected:
        ours = [one.run(run.method, run.dataset).scores for one in results]
        for backend, scores in zip(backends, ours, strict=True):
            yield against_tool(backend, find_gaps(run.scores, scores, origin.tolerance))
        if suite.title in by_reference.COVERED:
            of_reference, *of_backends = by_reference.gaps_to_reference(
                plan, run, origin.protocol, origin.tolerance, ours
            )
        elif (plain := scores_by_reference(suite, run, protocol)) is not None:
            of_reference = find_gaps(plain, run.scores, origin.tolerance)
            of_backends = [find_gaps(plain, scores, REFERENCE_TOLERANCE) for scores in ours]
        else:
            continue
        yield against_tool(REFERENCE, of_reference)
        for backend, gaps in zip(backends, of_backends, strict=True):
            yield _Finding(REFERENCE, "this project", str(backend), gaps)


def _score_names(suite: Suite) -> tuple[str, ...]:
    """Those that the suite has values of, and those that the reference gives beside them."""
    names = ["default"] if suite.title in by_reference.COVERED else []
    for run in suite.expected:
        names += [*run.scores, *(run.scores.per_image.scores if run.scores.per_image else ())]
    return registry.select(names)


def _check_confusion(file: Path, backend: Backend) -> _Finding:
    """Against a CSV with a header row and a header column, beside `gt/` and `pred/`."""
    with reading(file, "a confusion matrix"), file.open(encoding="utf-8-sig") as stream:
        theirs = np.array([row[1:] for row in csv.reader(stream) if row][1:], np.int64)
    ours = evaluate_segmentation(
        gt=file.with_name("gt"),
        pred=file.with_name("pred"),
        num_classes=len(theirs),
        backend=backend.name,
        device=backend.device,
    ).confusion
    worst = np.abs(theirs - ours).argmax()
    gap = Gap("confusion", False, float(theirs.flat[worst]), float(ours.flat[worst]), 0)
    return _Finding("seg", "its author", str(backend), [gap])


def _agreements(findings: Sequence[_Finding]) -> list[Agreement]:
    """One for each source and score. Those against `toolbox.reference` come last."""
    found: dict[tuple[str, str, str], Agreement] = {}
    for finding in sorted(findings, key=lambda one: one.source == REFERENCE):
        for gap in (gap for gap in finding.gaps if gap.comparable):
            key = finding.source, finding.written_by, gap.name
            differences = found.setdefault(key, Agreement(*key, gap.tolerance, {})).differences
            # NumPy's maximum keeps a NaN, which then fails.
            worst = np.maximum(differences.get(finding.checked, 0), gap.difference)
            differences[finding.checked] = float(worst)
    return list(found.values())
