"""From statistics to a data set's scores: a running sum, and one row per image.

The sums are exact, so neither batching nor the order in which parts are merged changes a bit.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from toolbox.errors import InputError
from toolbox.measures import error, oddities, thresholded
from toolbox.measures.batch import Batch, Confusion, Pool
from toolbox.measures.pair import Mask, Pair
from toolbox.measures.registry import CURVES, SCORES, Reads
from toolbox.measures.scaling import thresholds
from toolbox.named import Curves, Named
from toolbox.notes import Note, Notes
from toolbox.pixels.arrays import Flags, Floats, Integers, to_host
from toolbox.pixels.statistics import Stack, Statistics
from toolbox.protocols import Protocol
from toolbox.results.scores import PerImage, Scores

POOLED_CURVES = ("precision", "recall", "f", "e", "fpr")
#: Adding and subtracting these rounds a number to a multiple of 2**-26 or 2**-54. Up to 2**25
#: such multiples add up in float64 without rounding.
_COARSE, _FINE = 1.5 * 2.0**26, 1.5 * 2.0**-2


@dataclass(frozen=True)
class Recipe:
    """What to compute."""

    protocol: Protocol
    metrics: tuple[str, ...]
    keep_curves: bool = False
    #: The user chose the mask threshold, which settles any doubt about the scale of the masks.
    mask_threshold_given: bool = False

    @property
    def weighted(self) -> bool:
        return "weighted_f" in self.metrics

    @cached_property
    def columns(self) -> list[str]:
        """The scores that each image has."""
        return [name for name in self.metrics if SCORES[name].reads is not Reads.POOL]

    @cached_property
    def pixel_formulas(self) -> dict[str, Callable[[Pair], Any]]:
        scores = {name: SCORES[name] for name in self.metrics if SCORES[name].needs_pixels}
        return {
            key: formula
            for name, one in scores.items()
            for key, formula in [(c, CURVES[c].formula) for c in one.curves]
            or [(name, one.formula)]
        }


def on_pixels(stacks: Sequence[Stack], recipe: Recipe) -> list[dict[str, Any]]:
    """For each pair, the values and curves that need its pixels. Empty if none are asked for."""
    formulas = recipe.pixel_formulas
    found = []
    for stack in stacks if formulas else []:
        masks = to_host(stack.masks)
        depth = np.uint8 if stack.maps.itemsize == 1 else np.uint16
        for index, levels in enumerate(np.ascontiguousarray(to_host(stack.maps), depth)):
            if index < len(masks):
                mask = Mask(masks[index])
            pair = Pair(levels, mask, recipe.protocol)
            found.append({name: formula(pair) for name, formula in formulas.items()})
    return found


class Rows:
    """The formulas' results for a batch of pairs, along the first axis of everything."""

    def __init__(
        self, statistics: Statistics, from_pixels: list[dict[str, Any]], recipe: Recipe
    ) -> None:
        batch = Batch(statistics, recipe.protocol)
        extra = {
            name: np.array([one[name] for one in from_pixels]) for name in recipe.pixel_formulas
        }
        self.curves = Curves(
            thresholded.curves(batch.curve, batch.curve_for_e, recipe.protocol)
            | {name: values for name, values in extra.items() if values.ndim > 1}
        )
        self.table = np.empty((len(batch.pixels), len(recipe.columns)))
        for column, name in enumerate(recipe.columns):
            source = self.curves if SCORES[name].reads is Reads.CURVES else batch
            self.table[:, column] = extra[name] if name in extra else SCORES[name].formula(source)
        self.errors = error.absolute_error(batch)
        self.counts = np.concatenate(
            [*vars(batch.curve).values(), *vars(batch.curve_for_e).values()], axis=1
        )
        self.oddities: dict[Note, Flags] = oddities.in_statistics(batch)


