"""From a file to its channels. Pixels are taken as stored: no gamma, no rotation."""

import io
import math
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from toolbox.errors import InputError
from toolbox.inputs import formats, png
from toolbox.pixels.levels import MAX_PIXELS, check_size

PILLOW_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP")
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


@dataclass(frozen=True)
class Raster:
    """A decoded image, before it is taken for a map, a mask, labels or a photograph."""

    #: One grey channel or three of colour, in the file's number type. With a palette, the indices.
    channels: list[NDArray[Any]]
    alpha: NDArray[Any] | None = None
    #: The red, green and blue of each index, as (3, 256).
    palette: NDArray[np.uint8] | None = None
    #: The file has one bit a pixel, which has become the levels 0 and 255.
    one_bit: bool = False

    def colours(self) -> list[NDArray[Any]]:
        """The channels, with a palette's indices replaced by their colours."""
        if self.palette is None:
            return self.channels
        is_grey = (self.palette == self.palette[0]).all()
        return [cv2.LUT(self.channels[0], table) for table in self.palette[: 1 if is_grey else 3]]


class _Strictly:
    """Makes Pillow refuse truncated files for as long as any thread is reading one of ours.

    Training code often sets `LOAD_TRUNCATED_IMAGES`, and a padded file would get a wrong score.
    Pillow has no such setting per call, so the last reader to leave sets it again.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._readers = 0
        self._was_lenient = False

    def __enter__(self) -> None:
        with self._lock:
            self._readers += 1
            if ImageFile.LOAD_TRUNCATED_IMAGES:
                self._was_lenient, ImageFile.LOAD_TRUNCATED_IMAGES = True, False

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._readers -= 1
            if self._was_lenient and not self._readers:
                self._was_lenient, ImageFile.LOAD_TRUNCATED_IMAGES = False, True


_strictly = _Strictly()


def read_bytes(path: str, count: int = -1) -> bytes:
    """A file's bytes, or its first `count`. A failure is an `InputError` that names the file."""
    try:
        with open(path, "rb", buffering=0) as stream:
            return stream.read(count)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; mend the link or permission") from None


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Puts the file's path before any `InputError` from within the block."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None


def count_pixels(path: str) -> int:
    """An image's size, without decoding it."""
    if header := png.read_header(read_bytes(path, png.HEADER_BYTES)):
        with naming(path):
            return _checked_pixels(header.height, header.width)
    data = read_bytes(path)
    with naming(path):
        if _is_array(path):
            return math.prod(_array(data).shape[:2])
        with _opened(data) as image:
            return image.height * image.width


def decode(path: str, data: bytes) -> Raster:
    """The image in `data`. The path only tells a `.npy` file from the rest."""
    if (header := png.read_header(data)) is not None:
        _checked_pixels(header.height, header.width)
        if header.plain and (levels := png.decode_plain(data, header)) is not None:
            return Raster([levels], one_bit=header.one_bit)
    if _is_array(path):
        return _from_planes(_array(data).transpose(2, 0, 1))
    with _opened(data) as image:
        if image.format != "MPO" and getattr(image, "is_animated", False):
            raise InputError("the file holds several pictures; save each as a file of its own")
        if image.format == "TIFF":
            undo = UNDO_ORIENTATION.get(image.getexif().get(ExifTags.Base.Orientation, 1))
            if undo is not None:
                return from_pillow(image.transpose(undo))
        return _sixteen_bit_colour(image, data) or from_pillow(image)


def from_pillow(image: Image.Image) -> Raster:
    """The channels of an image that Pillow has opened."""
    if image.mode == "1":
        return Raster([np.asarray(image.convert("L"))], one_bit=True)
    if image.mode == "I" and image.format in ("PNG", "PPM"):
        # Pillow widens these 16 bits to 32.
        return Raster([np.asarray(image).astype(np.uint16)])
    if image.mode == "P":
        return _with_palette(image)
    if image.mode in ("CMYK", "YCbCr", "PA"):
        image = image.convert("RGBA" if image.mode == "PA" else "RGB")
    if image.mode in ("RGB", "RGBA"):
        # Three times as quick as `split`.
        bands = (np.frombuffer(image.tobytes("raw", band), np.uint8) for band in image.mode)
        return _from_planes(band.reshape(image.height, image.width) for band in bands)
    return _from_planes(np.atleast_3d(np.asarray(image)).transpose(2, 0, 1))


