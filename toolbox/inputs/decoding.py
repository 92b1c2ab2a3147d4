"""Image files as integer levels. Pixels are taken as stored: no gamma, no rotation."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from toolbox.errors import InputError
from toolbox.pixels.arrays import Levels, is_float
from toolbox.pixels.levels import MAX_PIXELS, check_size, map_levels, mask_foreground

FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP")
#: MATLAB's rgb2gray.
GREY_WEIGHTS = (0.29893602129377539, 0.58704307445112125, 0.11402090425510336)
#: Lossy formats tint a grey picture by a level or two. More than this many levels is colour.
TINT = 8
#: Pillow turns a TIFF, alone among formats, as its orientation tag says. These turn it back.
UNDO_ORIENTATION = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


class TooLargeError(InputError):
    """A file's header promises more pixels than the limit."""


class Header(NamedTuple):
    pixels: int
    one_bit: bool


@contextmanager
def strictly() -> Iterator[None]:
    """Training code often tells Pillow to pad truncated files. That would be a wrong score."""
    lenient, ImageFile.LOAD_TRUNCATED_IMAGES = ImageFile.LOAD_TRUNCATED_IMAGES, False
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"PIL\.")
            yield
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = lenient


@contextmanager
def _opened(path: str) -> Iterator[Image.Image | NDArray[Any]]:
    """The file with only its header read. Any fault within the block comes out naming the file."""
    try:
        if path.lower().endswith(".npy"):
            array = _mapped_array(path)
            _check_header(*array.shape[:2])
            yield array
        else:
            with open(path, "rb") as stream, Image.open(stream, formats=FORMATS) as image:
                _check_header(image.height, image.width)
                yield image
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    except Image.DecompressionBombError:
        raise TooLargeError(
            f"{path}: the image is far past the limit of {MAX_PIXELS:,} pixels; shrink or tile it"
        ) from None
    except UnidentifiedImageError:
        raise InputError(
            f"{path}: the file is empty, or not an image that can be read; save it again as PNG"
        ) from None
    except MemoryError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{path}: {error.strerror}; mend the link or permission") from None
        raise InputError(
            f"{path}: the file is truncated or damaged ({error}); copy or save it again"
        ) from None


def _check_header(height: int, width: int) -> None:
    try:
        check_size(height, width)
    except InputError as error:
        raise TooLargeError(str(error)) from None


def _mapped_array(path: str) -> NDArray[Any]:
    """As (height, width, channels). Mapping never unpickles, and reads no more than the header."""
    try:
        array: NDArray[Any] = np.lib.format.open_memmap(path, mode="r")
    except ValueError:
        raise InputError(
            "the file is pickled, truncated or not a .npy array, and pickles are never loaded "
            "since they can run code; save a plain numeric array with numpy.save"
        ) from None
    stored = array.shape
    while array.ndim > 2 and len(array) == 1:
        array = array[0]
    array = array[..., None] if array.ndim == 2 else array
    if array.ndim != 3 or array.shape[2] > 4 or array.dtype.kind not in "biuf":
        raise InputError(
            f"the array is {array.dtype} of shape {stored}; save numbers of shape (height, width)"
        )
    return array


def read_header(path: str) -> Header:
    with _opened(path) as image:
        if isinstance(image, np.ndarray):
            return Header(image.shape[0] * image.shape[1], False)
        return Header(image.height * image.width, image.mode == "1")


def _channels(
    image: Image.Image | NDArray[Any], path: str, indices: bool = False
) -> list[NDArray[Any]]:
    """One grey or three colour channels, in the file's own number type."""
    planes = _planes(image, path, indices)
    channels = [np.asarray(one, one.dtype.newbyteorder("="), order="C") for one in planes]
    if len(channels) in (2, 4):
        alpha = channels.pop()
        if alpha.min() != alpha.max() and all(one.min() == one.max() for one in channels):
            raise InputError("the picture is in the alpha channel alone; save that channel as grey")
    return channels


