"""Collect batches of rows, in any order, into one data set's scores."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from toolbox.errors import InputError
from toolbox.measures import thresholded
from toolbox.measures.batch import Counts, Pool
from toolbox.measures.registry import SCORES, SEQUENCE_PREFIX, Reads
from toolbox.measures.scaling import thresholds
from toolbox.named import Curves, Named, counting_order, sequence_of
from toolbox.notes import Note, Notes
from toolbox.pixels.arrays import Floats, Integers
from toolbox.results.recipe import Recipe
from toolbox.results.rows import Rows
from toolbox.results.scores import PerImage, Scores
from toolbox.results.sums import Sums


@dataclass(frozen=True)
class Kept:
    """What stays of each image of a batch, along the first axis."""

    numbers: Integers
    table: Floats
    absolute_errors: Floats
    #: All curves if the recipe keeps them. With its statistics, those that need pixels.
    curves: dict[str, Floats]
    #: Both only if the recipe keeps statistics.
    records: list[bytes]
    weighted_sums: Floats

    @classmethod
    def in_order(cls, parts: Sequence[Kept]) -> Kept:
        """The parts as one, by the images' numbers."""
        order = np.argsort(np.concatenate([part.numbers for part in parts]))

        def joined(field: Callable[[Kept], Any]) -> Any:
            whole = np.concatenate([field(part) for part in parts])
            return whole[order] if len(whole) else whole

        records = [record for part in parts for record in part.records]
        return cls(
            joined(lambda part: part.numbers),
            joined(lambda part: part.table),
            joined(lambda part: part.absolute_errors),
            {
                name: np.concatenate([p.curves[name] for p in parts])[order]
                for name in parts[0].curves
            },
            [records[row] for row in order.tolist()] if records else [],
            joined(lambda part: part.weighted_sums),
        )


