"""Bring a batch in memory to the levels that its PNG files would hold, without waiting for CUDA.

Which level is white depends on all the images of a run: integer maps may all be 0/1, and so may
the masks. A meter cannot look ahead as `eval` does. While there is such a doubt, it scores a batch
on each possible `Scale`, and in the end keeps the one that the `Facts` confirm.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, get_args

from toolbox.errors import InputError
from toolbox.inputs import guards
from toolbox.inputs.guards import MapFacts, MaskFacts
from toolbox.measures import oddities
from toolbox.notes import Note
from toolbox.pixels import levels
from toolbox.pixels.arrays import Array, cast, image_shape, is_float, type_name
from toolbox.pixels.backends import Backend, backend_for, check_choice, fetch
from toolbox.pixels.levels import Quantize
from toolbox.pixels.logits import probabilities
from toolbox.pixels.resize import resize
from toolbox.pixels.statistics import Pending, Stack
from toolbox.protocols import Protocol


@dataclass(frozen=True)
class Options:
    """What the maps are, and where they are to be scored. See `SaliencyMeter`."""

    logits: bool
    quantize: Quantize
    backend: str
    device: str

    def __post_init__(self) -> None:
        if self.quantize not in get_args(Quantize):
            raise InputError(f"quantize must be 'round' or 'truncate', not {self.quantize!r}")
        check_choice(self.backend, self.device)


class Scale(NamedTuple):
    """One way to read a batch's levels. A field is None where there is no doubt."""

    #: The highest level that integer maps can hold, and the level that is taken for white in them.
    map_full: int | None = None
    map_white: int | None = None
    #: The level that is taken for white in the masks. With None, each mask has its own.
    mask_white: int | None = None


@dataclass
class Facts:
    """What the guards need to know about some pairs, which are numbered from 0."""

    maps: set[MapFacts] = field(default_factory=set)
    #: The numbers of the masks that have these facts.
    masks: dict[MaskFacts, list[int]] = field(default_factory=dict)
    #: None if the maps were not logits.
    logits_outside_0_to_1: bool | None = None

    def add(self, other: Facts, offset: int, images: float = math.inf) -> None:
        """Take in the other's first `images`, with `offset` added to their numbers."""
        self.maps |= other.maps
        for mask, numbers in other.masks.items():
            self.masks.setdefault(mask, []).extend([n + offset for n in numbers if n < images])
        if not self.logits_outside_0_to_1 and other.logits_outside_0_to_1 is not None:
            self.logits_outside_0_to_1 = other.logits_outside_0_to_1

    def masks_by_image(self) -> dict[int, MaskFacts]:
        return dict(sorted((one, mask) for mask, numbers in self.masks.items() for one in numbers))

    def confirm(self, scale: Scale) -> bool:
        """Whether `eval` would read the images on that scale, if these are the facts of all."""
        full = scale.map_full
        if full and scale.map_white != min(guards.map_white(self.maps) or full, full):
            return False
        return scale.mask_white is None or scale.mask_white == guards.mask_white(self.masks)


@dataclass(frozen=True)
class Prepared:
    """A batch as levels, on its backend's device."""

    backend: Backend
    maps: Array
    #: If the maps came as integers, the highest level that they can hold.
    map_full: int | None
    #: uint8 levels and the peak of each mask, or booleans and None.
    masks: Array
    mask_peaks: Array | None
    #: Its result raises `InputError` if a value is out of range.
    facts: Pending[Facts]

    @property
    def notes(self) -> list[Note]:
        """Those that hold for every pair."""
        return oddities.in_shapes(image_shape(self.maps), image_shape(self.masks))

    def possible_scales(self, known: Facts, mask_threshold_given: bool) -> list[Scale]:
        """Those that later images could still confirm. Mostly there is only one."""
        map_whites = [self.map_full]
        mask_whites: list[int | None] = [None]
        if self.map_full:
            peak = max((one.peak for one in known.maps), default=0)
            map_whites += [white for white in (1, 255) if peak <= white < self.map_full]
        # Unless the user has settled it, 0/1 masks beside others are refused in the end.
        if mask_threshold_given and self.mask_peaks is not None:
            past_1 = any(mask.peak > 1 and not mask.one_bit for mask in known.masks)
            mask_whites = [255] if past_1 else [255, 1]
        return [Scale(self.map_full, one, other) for one in map_whites for other in mask_whites]

    def stack(self, scale: Scale, protocol: Protocol) -> Stack:
        """The kernels' input, with the maps at the masks' size."""
        maps, masks = self.maps, self.masks
        if scale.map_white != scale.map_full:
            maps = cast(maps, "uint8") * (255 if scale.map_white == 1 else 1)
        if scale.mask_white:
            masks = levels.foreground(masks, protocol.mask_threshold, scale.mask_white)
        elif self.mask_peaks is not None:
            thresholds = cast(self.mask_peaks > 1, "uint8") * protocol.mask_threshold
            masks = masks > thresholds[:, None, None]
        return Stack(resize(maps, image_shape(masks), protocol), masks)