def _planes(image: Image.Image | NDArray[Any], path: str, indices: bool) -> list[NDArray[Any]]:
    if isinstance(image, np.ndarray):
        return [np.array(plane) for plane in image.transpose(2, 0, 1)]
    if image.format != "MPO" and getattr(image, "is_animated", False):
        raise InputError("the file holds several pictures; save each as a file of its own")
    undo = None
    if image.format == "TIFF":
        undo = UNDO_ORIENTATION.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    if image.mode in ("RGB", "RGBA") and ";16" in str(getattr(image, "tile", "")[:1]):
        # Pillow would drop the low byte of 16-bit colour. It still checks that the file is whole.
        image.load()
        deep = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
        if deep is not None and deep.dtype == np.uint16 and undo is None:
            return [deep[..., channel] for channel in (2, 1, 0, 3)[: deep.shape[2]]]
    if undo is not None:
        image = image.transpose(undo)
    if image.mode == "1":
        image = image.convert("L")
    elif image.mode in ("CMYK", "YCbCr") or (image.mode in ("P", "PA") and not indices):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    return [np.asarray(band) for band in (image.split() if len(image.getbands()) > 1 else [image])]


def _all_equal(channels: list[NDArray[Any]]) -> bool:
    return all(np.array_equal(channels[0], other) for other in channels[1:])


def _as_map(channel: NDArray[Any]) -> Levels:
    stack, ranges = map_levels(channel[None])
    for span in ranges:
        span.check()
    levels: Levels = stack[0]
    if levels.itemsize == 2 and np.array_equal(levels, (levels >> 8) * 257):
        # An 8-bit map saved in 16 bits.
        return (levels >> 8).astype(np.uint8)
    return levels


def read_map(path: str) -> Levels:
    """The first channel, as uint8 or uint16."""
    with _opened(path) as image:
        channels = _channels(image, path)
        if not _all_equal(channels):
            first, *others = (_as_mask(channel) for channel in channels)
            if any(cv2.absdiff(first, other).max() > TINT for other in others):
                raise InputError(
                    "the map is in colour, like a heat map, an overlay or a photograph; "
                    "save the grey map itself"
                )
        return _as_map(channels[0])


def _as_mask(channel: NDArray[Any]) -> Levels:
    if channel.dtype == np.uint8:
        return channel
    for span in mask_foreground(channel[None], 0)[1]:
        span.check()
    peak = channel.max()
    if channel.dtype == np.uint16 and peak > 255:
        return cv2.convertScaleAbs(channel, alpha=1 / 257)
    if channel.dtype == bool or (is_float(channel) and peak < 255):
        return _as_map(channel)
    return channel.astype(np.uint8)


def read_mask(path: str) -> Levels:
    """Grey levels as uint8. Whether 1 or 255 is white is a question for the whole data set."""
    with _opened(path) as image:
        channels = [_as_mask(channel) for channel in _channels(image, path)]
        if _all_equal(channels):
            return channels[0]
        grey = np.full(channels[0].shape, 0.5)
        for weight, channel in zip(GREY_WEIGHTS, channels, strict=True):
            grey += weight * channel
        return grey.astype(np.uint8)


def read_labels(path: str) -> NDArray[Any]:
    """Class labels. A palette file is read by its indices, and a 1-bit file as 0 and 1."""
    with _opened(path) as image:
        mode = image.mode if isinstance(image, Image.Image) else None
        channels = _channels(image, path, indices=True)
        if not _all_equal(channels):
            raise InputError("the labels are colours; save class indices, as a grey or palette PNG")
        if is_float(channels[0]):
            raise InputError("the labels are floats; save class indices as integers")
        return channels[0] // 255 if mode == "1" else channels[0]


def read_lines(path: str) -> list[str]:
    """The lines of a list, without blank ones."""
    try:
        with open(path, encoding="utf-8-sig") as stream:
            lines = [line.strip() for line in stream if line.strip()]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: the file is not UTF-8 text; save it as UTF-8") from None
    if not lines:
        raise InputError(f"{path}: the list is empty; give one name a line")
    return lines