def _with_palette(image: Image.Image) -> Raster:
    indices = np.asarray(image)
    colours = bytes(image.getpalette() or []).ljust(3 * 256, b"\0")
    palette = np.frombuffer(colours, np.uint8).reshape(256, 3).T.copy()
    alpha = None
    if isinstance(opacities := image.info.get("transparency"), bytes):
        alpha = np.frombuffer(opacities.ljust(256, b"\xff"), np.uint8)[indices]
    return Raster([indices], alpha, palette)


def _from_planes(planes: Iterable[NDArray[Any]]) -> Raster:
    """A second or a fourth plane is alpha."""
    native = [np.asarray(plane, plane.dtype.newbyteorder("="), order="C") for plane in planes]
    return Raster(native[:-1], native[-1]) if len(native) in (2, 4) else Raster(native)


def _sixteen_bit_colour(image: ImageFile.ImageFile, data: bytes) -> Raster | None:
    """Pillow would drop the low byte of 16-bit colour, so OpenCV reads it. None for other files."""
    if image.mode not in ("RGB", "RGBA") or not image.tile:
        return None
    decoder, _, _, arguments = image.tile[0]
    white = 65535 if ";16" in str(arguments) else 255
    if decoder.startswith("ppm") and isinstance(arguments, tuple):
        white = arguments[-1]
    if white <= 255:
        return None
    image.load()  # Pillow still checks that the file is whole.
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None or pixels.dtype != np.uint16:
        return None
    if white != 65535:
        pixels = np.round(pixels / white * 65535).astype(np.uint16)
    return _from_planes(pixels[..., channel] for channel in (2, 1, 0, 3)[: pixels.shape[2]])


@contextmanager
def _opened(data: bytes) -> Iterator[ImageFile.ImageFile]:
    """The image with only its header read. Pillow's failures in the block become `InputError`."""
    try:
        with _strictly, Image.open(io.BytesIO(data), formats=PILLOW_FORMATS) as image:
            _checked_pixels(image.height, image.width)
            yield image
    except (InputError, MemoryError):
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise TooLargeError(
            f"the image is far past the limit of {MAX_PIXELS:,} pixels; shrink or tile it"
        ) from None
    except UnidentifiedImageError:
        raise InputError(formats.why_unreadable(data)) from None
    except Exception as error:
        raise InputError(f"{formats.DAMAGED} ({error})") from None


def _checked_pixels(height: int, width: int) -> int:
    try:
        check_size(height, width)
    except InputError as error:
        raise TooLargeError(str(error)) from None
    return height * width


def _is_array(path: str) -> bool:
    return path.lower().endswith(".npy")


def _array(data: bytes) -> NDArray[Any]:
    """A `.npy` file as (height, width, channels). It is a view of the bytes: nothing is copied."""
    if not data.startswith(np.lib.format.MAGIC_PREFIX):
        raise InputError(formats.why_unreadable(data))
    stream = io.BytesIO(data)
    try:
        if np.lib.format.read_magic(stream) == (1, 0):
            shape, by_columns, dtype = np.lib.format.read_array_header_1_0(stream)
        else:
            shape, by_columns, dtype = np.lib.format.read_array_header_2_0(stream)
        if not dtype.hasobject:
            array = np.frombuffer(data, dtype, math.prod(shape), stream.tell())
    except (ValueError, OverflowError):
        raise InputError(formats.DAMAGED) from None
    if dtype.hasobject:
        raise InputError(
            "the file holds pickled objects, which are never loaded since they can run code; "
            "save a plain numeric array with numpy.save"
        )
    array = array.reshape(shape, order="F" if by_columns else "C")
    while array.ndim > 2 and len(array) == 1:
        array = array[0]
    array = array[..., None] if array.ndim == 2 else array
    if array.ndim != 3 or not 1 <= array.shape[2] <= 4 or dtype.kind not in "biuf":
        raise InputError(
            f"the array is {dtype} of shape {shape}; save numbers of shape (height, width)"
        )
    _checked_pixels(*array.shape[:2])
    return array
