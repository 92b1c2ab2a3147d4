"""Run the scores that need another pass over the pixels. That is always on the CPU."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from toolbox.measures.pair import Mask, Pair
from toolbox.pixels.arrays import Levels, to_host
from toolbox.pixels.statistics import Stack
from toolbox.results.recipe import Recipe


def on_pixels(
    stacks: Sequence[Stack], recipe: Recipe, photos: Sequence[Levels | None] = ()
) -> list[dict[str, Any]]:
    """For each pair, those values and curves by name. Empty if the recipe has none.

    `photos`, if given, has the photograph of each stack's one mask.
    """
    formulas = recipe.pixel_formulas
    found = []
    for number, stack in enumerate(stacks if formulas else []):
        masks = to_host(stack.masks)
        depth = np.uint8 if stack.maps.itemsize == 1 else np.uint16
        for index, levels in enumerate(np.ascontiguousarray(to_host(stack.maps), depth)):
            if index < len(masks):
                mask = Mask(masks[index], *photos[number : number + 1])
            pair = Pair(levels, mask, recipe.protocol)
            found.append({name: formula(pair) for name, formula in formulas.items()})
    return found
