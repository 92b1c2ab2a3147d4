"""Image files as maps, masks and class labels.

Each reader takes a file's path, and its bytes if the caller has read them already. A file that
cannot be read so raises `InputError`, which names it, the cause and the fix.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from toolbox.errors import InputError
from toolbox.inputs import rasters
from toolbox.inputs.guards import MapFacts, MaskFacts
from toolbox.inputs.rasters import Raster
from toolbox.pixels.arrays import Levels, is_float
from toolbox.pixels.levels import Range, map_levels, mask_facts, mask_levels

T = TypeVar("T")

#: MATLAB's rgb2gray.
GREY_WEIGHTS = (0.29893602129377539, 0.58704307445112125, 0.11402090425510336)
#: Lossy formats tint a grey picture by a level or two. More than this many levels is colour.
TINT = 8
#: Channels further apart than this are an object's colour, and not JPEG's noise around one.
OBJECT_COLOUR = 40
#: The blurred rim of a bright object is darker than the object, for up to this many pixels.
RIM = 3
#: An image with no more colours than this holds labels, not a picture.
FEW_COLOURS = 16


class DecodedMap(NamedTuple):
    #: uint8 or uint16.
    levels: Levels
    facts: MapFacts

    def with_white(self, white: int | None) -> Levels:
        """The levels on their full scale, given the run's white from `guards.map_white`."""
        if white is None or not self.facts.peak:
            return self.levels
        return self.levels.astype(np.uint8) * np.uint8(255 // white)


class DecodedMask(NamedTuple):
    #: Grey, as uint8. Whether 1 or 255 is white is decided for the whole data set.
    levels: Levels
    facts: MaskFacts


def read_map(path: str, data: bytes | None = None) -> Levels:
    """A map's levels, as uint8 or uint16."""
    return decode_map(path, data).levels


def read_mask(path: str, data: bytes | None = None) -> Levels:
    """A mask's grey levels, as uint8."""
    return decode_mask(path, data).levels


def decode_map(path: str, data: bytes | None = None) -> DecodedMap:
    """A map's levels, with what the guards need to know about it."""
    return _read(_map, path, data)


def decode_mask(path: str, data: bytes | None = None) -> DecodedMask:
    """A mask's levels, with what the guards need to know about it."""
    return _read(_mask, path, data)


def read_labels(path: str, data: bytes | None = None) -> NDArray[Any]:
    """Class labels. A palette file is read by its indices, and a 1-bit file as 0 and 1."""
    return _read(_labels, path, data)


def read_photo(
    path: str, data: bytes | None = None, shape: tuple[int, ...] | None = None
) -> NDArray[np.uint8]:
    """A photograph as 8-bit RGB. With `shape`, its mask's, any other size is refused."""
    photo = _read(_photo, path, data)
    if shape is not None and photo.shape[:2] != shape:
        raise InputError(
            f"{path}: the photograph is {photo.shape[1]} x {photo.shape[0]} and its mask "
            f"{shape[1]} x {shape[0]}; give the photograph that the mask was drawn on"
        )
    return photo


def map_of(image: Image.Image) -> DecodedMap:
    """An image that Pillow has opened, as `decode_map` would read its file."""
    return _map(rasters.from_pillow(image))


def mask_of(image: Image.Image) -> DecodedMask:
    """An image that Pillow has opened, as `decode_mask` would read its file."""
    return _mask(rasters.from_pillow(image))


def _read(interpret: Callable[[Raster], T], path: str, data: bytes | None) -> T:
    data = rasters.read_bytes(path) if data is None else data
    with rasters.naming(path):
        return interpret(rasters.decode(path, data))


def _map(raster: Raster) -> DecodedMap:
    channels = _without_alpha(raster)
    stored = channels[0]
    if not _all_equal(channels):
        colours = [_eight_bits(channel) for channel in channels]
        if _colourfulness(colours).max() > TINT:
            return DecodedMap(_binary_from_colours(colours), MapFacts(0))
    elif raster.palette is not None and len(channels) == 3 and _is_two_tone(stored):
        # In a palette of class colours, grey is one more colour.
        return DecodedMap(_binary_from_colours(channels), MapFacts(0))
    levels = _checked(*map_levels(stored[None]))
    has_own_scale = raster.one_bit or stored.dtype.kind in "bf"
    facts = MapFacts(0 if has_own_scale else int(levels.max()), levels.itemsize == 2)
    if facts.sixteen_bit and np.array_equal(levels, (levels >> 8) * 257):
        # An 8-bit map saved in 16 bits.
        levels = (levels >> 8).astype(np.uint8)
    return DecodedMap(levels, facts)


def _binary_from_colours(channels: list[Levels]) -> Levels:
    """Black and one colour, as tools for segmentation save a binary map, become 0 and 255."""
    counted = Image.fromarray(np.dstack(channels)).getcolors(FEW_COLOURS)
    if counted is None:
        raise InputError(
            "the map is in colour, like a heat map, an overlay or a photograph; "
            "save the grey map itself"
        )
    if (count := sum(colour != (0, 0, 0) for _, colour in counted)) > 1:
        raise InputError(
            f"the map holds labels, in {count} colours besides black; save the object as white "
            "on black, or score class labels with `seg`"
        )
    levels: Levels = np.any(channels, axis=0) * np.uint8(255)
    return levels


def _mask(raster: Raster) -> DecodedMask:
    if raster.palette is not None and raster.alpha is None:
        # Working on the palette's 256 colours is quicker than on the pixels.
        colours, indices = list(raster.palette), raster.channels[0]
        tables = _grey(colours), _colourfulness(colours)
        return _coloured_mask(*(cv2.LUT(indices, table) for table in tables))
    stored = _without_alpha(raster)
    channels = [_eight_bits(channel) for channel in stored]
    if raster.one_bit or stored[0].dtype == bool:
        peak = int(channels[0].max())
        return DecodedMask(channels[0], MaskFacts(peak, False, False, one_bit=True))
    if _all_equal(channels):
        return DecodedMask(channels[0], _mask_facts(channels[0]))
    return _coloured_mask(_grey(channels), _colourfulness(channels))


def _coloured_mask(grey: Levels, colourfulness: Levels) -> DecodedMask:
    facts, coloured = _mask_facts(grey), colourfulness > OBJECT_COLOUR
    if coloured.all() and grey.min() < grey.max():
        # Saved through a colour map, as `plt.imsave` does: the darkest colour is the background.
        coloured = grey > int(grey.min()) + TINT
    if coloured.any():
        brightest_nearby = cv2.dilate(grey, np.ones((2 * RIM + 1, 2 * RIM + 1), np.uint8))
        darkest = cv2.minMaxLoc(brightest_nearby, coloured.view(np.uint8))[0]
        facts = facts._replace(darkest_colour=int(darkest))
    return DecodedMask(grey, facts)


def _grey(channels: list[Levels]) -> Levels:
    weighted = np.full(channels[0].shape, 0.5)
    for weight, channel in zip(GREY_WEIGHTS, channels, strict=True):
        weighted += weight * channel
    return weighted.astype(np.uint8)


def _mask_facts(levels: Levels) -> MaskFacts:
    peak, has_one, has_grey = mask_facts(levels[None])[:, 0].tolist()
    return MaskFacts(peak, bool(has_one), bool(has_grey))


def _labels(raster: Raster) -> NDArray[Any]:
    labels = raster.channels[0]
    if raster.palette is not None:
        first, *others = raster.colours()
        if not others and not np.array_equal(first, labels):
            where = (first != labels).argmax()
            raise InputError(
                f"the palette is grey and shows index {labels.flat[where]} as level "
                f"{first.flat[where]}, so either could be the label; save the labels as a grey "
                "PNG without a palette, or with a palette of colours"
            )
    elif not _all_equal(_without_alpha(raster)):
        raise InputError("the labels are colours; save class indices, as a grey or palette PNG")
    if is_float(labels):
        raise InputError("the labels are floats; save class indices as integers")
    return labels // 255 if raster.one_bit else labels


def _photo(raster: Raster) -> NDArray[np.uint8]:
    channels = [_eight_bits(channel) for channel in raster.colours()]
    return np.dstack(channels * 3 if len(channels) == 1 else channels)


def _without_alpha(raster: Raster) -> list[NDArray[Any]]:
    """The image's colours, unless its alpha channel could be the map or the mask instead."""
    channels = raster.colours()
    if raster.alpha is None or np.ptp(alpha := _eight_bits(raster.alpha)) <= TINT:
        return channels
    picture = np.max([_eight_bits(channel) for channel in channels], axis=0)
    if picture.min() == picture.max():
        raise InputError("the picture is in the alpha channel alone; save that channel as grey")
    repeats_picture = np.abs(picture / picture.max() - alpha / alpha.max()).max() <= TINT / 255
    if repeats_picture or _alpha_follows_colour(raster):
        return channels
    raise InputError(
        "the file is a cut-out: its alpha channel differs from its picture, and either could be "
        "meant; save the right one alone, as grey"
    )


def _alpha_follows_colour(raster: Raster) -> bool:
    """A palette in which each colour has one opacity keeps nothing of its own in its alpha."""
    if raster.palette is None:
        return False
    used = raster.palette.T[np.bincount(raster.channels[0].ravel(), minlength=256).nonzero()]
    return len(np.unique(used, axis=0)) == len(used)


def _all_equal(channels: list[NDArray[Any]]) -> bool:
    return all(np.array_equal(channels[0], other) for other in channels[1:])


def _is_two_tone(levels: Levels) -> bool:
    """Whether the image has one level at most besides black."""
    return not np.any((levels > 0) & (levels < levels.max()))


def _colourfulness(channels: list[Levels]) -> Levels:
    """How far each pixel's other channels lie from its first."""
    first, second, third = channels
    return np.maximum(cv2.absdiff(first, second), cv2.absdiff(first, third))


def _eight_bits(channel: NDArray[Any]) -> Levels:
    return channel if channel.dtype == np.uint8 else _checked(*mask_levels(channel[None]))


def _checked(stack: Levels, ranges: list[Range]) -> Levels:
    """The one image of a stack, if its values were in range."""
    for span in ranges:
        span.check()
    levels: Levels = stack[0]
    return levels
