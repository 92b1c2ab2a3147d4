"""Scores from saved statistics: of any group of images, and without reading an image."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np

from toolbox.measures import registry
from toolbox.measures.registry import CURVES, SCORES, Reads
from toolbox.named import Named, sequence_of
from toolbox.results.details import Details
from toolbox.results.recipe import Recipe
from toolbox.results.rows import Rows
from toolbox.results.scores import PerImage, Scores
from toolbox.results.tally import Tally, summarise

#: The points on the curves of one batch. More would not stay in the processor's cache.
BATCH_POINTS = 128 * 256


def can_give(details: Details, name: str) -> bool:
    """Whether the run keeps enough to compute that score on any of its images."""
    score = registry.find(name)
    if score is None or not details.has_statistics:
        return False
    if score.frames_of or score.reads is Reads.PIXELS:
        return (score.frames_of or name.removeprefix(registry.SEQUENCE_PREFIX)) in details.values
    on_pixels = (curve for curve in score.curves if CURVES[curve].reads is Reads.PIXELS)
    return all(curve in details.values for curve in on_pixels) and (
        not score.needs_weighted_sums or details.has_weighted_sums
    )


def recipe_for(details: Details, names: Iterable[str], *, usual_curves: bool = False) -> Recipe:
    """For those of the scores that the run can give."""
    plain = (name.removeprefix(registry.SEQUENCE_PREFIX) for name in names)
    metrics = tuple(name for name in dict.fromkeys(plain) if can_give(details, name))
    return Recipe(details.protocol, metrics, usual_curves=usual_curves)


def batches(
    details: Details, recipe: Recipe, rows: Sequence[int]
) -> Iterator[tuple[list[int], Rows]]:
    """Those images put through the formulas again, a batch at a time."""
    size = BATCH_POINTS // recipe.protocol.thresholds
    for start in range(0, len(rows), size):
        some = list(rows[start : start + size])
        kept = {name: details.values[name][some] for name in recipe.pixel_formulas}
        yield some, Rows(details.statistics(some), kept, recipe)


def per_image(details: Details, names: Iterable[str]) -> PerImage:
    """Each image's values of those scores, as far as images have any."""
    names = list(names)
    columns = {name: one for name, one in details.values.items() if one.ndim == 1}
    wanted = [n for n in names if n in SCORES and SCORES[n].per_image and n not in columns]
    recipe = recipe_for(details, wanted)
    if recipe.metrics:
        every = range(len(details.names))
        table = np.concatenate([rows.table for _, rows in batches(details, recipe, every)])
        columns.update(zip(recipe.columns, table.T, strict=True))
    return PerImage(details.names, Named({n: columns[n] for n in names if n in columns}))


def split(
    details: Details, recipe: Recipe, groups: Mapping[str, Sequence[int]]
) -> dict[str, Scores]:
    """The scores of each group of rows. An image in several groups is computed once."""
    names = details.names
    # A tally for each sequence within a group, since scores over sequences need that.
    members: dict[tuple[str, str], list[int]] = {}
    for group, rows in groups.items():
        for sequence, frames in groupby(rows, lambda row: sequence_of(names[row])):
            members.setdefault((group, sequence), []).extend(frames)
    tallies = [Tally(recipe) for _ in members]
    tallies_of: dict[int, list[int]] = {}
    for number, rows in enumerate(members.values()):
        for row in rows:
            tallies_of.setdefault(row, []).append(number)

    # Images of the same groups go together, so that a batch is added to few tallies.
    for some, computed in batches(details, recipe, sorted(tallies_of, key=tallies_of.__getitem__)):
        positions: dict[int, list[int]] = {}
        for position, row in enumerate(some):
            for number in tallies_of[row]:
                positions.setdefault(number, []).append(position)
        numbers = np.array(some)
        for number, chosen in positions.items():
            tallies[number].add(computed, numbers[chosen], np.array(chosen))

    parts: dict[str, dict[str, Tally]] = {}
    for (group, sequence), tally in zip(members, tallies, strict=True):
        parts.setdefault(group, {})[sequence] = tally
    return {group: summarise(own, names.__getitem__)[0] for group, own in parts.items()}
