"""Pairs that are scored as the protocol says, but that a reader should know about."""

import numpy as np

from toolbox.measures.batch import Batch
from toolbox.pixels.arrays import Flags

#: For each kind of note on images: what to call one, and what it means.
ODDITIES = {
    "empty_masks": (
        "empty mask",
        "F, Dice and IoU are 0 there and lower the means; --skip-empty or --images leaves them out",
    ),
    "skipped_empty_masks": ("skipped empty mask", "not scored, as asked"),
    "skipped_end_frames": ("skipped end frame", "not scored, as asked"),
    "missing_maps": ("missing map", "not scored, as asked; tables mark this row with its count"),
    "maps_without_masks": ("unpaired map", "there is no mask of that name, so it is not scored"),
    "other_files": ("other file", "not in an image format that is read"),
    "full_masks": ("full mask", "specificity is 0 there"),
    "grey_masks": ("grey mask", "cut at the protocol's mask threshold"),
    "faint_masks": (
        "faint mask",
        "no level above 1 in a 0/255 data set, so empty; --mask-threshold 0 would keep the 1s",
    ),
    "empty_blocks": ("edge-centred object", "a block of S has no pixels, and adds 0"),
    "resized_maps": ("resized map", "brought to the mask's size by the protocol's rule"),
    "transposed_maps": (
        "transposed map",
        "height and width are the mask's, swapped; resized, not rotated: check the orientation",
    ),
    "constant_maps": ("constant map", "min-max scaling leaves it as it is"),
    "inverted_maps": (
        "inverted-looking map",
        "bright on the background and darker on the object; scored as it is",
    ),
}


def in_statistics(batch: Batch) -> dict[str, Flags]:
    on_background, on_foreground = batch.classes.mean.T
    has_object = batch.foreground > 0
    block_areas = batch.statistics.moments[..., 0].sum(axis=2)
    constant = batch.low == batch.high
    return {
        "empty_masks": ~has_object,
        "full_masks": batch.background == 0,
        "empty_blocks": has_object & (batch.background > 0) & (block_areas.min(axis=1) == 0),
        "constant_maps": constant,
        "inverted_maps": has_object & ~constant & (on_background > np.maximum(on_foreground, 0.5)),
    }


def in_shapes(map_shape: tuple[int, ...], mask_shape: tuple[int, ...]) -> list[str]:
    if map_shape == mask_shape:
        return []
    return (
        ["resized_maps", "transposed_maps"] if map_shape == mask_shape[::-1] else ["resized_maps"]
    )
