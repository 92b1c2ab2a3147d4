"""The checks and notes that need all the masks of a data set, or all the maps of a run.

`eval` and the meter share them. They read a few facts about each image and never its pixels, so
that a GPU can supply the facts without being waited for.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeVar

from toolbox.errors import InputError, listing
from toolbox.notes import Note

#: What an image goes by: its name, or its number.
Image = TypeVar("Image")

#: A message names no more masks than this.
MOST_NAMED = 20


class MaskFacts(NamedTuple):
    """What the guards need to know about one mask, on the scale of an 8-bit PNG."""

    #: Its highest level.
    peak: int
    #: Some pixel has level 1.
    has_one: bool
    #: Some pixel has a level from 2 to 254.
    has_grey: bool
    #: It was stored as booleans, which fit beside 0/1 masks and beside 0/255 masks.
    one_bit: bool = False
    #: The grey level of its darkest coloured object, or 255 if it has none.
    darkest_colour: int = 255


class MapFacts(NamedTuple):
    """What the guards need to know about one map."""

    #: Its highest level as stored. It is 0 for floats and booleans, whose scale is not in doubt.
    peak: int
    sixteen_bit: bool = False


def mask_white(masks: Iterable[MaskFacts]) -> int:
    """The level that stands for white in these masks: 1 if none has a higher level, else 255."""
    return 1 if max((mask.peak for mask in masks if not mask.one_bit), default=0) == 1 else 255


def map_white(maps: Iterable[MapFacts]) -> int | None:
    """The level that stands for white in one run's maps, if their number type suggests another.

    That is 1 if the maps hold only 0 and 1, and 255 if 16-bit maps never pass 255.
    """
    facts = set(maps)
    peak = max((one.peak for one in facts), default=0)
    if peak == 1:
        return 1
    return 255 if 1 < peak <= 255 and any(one.sixteen_bit for one in facts) else None


def mask_notes(masks: Mapping[Image, MaskFacts]) -> dict[Note, list[Image]]:
    """The masks of a data set that are scored, but whose levels a reader should know about."""
    if mask_white(masks.values()) == 1:
        return {}
    notes = {
        Note.FAINT_MASKS: [image for image, mask in masks.items() if mask.peak == 1],
        Note.GREY_MASKS: [
            image
            for image, mask in masks.items()
            if mask.peak > 1 and (mask.has_one or mask.has_grey)
        ],
    }
    return {kind: images for kind, images in notes.items() if images}


def check_masks(masks: Mapping[Image, MaskFacts], threshold: int, given: bool) -> None:
    """Raise `InputError` if the threshold would lose objects that the masks seem to hold.

    Args:
        masks: All the masks of one data set, by what the message should call them.
        threshold: Levels above it are foreground.
        given: The user chose the threshold, which settles every doubt.
    """
    if given or threshold == 0 or mask_white(masks.values()) == 1:
        return
    any_level = "--mask-threshold 0 (mask_threshold=0 in Python)"
    as_they_are = f"--mask-threshold {threshold}"
    darkest = min((mask.darkest_colour for mask in masks.values()), default=0)
    doubts = {
        "these masks have a coloured object that turns too dark a grey to count as foreground. "
        f"Pass {any_level} if all but black is the object, or {as_they_are} to drop the colour. "
        f"JPEG leaves noise around an object, so there pass --mask-threshold {darkest // 2}:": [
            image for image, mask in masks.items() if mask.darkest_colour <= threshold
        ],
        "these masks hold only 0 and 1, while others have higher levels. Save them alike, or pass "
        f"{any_level} to read both kinds, or {as_they_are} to take these for empty:": [
            image for image, mask in masks.items() if mask.peak == 1
        ],
        "these masks hold both 1 and 255, and either may be the object. "
        f"Pass {any_level} to take both for the object, or {as_they_are} to take only 255:": [
            image
            for image, mask in masks.items()
            if mask.peak == 255 and mask.has_one and not mask.has_grey
        ],
    }
    if not any(doubts.values()) and all(mask.peak <= threshold for mask in masks.values()):
        heading = (
            f"no mask has a level above {threshold}, though these are not black. "
            f"If they hold labels, pass {any_level}:"
        )
        doubts[heading] = [image for image, mask in masks.items() if mask.peak]
    if faults := [listing(why, first_few(images)) for why, images in doubts.items() if images]:
        raise InputError("\n".join(faults))


def first_few(images: list[Image]) -> list[object]:
    """As many as a message names, and then how many more there are."""
    more = len(images) - MOST_NAMED
    return [*images[:MOST_NAMED], *([f"and {more:,} more"] if more > 0 else [])]
