"""Pairs that are scored as the protocol says, but that a reader should know about."""

import numpy as np

from toolbox.measures.batch import Batch
from toolbox.notes import Note
from toolbox.pixels.arrays import Flags


def in_statistics(batch: Batch) -> dict[Note, Flags]:
    on_background, on_foreground = batch.classes.mean.T
    has_object = batch.foreground > 0
    block_areas = batch.statistics.moments[..., 0].sum(axis=2)
    constant = batch.low == batch.high
    return {
        Note.EMPTY_MASKS: ~has_object,
        Note.FULL_MASKS: batch.background == 0,
        Note.EMPTY_BLOCKS: has_object & (batch.background > 0) & (block_areas.min(axis=1) == 0),
        Note.CONSTANT_MAPS: constant,
        Note.INVERTED_MAPS: has_object
        & ~constant
        & (on_background > np.maximum(on_foreground, 0.5)),
    }


def in_shapes(map_shape: tuple[int, ...], mask_shape: tuple[int, ...]) -> list[Note]:
    if map_shape == mask_shape:
        return []
    return (
        [Note.RESIZED_MAPS, Note.TRANSPOSED_MAPS]
        if map_shape == mask_shape[::-1]
        else [Note.RESIZED_MAPS]
    )