def prepare(
    maps: Array, masks: Array, options: Options, decoded_mask: MaskFacts | None = None
) -> Prepared:
    """Start on maps and masks shaped (images, height, width).

    `decoded_mask` has the facts of a single mask that was a Pillow image, and may have had colour.
    """
    backend = backend_for([maps, masks], options.backend, options.device)
    with backend.in_use():
        map_levels, map_facts = _start_maps(maps, image_shape(masks), backend, options)
        mask_levels, mask_peaks, mask_facts = _start_masks(masks, backend)

    def facts() -> Facts:
        found = map_facts()
        for number, mask in enumerate(mask_facts.result()):
            found.masks.setdefault(decoded_mask or mask, []).append(number)
        return found

    # The masks' facts are copied last, so the others have arrived when they have.
    pending = Pending(facts, mask_facts.ready)
    return Prepared(backend, map_levels, _integer_full(maps), mask_levels, mask_peaks, pending)


def _integer_full(maps: Array) -> int | None:
    kind = type_name(maps)
    if is_float(maps) or kind == "bool":
        return None
    return 65535 if kind == "uint16" else 255


def _start_maps(
    maps: Array, shape: tuple[int, int], backend: Backend, options: Options
) -> tuple[Array, Callable[[], Facts]]:
    """The levels, and a function that waits for their facts. `shape` is that of a mask."""
    full, logit_span = _integer_full(maps), None
    if options.logits:
        # On their way to NumPy, tensors first take the steps that torch takes in a test script.
        maps = backend.take(maps) if backend.name == "torch" else maps
        logit_span = fetch(levels.extremes(maps))
        maps = probabilities(maps, shape)
    maps = backend.take(maps)
    maps, ranges = (maps, []) if full == 65535 else levels.map_levels(maps, options.quantize)
    check_ranges = _start_check(ranges)
    peaks = fetch(levels.peaks(maps)) if full else None

    def facts() -> Facts:
        check_ranges()
        found = Facts()
        if peaks:
            found.maps = {MapFacts(peak, full == 65535) for peak in peaks.result().tolist()}
        if logit_span:
            low, high = logit_span.result()
            found.logits_outside_0_to_1 = bool(low.min() < 0 or high.max() > 1)
        return found

    return maps, facts


def _start_masks(
    masks: Array, backend: Backend
) -> tuple[Array, Array | None, Pending[list[MaskFacts]]]:
    """The masks and their peaks as `Prepared` holds them, and the facts of each mask."""
    kind, masks = type_name(masks), backend.take(masks)
    if kind == "bool":
        flags = levels.as_flags(masks)
        filled = fetch(levels.peaks(flags))

        def one_bit_facts() -> list[MaskFacts]:
            return [MaskFacts(255 * one, False, False, True) for one in filled.result().tolist()]

        return flags, None, Pending(one_bit_facts, filled.ready)

    masks, ranges = levels.mask_levels(masks, deep=kind == "uint16")
    check_ranges, on_device = _start_check(ranges), levels.mask_facts(masks)
    fetched = fetch(on_device)

    def facts() -> list[MaskFacts]:
        check_ranges()
        return [MaskFacts(*mask) for mask in fetched.result().T.tolist()]

    return masks, on_device[0], Pending(facts, fetched.ready)


def _start_check(ranges: list[levels.Range]) -> Callable[[], None]:
    """Start copying the ranges to the host. The function returned waits, and checks them."""
    copies = [fetch(span.extremes) for span in ranges]

    def check() -> None:
        for span, extremes in zip(ranges, copies, strict=True):
            replace(span, extremes=extremes.result()).check()

    return check