@dataclass
class Tally:
    """Images are known by a number, which orders them and which `scores` turns into a name."""

    recipe: Recipe
    _numbers: list[Integers] = field(default_factory=list)
    _tables: list[Floats] = field(default_factory=list)
    _errors: list[Floats] = field(default_factory=list)
    _kept_curves: list[dict[str, Floats]] = field(default_factory=list)
    _noted: dict[Note, list[int]] = field(default_factory=dict)
    _curve_lengths: dict[str, int] = field(default_factory=dict)
    #: All curves end to end, as a coarse and a fine part.
    _curve_sums: Any = 0.0
    _count_sums: Any = 0.0

    def __len__(self) -> int:
        return sum(map(len, self._numbers))

    def add(self, rows: Rows, numbers: Integers, chosen: Integers | None = None) -> None:
        """Count the chosen rows, or all, as the images of those numbers."""
        chosen = np.arange(len(numbers)) if chosen is None else chosen
        if self.recipe.protocol.skip_empty:
            empty = rows.oddities[Note.EMPTY_MASKS][chosen]
            self.note(Note.SKIPPED_EMPTY_MASKS, numbers[empty].tolist())
            chosen, numbers = chosen[~empty], numbers[~empty]
        for kind, flags in rows.oddities.items():
            self.note(kind, numbers[flags[chosen]].tolist())
        self._numbers.append(numbers)
        self._tables.append(rows.table[chosen])
        self._errors.append(rows.errors[chosen])
        curves = {name: curve[chosen] for name, curve in rows.curves.items()}
        if self.recipe.keep_curves:
            self._kept_curves.append(curves)
        self._curve_lengths = {name: curve.shape[1] for name, curve in curves.items()}
        values = np.concatenate(list(curves.values()), axis=1)
        coarse = values + _COARSE - _COARSE
        fine = values - coarse + _FINE - _FINE
        self._curve_sums = self._curve_sums + np.array([coarse.sum(axis=0), fine.sum(axis=0)])
        self._count_sums = self._count_sums + rows.counts[chosen].sum(axis=0)

    def note(self, kind: Note, numbers: list[int]) -> None:
        if numbers:
            self._noted.setdefault(kind, []).extend(numbers)

    def merge(self, other: Self, offset: int = 0) -> None:
        """Add another tally's images, with `offset` added to their numbers."""
        if other.recipe != self.recipe:
            raise InputError(
                "cannot merge scores with different settings: "
                f"{self.recipe.protocol.signature} with {', '.join(self.recipe.metrics)}, and "
                f"{other.recipe.protocol.signature} with {', '.join(other.recipe.metrics)}"
            )
        self._numbers += [numbers + offset for numbers in other._numbers]
        self._tables += other._tables
        self._errors += other._errors
        self._kept_curves += other._kept_curves
        for kind, numbers in other._noted.items():
            self.note(kind, [number + offset for number in numbers])
        self._curve_lengths = self._curve_lengths or other._curve_lengths
        self._curve_sums = self._curve_sums + other._curve_sums
        self._count_sums = self._count_sums + other._count_sums

    def scores(self, name_of: Callable[[int], str] = str) -> Scores:
        numbers = np.concatenate(self._numbers)
        order = np.argsort(numbers)
        columns = dict(zip(self.recipe.columns, np.concatenate(self._tables)[order].T, strict=True))
        means = self._means()
        pooled, pixels = self._pooled(means)
        curves = Curves({"threshold": thresholds(self.recipe.protocol), **means, **pooled})
        pool = Pool(curves, math.fsum(np.concatenate(self._errors).tolist()), pixels)

        values = {}
        for name in self.recipe.metrics:
            score = SCORES[name]
            if score.reads in (Reads.CURVES, Reads.POOL):
                values[name] = float(score.formula(pool if score.reads is Reads.POOL else curves))
            else:
                values[name] = math.fsum(columns[name].tolist()) / len(numbers)
        kept = {
            name: np.concatenate([part[name] for part in self._kept_curves])[order]
            for name in (self._curve_lengths if self.recipe.keep_curves else ())
        }
        noted = {
            kind: [name_of(number) for number in sorted(self._noted[kind])]
            for kind in Note
            if kind in self._noted
        }
        names = [name_of(number) for number in numbers[order].tolist()]
        return Scores(
            values,
            signature=self.recipe.protocol.signature,
            images=len(numbers),
            curves=curves,
            notes=Notes(noted),
            per_image=PerImage(names, Named(columns), Curves(kept)),
        )

    def _means(self) -> dict[str, Floats]:
        values, start, means = self._curve_sums.sum(axis=0) / len(self), 0, {}
        for name, length in self._curve_lengths.items():
            means[name] = values[start : start + length]
            start += length
        return _with_protocols_f(means, self.recipe.protocol)

    def _pooled(self, means: dict[str, Floats]) -> tuple[dict[str, Floats], float]:
        protocol = self.recipe.protocol
        count = protocol.thresholds
        for_f, for_e = (
            Confusion(half[:count], half[count:-2], half[-2:-1], half[-1:])
            for half in self._count_sums.reshape(2, -1)
        )
        curves = means if len(self) == 1 else thresholded.curves(for_f, for_e, protocol)
        pixels = float(for_f.foreground[0] + for_f.background[0])
        return {f"pooled_{name}": curves[name] for name in POOLED_CURVES}, pixels


def _with_protocols_f(means: dict[str, Floats], protocol: Protocol) -> dict[str, Floats]:
    if protocol.f_of_means:
        return means | {
            "f": thresholded.f_measure(means["precision"], means["recall"], protocol.beta2)
        }
    return means


def mean_over_sequences(sequences: Sequence[Scores], recipe: Recipe) -> dict[str, float]:
    """Each sequence counts once, however long it is. Curves are averaged before their maximum."""
    means = {
        name: np.mean([sequence.curves[name] for sequence in sequences], axis=0)
        for name in sequences[0].curves
    }
    curves = Curves(_with_protocols_f(means, recipe.protocol))
    return {
        name: float(SCORES[name].formula(curves))
        if SCORES[name].reads is Reads.CURVES
        else math.fsum(sequence[name] for sequence in sequences) / len(sequences)
        for name in recipe.columns
    }
