"""Which level is white: 1 or 255 in a data set's masks, and 1, 255 or 65535 in a run's maps.

Only all the images together can tell, and decoding them twice would double the time. So it is
guessed from the first few, checked after scoring, and the rare run that was guessed wrong is
scored again.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

from toolbox.errors import InputError
from toolbox.inputs import decoding, guards
from toolbox.inputs.guards import MapFacts, MaskFacts
from toolbox.inputs.plan import Plan
from toolbox.notes import Notes
from toolbox.protocols import PROTOCOLS, Protocol
from toolbox.results.recipe import Recipe

Decoded = TypeVar("Decoded", decoding.DecodedMap, decoding.DecodedMask)

#: The guess looks at this many files at most, for one that is not black.
FILES_TO_GUESS_FROM = 16


@dataclass(frozen=True)
class Whites:
    #: By data set.
    masks: dict[str, int]
    #: By (method, data set). None means the highest level of each map's own number type.
    maps: dict[tuple[str, str], int | None]

    def differing_runs(self, other: "Whites") -> set[tuple[str, str]]:
        return {
            run
            for run, white in self.maps.items()
            if white != other.maps[run] or self.masks[run[1]] != other.masks[run[1]]
        }


@dataclass
class Facts:
    """What decoding has shown of the files."""

    #: By data set, and then by the image's number.
    masks: dict[str, dict[int, MaskFacts]] = field(default_factory=dict)
    #: By (method, data set).
    maps: dict[tuple[str, str], set[MapFacts]] = field(default_factory=dict)

    def merge(self, other: "Facts") -> None:
        for dataset, masks in other.masks.items():
            self.masks.setdefault(dataset, {}).update(masks)
        for run, maps in other.maps.items():
            self.maps.setdefault(run, set()).update(maps)

    def whites(self, plan: Plan) -> Whites:
        return Whites(
            {name: guards.mask_white(self.masks.get(name, {}).values()) for _, name in plan.runs},
            {run: guards.map_white(self.maps.get(run, ())) for run in plan.runs},
        )

    def check_masks(self, plan: Plan, recipe: Recipe) -> None:
        """Refuse the data sets whose masks would lose objects at the recipe's threshold."""
        protocol = recipe.protocol
        usual = PROTOCOLS.get(protocol.name, Protocol()).mask_threshold
        given = recipe.mask_threshold_given or protocol.mask_threshold != usual
        faults = []
        for dataset, masks in self.masks.items():
            paths = {
                group.mask_path(index): masks[group.first + index]
                for group in plan.groups
                if group.dataset == dataset
                for index in range(len(group.masks))
                if group.first + index in masks
            }
            try:
                guards.check_masks(paths, protocol.mask_threshold, given)
            except InputError as fault:
                faults.append(f"in {dataset}, {fault}")
        if faults:
            raise InputError("\n".join(sorted(faults)))

    def notes(self, plan: Plan) -> dict[tuple[str, str], Notes]:
        """For each run, what there is to say about the levels of its files."""
        whites = self.whites(plan)
        of_masks = {dataset: guards.mask_notes(masks) for dataset, masks in self.masks.items()}
        notes = {}
        for method, dataset in plan.runs:
            odd = of_masks.get(dataset, {})
            scored = {number for number, _ in _maps(plan, method, dataset)} if odd else set()
            notes[method, dataset] = Notes(
                {
                    kind: [plan.names[number] for number in sorted(scored.intersection(numbers))]
                    for kind, numbers in odd.items()
                },
                zero_one_masks=whites.masks[dataset] == 1,
                map_white=whites.maps[method, dataset],
            )
        return notes


def guess_whites(plan: Plan) -> Whites:
    facts = Facts()
    for method, dataset in plan.runs:
        if dataset not in facts.masks:
            groups = (group for group in plan.groups if group.dataset == dataset)
            masks = (one.mask_path(index) for one in groups for index in range(len(one.masks)))
            first = _first_not_black(decoding.decode_mask, masks)
            facts.masks[dataset] = {0: first.facts} if first else {}
        maps = (path for _, path in _maps(plan, method, dataset))
        first_map = _first_not_black(decoding.decode_map, maps)
        facts.maps[method, dataset] = {first_map.facts} if first_map else set()
    return facts.whites(plan)


def _first_not_black(decode: Callable[[str], Decoded], paths: Iterable[str]) -> Decoded | None:
    for path in islice(paths, FILES_TO_GUESS_FROM):
        with suppress(InputError):  # Scoring reports it.
            if (image := decode(path)).levels.any():
                return image
    return None


def _maps(plan: Plan, method: str, dataset: str) -> Iterator[tuple[int, str]]:
    """The number of each image that a run has a map for, and that map's path."""
    for group in plan.groups:
        if group.dataset == dataset and method in group.maps:
            folder, files = group.maps[method]
            for number, file in enumerate(files, group.first):
                if file:
                    yield number, os.path.join(folder, file)