@dataclass
class Tally:
    """Images are known by a number, which orders them and which `scores` turns into a name."""

    recipe: Recipe
    _parts: list[Kept] = field(default_factory=list)
    _noted: dict[Note, list[int]] = field(default_factory=dict)
    _sums: Sums | None = None

    def __len__(self) -> int:
        return self._sums.images if self._sums else 0

    def add(self, rows: Rows, numbers: Integers, chosen: Integers | None = None) -> None:
        """Count the chosen rows, or all, as the images of those numbers."""
        recipe, statistics = self.recipe, rows.batch.statistics
        some = slice(None) if chosen is None else chosen
        if recipe.protocol.skip_empty:
            empty = rows.oddities[Note.EMPTY_MASKS][some]
            self.note(Note.SKIPPED_EMPTY_MASKS, numbers[empty].tolist())
            some, numbers = np.arange(len(rows.table))[some][~empty], numbers[~empty]
        if not len(numbers):
            return
        for kind, flags in rows.oddities.items():
            self.note(kind, numbers[flags[some]].tolist())
        curves = {
            name: curve[some]
            for name, curve in rows.curves.items()
            if recipe.keep_curves or (recipe.keep_statistics and name in rows.from_pixels)
        }
        records, weighted_sums = [], np.empty((0, 2))
        if recipe.keep_statistics:
            records = [rows.records[row] for row in np.arange(len(rows.table))[some].tolist()]
            sums = statistics.object_error, statistics.background_discount
            weighted_sums = np.column_stack(sums)[some]
        errors = rows.batch.absolute_error[some]
        self._parts.append(Kept(numbers, rows.table[some], errors, curves, records, weighted_sums))
        self._add_sums(Sums.of(rows, some))

    def _add_sums(self, sums: Sums | None) -> None:
        self._sums = self._sums + sums if self._sums and sums else self._sums or sums

    def note(self, kind: Note, numbers: list[int]) -> None:
        if numbers:
            self._noted.setdefault(kind, []).extend(numbers)

    def merge(self, other: Tally, offset: int = 0) -> None:
        """Add another tally's images, with `offset` added to their numbers."""
        if other.recipe != self.recipe:
            raise InputError(
                "cannot merge scores with different settings: "
                f"{self.recipe.protocol.signature} with {', '.join(self.recipe.metrics)}, and "
                f"{other.recipe.protocol.signature} with {', '.join(other.recipe.metrics)}"
            )
        self._parts += [
            replace(part, numbers=part.numbers + offset) if offset else part
            for part in other._parts
        ]
        for kind, numbers in other._noted.items():
            self.note(kind, [number + offset for number in numbers])
        self._add_sums(other._sums)

    def kept(self) -> Kept:
        self._parts = [Kept.in_order(self._parts)]
        return self._parts[0]

    def scores(self, name_of: Callable[[int], str] = str) -> Scores:
        assert self._sums is not None, "an empty tally has no scores"
        recipe, protocol, sums, kept = self.recipe, self.recipe.protocol, self._sums, self.kept()
        names = [name_of(number) for number in kept.numbers.tolist()]
        columns = dict(zip(recipe.columns, kept.table.T, strict=True))
        means = thresholded.data_set_curves(sums.mean_curves(), protocol)
        errors = np.array(math.fsum(kept.absolute_errors.tolist()))
        counts = Counts(sums.counts, protocol)
        pool = Pool(protocol, means, counts, errors)

        values = {}
        for name in recipe.metrics:
            score = SCORES[name]
            if score.frames_of:
                each = by_sequence(names, columns[score.frames_of]).values()
                values[name] = _mean([float(score.formula(frames)) for frames in each])
            elif score.reads in (Reads.CURVES, Reads.POOL):
                values[name] = float(score.formula(pool if score.reads is Reads.POOL else means))
            else:
                values[name] = _mean(columns[name].tolist())
        pooled = {}
        if recipe.usual_curves:
            pooled = thresholded.pooled_curves(counts, Counts(sums.counts_for_e, protocol))
        noted = {kind: list(map(name_of, sorted(some))) for kind, some in self._noted.items()}
        shown = Named({name: columns[name] for name in recipe.metrics if name in columns})
        return Scores(
            values,
            signature=protocol.signature,
            images=len(names),
            curves=Curves({"threshold": thresholds(protocol), **means.as_dict(), **pooled}),
            notes=Notes(noted),
            per_image=PerImage(names, shown, Curves(kept.curves if recipe.keep_curves else {})),
        )


def by_sequence(names: Sequence[str], values: Floats) -> dict[str, Floats]:
    """Each sequence's values, with its frames in counting order."""
    rows: dict[str, list[int]] = {}
    for row in sorted(range(len(names)), key=lambda row: counting_order(names[row])):
        rows.setdefault(sequence_of(names[row]), []).append(row)
    return {sequence: values[some] for sequence, some in rows.items()}


def _mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values)


def summarise(parts: Mapping[str, Tally], name_of: Callable[[int], str]) -> tuple[Scores, Kept]:
    """A data set's scores from the tally of each sequence. Still images are the one sequence ""."""
    recipe = next(iter(parts.values())).recipe
    whole = Tally(recipe)
    for part in parts.values():
        whole.merge(part)
    scores = whole.scores(name_of)
    if "" not in parts:
        sequences = [part.scores(name_of) for part in parts.values() if len(part)]
        scores.noted = replace(scores.noted, sequences=len(sequences))
        scores = scores.with_more(_means_over_sequences(sequences, recipe))
    return scores, whole.kept()


def _means_over_sequences(sequences: Sequence[Scores], recipe: Recipe) -> dict[str, float]:
    """Each sequence counts once, however long it is. Curves are averaged before their maximum."""
    means = {
        name: np.mean([sequence.curves[name] for sequence in sequences], axis=0)
        for name in recipe.curves
    }
    curves = thresholded.data_set_curves(means, recipe.protocol)
    return {
        SEQUENCE_PREFIX + name: float(SCORES[name].formula(curves))
        if SCORES[name].reads is Reads.CURVES
        else _mean([sequence[name] for sequence in sequences])
        for name in recipe.metrics
        if SCORES[name].reads is not Reads.POOL
    }
