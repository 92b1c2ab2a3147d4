"""Pairs that are scored as the protocol says, but that a reader should know about."""

from collections.abc import Container

import numpy as np

from toolbox.measures.batch import Batch
from toolbox.measures.counting import BACKGROUND, FIXED, FOREGROUND
from toolbox.notes import Note
from toolbox.pixels.arrays import Flags


def in_statistics(batch: Batch, also: Container[Note] = ()) -> dict[Note, Flags]:
    """Which pairs get each note. `also` names the notes that only some scores need."""
    means = batch.classes.mean
    empty, full = batch.foreground == 0, batch.background == 0
    constant = batch.statistics.low == batch.statistics.high
    bright_background = means[:, BACKGROUND] > np.maximum(means[:, FOREGROUND], 0.5)
    found = {
        Note.EMPTY_MASKS: empty,
        Note.FULL_MASKS: full,
        Note.EMPTY_BLOCKS: ~(empty | full | batch.blocks.count.all(axis=1)),
        Note.CONSTANT_MAPS: constant,
        Note.INVERTED_MAPS: bright_background & ~(empty | constant),
    }
    if Note.NO_OUTLINES in also:
        found[Note.NO_OUTLINES] = empty | (batch.counts.confusion.predicted[:, FIXED] == 0)
    return found


def in_shapes(map_shape: tuple[int, ...], mask_shape: tuple[int, ...]) -> list[Note]:
    if map_shape == mask_shape:
        return []
    return (
        [Note.RESIZED_MAPS, Note.TRANSPOSED_MAPS]
        if map_shape == mask_shape[::-1]
        else [Note.RESIZED_MAPS]
    )
