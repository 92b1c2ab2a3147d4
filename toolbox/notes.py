"""What a reader of a result should know about its images."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any


class Note(Enum):
    """A kind of note on images: what to call one image, and what the note means."""

    EMPTY_MASKS = (
        "empty mask",
        "F, Dice and IoU are 0 there and lower the means; --skip-empty or --images leaves them out",
        True,
    )
    SKIPPED_EMPTY_MASKS = "skipped empty mask", "not scored, as asked", True
    SKIPPED_END_FRAMES = "skipped end frame", "not scored, as asked", True
    MISSING_MAPS = "missing map", "not scored, as asked; tables mark this row with its count"
    MAPS_WITHOUT_MASKS = "unpaired map", "there is no mask of that name, so it is not scored"
    OTHER_FILES = "other file", "not in an image format that is read"
    FULL_MASKS = "full mask", "specificity is 0 there", True
    GREY_MASKS = "grey mask", "cut at the protocol's mask threshold", True
    FAINT_MASKS = (
        "faint mask",
        "only 0 and 1 in a 0/255 data set; the 1s are the object only under --mask-threshold 0",
        True,
    )
    EMPTY_BLOCKS = "edge-centred object", "a block of S has no pixels, and adds 0", True
    RESIZED_MAPS = "resized map", "brought to the mask's size by the protocol's rule"
    TRANSPOSED_MAPS = (
        "transposed map",
        "height and width are the mask's, swapped; resized, not rotated: check the orientation",
    )
    CONSTANT_MAPS = "constant map", "min-max scaling leaves it as it is"
    INVERTED_MAPS = (
        "inverted-looking map",
        "bright on the background and darker on the object; scored as it is",
    )
    NO_OUTLINES = (
        "outline-free image",
        "the mask, or the map at the fixed threshold, has no outline, so HD, HD95 and ASSD are "
        "the image's diagonal, or 0 if both are empty",
    )

    def __init__(self, noun: str, meaning: str, about_masks: bool = False) -> None:
        self.noun, self.meaning = noun, meaning
        #: Such a note is the same for every method on a data set.
        self.about_masks = about_masks

    @property
    def key(self) -> str:
        """Its name in `notes` and in `results.json`."""
        return self.name.lower()


@dataclass(frozen=True)
class Notes:
    """All the notes on one run. `notes[Note.EMPTY_MASKS]` lists the images of one kind."""

    images: Mapping[Note, list[str]] = field(default_factory=dict)
    #: The masks hold only 0 and 1, so 1 is foreground.
    zero_one_masks: bool = False
    #: How many sequences a video set has.
    sequences: int | None = None
    #: The level that was taken for white, if the maps of the run never pass it: 1 or 255.
    map_white: int | None = None

    def __getitem__(self, kind: Note) -> list[str]:
        return self.images.get(kind, [])

    def with_images(self, more: Mapping[Note, Iterable[str]]) -> Notes:
        added = {kind: sorted([*self[kind], *names]) for kind, names in more.items()}
        return replace(self, images={**self.images, **added})

    def as_dict(self) -> dict[str, Any]:
        """The documented mapping, as `results.json` holds it."""
        notes: dict[str, Any] = {
            kind.key: {"count": len(self[kind]), "images": self[kind]}
            for kind in Note
            if self[kind]
        }
        if self.sequences:
            notes["sequences"] = self.sequences
        if self.zero_one_masks:
            notes["mask_scale"] = "0/1"
        if self.map_white:
            notes["map_scale"] = f"0/{self.map_white}"
        return notes

    @classmethod
    def from_dict(cls, notes: Mapping[str, Any]) -> Notes:
        images = {}
        for kind in Note:
            if (note := notes.get(kind.key)) is not None:
                if note["count"] != len(note["images"]):
                    raise ValueError(f"the note {kind.key} is incomplete")
                images[kind] = note["images"]
        map_white = int(notes["map_scale"].removeprefix("0/")) if "map_scale" in notes else None
        return cls(images, "mask_scale" in notes, notes.get("sequences"), map_white)
