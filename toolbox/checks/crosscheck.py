"""Check other people's numbers against the maps: what `crosscheck` does."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from toolbox.checks import recipes
from toolbox.checks.matching import match_runs
from toolbox.checks.published import TableCheck, check_table
from toolbox.checks.recipes import ValueCheck
from toolbox.checks.saved_files import Checker, FileCheck
from toolbox.checks.variants import Variants
from toolbox.errors import InputError
from toolbox.inputs.layout import Location
from toolbox.inputs.pairing import pair_up
from toolbox.inputs.plan import Plan
from toolbox.jobs.evaluation import Execution
from toolbox.measures import registry
from toolbox.protocols import Protocol, Settings, resolve
from toolbox.results import reading, reported
from toolbox.results.legacy_runs import Saved
from toolbox.results.reading import Format
from toolbox.results.writing import PathLike

if TYPE_CHECKING:
    from typing_extensions import Unpack

Check = FileCheck | TableCheck | ValueCheck
#: A paper's numbers by name. As text they keep their last zeros: "0.890".
Values = Mapping[str, str | float] | Iterable[tuple[str, str | float]]


def crosscheck(
    *,
    pred: PathLike | Iterable[PathLike],
    gt: PathLike,
    against: PathLike | None = None,
    values: Values | None = None,
    tolerance: float = 1e-9,
    methods: Sequence[str] | None = None,
    datasets: Sequence[str] | None = None,
    images: PathLike | Iterable[str] | None = None,
    allow_missing: bool = False,
    layout: str | None = None,
    mask_folder: str | None = None,
    video: bool = False,
    name: str | Sequence[str] | None = None,
    photos: PathLike | None = None,
    backend: str = "auto",
    device: str = "auto",
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    **settings: Unpack[Settings],
) -> Check:
    """Find out whether, and by which recipe, these maps give someone else's numbers.

    Args:
        pred: The maps, as for `evaluate`.
        gt: The masks, as for `evaluate`.
        against: A legacy tool's file or folder, our results, or a CSV file of reported numbers.
        values: In place of `against`, a paper's numbers, such as `{"max_f": "0.890"}`.
        tolerance: How far a value may be off, beyond the rounding of its printed digits.
        methods, datasets, images, allow_missing: Which images are scored, as for `evaluate`.
        layout, mask_folder, video, name, photos: How the folders are read, as for `evaluate`.
        backend, device, workers, progress: How the work is done, as for `evaluate`.
        settings: Such as `mask_threshold`. They hold for every recipe that is tried.

    Returns:
        A `FileCheck`, `TableCheck` or `ValueCheck`. Each has `matches`, which is the verdict.
    """
    location = Location(gt, pred, layout, mask_folder, video, name, photos)

    def find_images(protocol: Protocol) -> Plan:
        return pair_up(
            location,
            protocol,
            methods=methods,
            datasets=datasets,
            images=images,
            allow_missing=allow_missing,
        )

    execution = Execution(backend, device, workers, progress=progress)
    return Crosscheck(find_images, execution, settings, tolerance).run(against, values)


@dataclass(frozen=True)
class Crosscheck:
    #: It takes the protocol, since that may leave out some frames.
    find_images: Callable[[Protocol], Plan]
    execution: Execution
    settings: Settings
    tolerance: float

    def run(self, against: PathLike | None, values: Values | None) -> Check:
        if not self.tolerance >= 0:
            raise InputError(f"the tolerance must be 0 or more, not {self.tolerance}")
        if values and against is None:
            return self._values(values)
        if against is None or values:
            raise InputError("give either `against` or `values`")
        files = reading.sort_files(against)
        (file, format), *_ = files.items()
        if format is Format.REPORTED:
            return self._table(file)
        if format is Format.OURS:
            results = reading.read_ours(file, per_image=True)
            saved = [Saved(run, results.protocol, (file,)) for run in results.runs]
            return self._files(saved, Path(against), protocol_is_known=True)
        return self._files(reading.read_legacy(files), Path(against), protocol_is_known=False)

    def _values(self, values: Values) -> ValueCheck:
        claims = [
            recipes.read_claim(name, str(number))
            for name, number in (values.items() if isinstance(values, Mapping) else values)
        ]
        families = recipes.families_of(claim.name for claim in claims)
        variants = Variants(self.settings, families)
        protocols = variants.all()
        plan = self.find_images(protocols[0])
        scored = recipes.score_kinds(plan, variants, protocols, self.execution)
        return recipes.check_values(claims, scored, self.tolerance)

    def _table(self, file: Path) -> TableCheck:
        rows = [row for row in reported.read_rows(file, families=True) if row.numbers]
        if not rows:
            raise InputError(f"{file} holds no number; fill in some")
        families = recipes.families_of(name for row in rows for name in row.numbers)
        variants = Variants(self.settings, families)
        named = variants.named()
        plan = self.find_images(named[0])
        matched = match_runs([(row.method, row.dataset) for row in rows], list(plan.runs), file)
        pairs = [(rows[position], name) for position, name in matched.items()]
        plan = plan.only(set(matched.values()))
        scored = recipes.score_kinds(plan, variants, named, self.execution)
        check = check_table(pairs, scored, self.tolerance)
        others = [protocol for protocol in variants.all() if protocol not in named]
        if check.overall.as_named or not others:
            return check
        more = recipes.score_kinds(plan, variants, others, self.execution)
        return check_table(pairs, {**scored, **more}, self.tolerance)

    def _files(self, saved: list[Saved], source: Path, protocol_is_known: bool) -> FileCheck:
        saved = [replace(one, protocol=resolve(one.protocol, **self.settings)) for one in saved]
        plan = self.find_images(saved[0].protocol)
        names = [(one.run.method, one.run.dataset) for one in saved]
        matched = match_runs(names, list(plan.runs), source)
        pairs = [(saved[position], name) for position, name in matched.items()]
        # A curve is named as the family of its scores.
        families = {name for one in saved for name in one.run.curves}
        families |= recipes.families_of(
            n for one in saved for n in one.run.scores if registry.find(n)
        )
        variants = None if protocol_is_known else Variants(self.settings, families)
        return Checker(plan, self.execution, self.tolerance).check(pairs, variants)
