"""Put a batch of pairs through the formulas."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from toolbox.measures import oddities
from toolbox.measures.batch import Batch, Pool
from toolbox.measures.counting import ImageStatistics, count_at_thresholds
from toolbox.measures.registry import CURVES, SCORES
from toolbox.measures.scaling import thresholds
from toolbox.measures.thresholded import pooled_curves
from toolbox.named import Curves, Named
from toolbox.notes import Notes
from toolbox.pixels.arrays import Floats
from toolbox.pixels.statistics import Statistics
from toolbox.results import packing
from toolbox.results.recipe import Recipe
from toolbox.results.scores import PerImage, Scores


class Rows:
    """The scores, curves and notes of each pair, along the first axis of everything."""

    def __init__(
        self, statistics: ImageStatistics, from_pixels: Mapping[str, Floats], recipe: Recipe
    ) -> None:
        self.batch = batch = Batch(statistics, recipe.protocol)
        self.from_pixels, self.recipe = from_pixels, recipe
        self.curves = Curves(
            {
                name: from_pixels[name] if name in from_pixels else CURVES[name].formula(batch)
                for name in recipe.curves
            }
        )
        columns = [
            from_pixels[name]
            if name in from_pixels
            else formula(self.curves if on_curves else batch)
            for name, formula, on_curves in recipe.column_formulas
        ]
        #: By (pair, column of the recipe).
        self.table: Floats = np.array(columns).reshape(len(columns), len(batch.pixels)).T
        self.oddities = oddities.in_statistics(batch, recipe.notes)

    @classmethod
    def from_kernels(
        cls, statistics: Statistics, from_pixels: Sequence[Mapping[str, Any]], recipe: Recipe
    ) -> Rows:
        """From the kernels' statistics, and what `on_pixels` gave for each pair."""
        columns = {
            name: np.array([one[name] for one in from_pixels], np.float64)
            for name in recipe.pixel_formulas
        }
        return cls(count_at_thresholds(statistics, recipe.protocol), columns, recipe)

    def scores_of_one(self) -> Scores:
        """For a batch of one pair, what a tally of it would give, at a fraction of the cost."""
        recipe, batch = self.recipe, self.batch
        pool = Pool(recipe.protocol, self.curves, batch.counts, batch.absolute_error)
        own = dict(zip(recipe.columns, self.table[0].tolist(), strict=True))
        curves = self.curves.as_dict() | pooled_curves(batch.counts, batch.counts_for_e)
        return Scores(
            {n: own[n] if n in own else SCORES[n].formula(pool).item() for n in recipe.metrics},
            signature=recipe.protocol.signature,
            images=1,
            curves=Curves(
                {"threshold": thresholds(recipe.protocol)}
                | {name: curve[0] for name, curve in curves.items()}
            ),
            notes=Notes({kind: ["0"] for kind, flags in self.oddities.items() if flags[0]}),
            per_image=PerImage(["0"], Named(dict(zip(recipe.columns, self.table.T, strict=True)))),
        )

    @cached_property
    def records(self) -> list[bytes]:
        return packing.pack(self.batch.statistics)
