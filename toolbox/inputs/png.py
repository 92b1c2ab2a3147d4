"""The short way through a plain grey PNG, which nearly every map and mask is.

The compressed rows go straight to Pillow's decoder. That skips Pillow's parsing of the other
chunks, which takes longer than decoding a small mask.
"""

import struct
import zlib
from typing import NamedTuple

import numpy as np
from PIL import Image

from toolbox.pixels.arrays import Levels

#: The signature, and the length and name of the header chunk, which always comes first.
_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_HEADER = struct.Struct(">IIBBxxBI")
_CHUNK = struct.Struct(">I4s")
#: The bytes that `read_header` needs.
HEADER_BYTES = len(_START) + _HEADER.size


class PngHeader(NamedTuple):
    height: int
    width: int
    one_bit: bool
    #: Grey, of 1 or 8 bits, and not interlaced.
    plain: bool


def read_header(data: bytes) -> PngHeader | None:
    """None unless the data starts as an undamaged PNG does."""
    if not data.startswith(_START) or len(data) < HEADER_BYTES:
        return None
    width, height, bits, colour, interlaced, checksum = _HEADER.unpack_from(data, len(_START))
    if zlib.crc32(data[len(_START) - 4 : HEADER_BYTES - 4]) != checksum:
        return None
    grey = colour == 0
    return PngHeader(height, width, grey and bits == 1, grey and bits in (1, 8) and not interlaced)


def decode_plain(data: bytes, header: PngHeader) -> Levels | None:
    """The levels of a plain PNG. None if it is animated or damaged, for Pillow to look into."""
    parts, position, name = [], HEADER_BYTES, b""
    while name != b"IEND":
        if name == b"acTL" or position + _CHUNK.size > len(data):
            return None
        length, name = _CHUNK.unpack_from(data, position)
        position += _CHUNK.size
        if name == b"IDAT":
            parts.append(data[position : position + length])
        position += length + 4  # Each chunk ends with a checksum.
    # PNG filters whole bytes, so eight 1-bit pixels decode as one 8-bit pixel.
    row_bytes = -(-header.width // 8) if header.one_bit else header.width
    try:
        image = Image.frombytes("L", (row_bytes, header.height), b"".join(parts), "zip", "L")
    except ValueError:
        return None
    rows = np.frombuffer(image.tobytes(), np.uint8).reshape(header.height, row_bytes)
    if not header.one_bit:
        return rows
    levels = np.unpackbits(rows, axis=1, count=header.width)
    return np.negative(levels, out=levels)  # In 8 bits, -1 is 255.
