"""Score arrays and tensors: `score`, and the plain functions on which it and the meter are built.

Images first become the levels that their PNG files would hold. From there on, they pass the same
guards and kernels as the files of `eval`.
"""

from __future__ import annotations

import logging
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from toolbox.errors import InputError
from toolbox.inputs import decoding, guards
from toolbox.inputs.batches import Facts, Options, prepare
from toolbox.inputs.tensors import single_image, without_pictures
from toolbox.measures import registry
from toolbox.notes import Note, Notes
from toolbox.pixels.arrays import Array
from toolbox.pixels.levels import Quantize
from toolbox.protocols import Protocol, Settings, resolve
from toolbox.results.on_pixels import on_pixels
from toolbox.results.recipe import Recipe
from toolbox.results.rows import Rows
from toolbox.results.scores import Scores

if TYPE_CHECKING:
    from typing_extensions import Unpack

log = logging.getLogger("toolbox")


def score(
    pred: Array,
    gt: Array,
    *,
    protocol: str | Protocol = "codtoolbox",
    metrics: str | Iterable[str] | None = None,
    logits: bool = False,
    quantize: Quantize = "round",
    backend: str = "auto",
    device: object = "auto",
    **settings: Unpack[Settings],
) -> Scores:
    """The scores of one map against its mask.

    >>> import numpy as np
    >>> mask = np.array([[0, 0, 1, 1]] * 4)
    >>> score(np.array([[0.0, 0.2, 0.8, 1.0]] * 4), mask).mae
    0.1

    Args:
        pred: The map, as an array, a tensor or a Pillow image. Floats are probabilities, and
            integers are levels.
        gt: The mask: booleans, 0/1 or 0/255.
        protocol: The name of the legacy tool whose numbers are wanted, or a `Protocol`.
        metrics: The scores, as a list or a comma-separated text.
        logits: The map is logits, to be treated as in the usual test script. See `SaliencyMeter`.
        quantize: How `255 * p` becomes a level: "round" or "truncate".
        backend: "numpy", "torch" or "auto", which is torch only for CUDA tensors.
        device: Where torch runs. By default that is where the tensors are.
        settings: Changes to the protocol, such as `threshold=0.4` or `normalize=False`.
    """
    recipe = recipe_for_arrays(protocol, metrics, settings)
    options = Options(logits, quantize, backend, str(device))
    maps, _ = without_pictures(pred, decoding.map_of)
    masks, decoded = without_pictures(gt, decoding.mask_of)
    pair = prepare(single_image(maps), single_image(masks), options, decoded.get(0))
    facts = pair.facts.result()
    check_masks(facts, recipe)
    scales = pair.possible_scales(facts, recipe.mask_threshold_given)
    with pair.backend.in_use():
        stacks = [pair.stack(next(filter(facts.confirm, scales)), recipe.protocol)]
        statistics = pair.backend.statistics(stacks, recipe.protocol, recipe.weighted)
        rows = Rows.from_kernels(statistics.result(), on_pixels(stacks, recipe), recipe)
    if recipe.protocol.skip_empty and rows.oddities[Note.EMPTY_MASKS][0]:
        raise InputError("the mask is empty, so skip_empty leaves nothing to score")
    return with_notes(rows.scores_of_one(), facts, dict.fromkeys(pair.notes, (0,)))


def recipe_for_arrays(
    protocol: str | Protocol, metrics: str | Iterable[str] | None, settings: Settings
) -> Recipe:
    """What to compute for images that come without sequences and without photographs."""
    names = metrics if metrics is None or isinstance(metrics, str) else ",".join(metrics)
    return _recipe(resolve(protocol, **settings), names, settings.get("mask_threshold") is not None)


@lru_cache(maxsize=64)  # `score` is called in loops.
def _recipe(protocol: Protocol, metrics: str | None, mask_threshold_given: bool) -> Recipe:
    if any(protocol.skipped_frames):
        raise InputError("a meter knows no sequences; leave those frames out yourself")
    names = registry.select(metrics, sequences=False)
    for name in names:
        known = registry.SCORES[name]
        if known.needs_photos or known.frames_of:
            raise InputError(
                f"{name} needs {'photographs' if known.needs_photos else 'sequences of frames'}, "
                "which `score` and the meter do not take; save the maps, and call `evaluate`"
            )
    return Recipe(protocol, names, mask_threshold_given=mask_threshold_given)


def check_masks(facts: Facts, recipe: Recipe) -> None:
    masks = {f"image {number}": mask for number, mask in facts.masks_by_image().items()}
    guards.check_masks(masks, recipe.protocol.mask_threshold, recipe.mask_threshold_given)


def with_notes(scores: Scores, facts: Facts, noted: Mapping[Note, Iterable[int]]) -> Scores:
    """Add the `noted` images, and the notes that `eval` makes on the scale of masks and maps."""
    if facts.logits_outside_0_to_1 is False:
        log.warning(
            "logits=True, but every value lies in [0, 1]. If these are probabilities, the sigmoid "
            "has now been applied twice: give the logits, or drop logits=True"
        )
    noted = {**noted, **guards.mask_notes(facts.masks_by_image())}
    scores.noted = Notes(
        {**scores.noted.images, **{kind: list(map(str, some)) for kind, some in noted.items()}},
        zero_one_masks=guards.mask_white(facts.masks) == 1,
        map_white=guards.map_white(facts.maps),
    )
    return scores
