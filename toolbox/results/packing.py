"""One image's statistics as a few hundred bytes, without loss. This layout is part of format 2.

A record is two lists of unsigned integers:
1. 36 of 64 bits: the 24 moments; the least and the greatest level; the levels of 0 and 1; and the
   pixels of each class that pass the fixed and the adaptive threshold, first for F and then for E.
2. 4 × thresholds of 32 bits: for each class the pixels between a threshold and the next, and
   then for each class the ties, which are the pixels on a threshold that E leaves out. A tie is
   written as 0 for none, 1 for all the pixels up to the next threshold, or else their count + 1.
Each list has the lowest byte of all its numbers first, then the next byte of all, and so on, so
that long runs of 0 arise. Those at the end are dropped, and the rest is compressed as raw DEFLATE.
"""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toolbox.measures.counting import CURVE, FIXED, ImageStatistics
from toolbox.pixels.arrays import Floats

_HEAD_BYTES = 36 * 8
#: A small window, little memory and fixed codes: all else takes longer to set up than it saves.
_WINDOW_BITS, _MEMORY_LEVEL = -9, 3


def pack(statistics: ImageStatistics) -> list[bytes]:
    """The sums of weighted F are left out. They are floats, and not every run has them."""
    pairs = len(statistics.low)
    passing, for_e = (
        one.astype(np.int32) for one in (statistics.passing, statistics.passing_for_e)
    )
    head = np.column_stack(
        [
            statistics.moments.reshape(pairs, -1),
            *(statistics.low, statistics.high, statistics.zero_level, statistics.one_level),
            *passing[..., FIXED:],
            *for_e[..., FIXED:],
        ]
    )
    between = passing[..., CURVE]
    ties = between - for_e[..., CURVE]
    between[..., :-1] -= between[..., 1:]
    ties += ties > 0
    ties[ties == between + 1] = 1
    body = np.concatenate([*between, *ties], axis=1)
    rows = np.concatenate([_planes(head, "<u8"), _planes(body, "<u4")], axis=1)
    return [_deflate(row.tobytes().rstrip(b"\0")) for row in rows]


def unpack(
    records: Sequence[bytes | memoryview], weighted_sums: Floats, thresholds: int
) -> ImageStatistics:
    """`weighted_sums` has the two sums of weighted F for each record."""
    pairs, plane = len(records), 4 * thresholds
    parts = [zlib.decompress(record, _WINDOW_BITS, 4096) for record in records]
    planes = max(1, -((_HEAD_BYTES - max(map(len, parts))) // plane))
    joined = b"".join([part.ljust(_HEAD_BYTES + planes * plane, b"\0") for part in parts])
    rows = np.frombuffer(joined, np.uint8).reshape(pairs, -1)
    head = _numbers(rows[:, :_HEAD_BYTES].reshape(pairs, 8, -1), np.int64)
    body = _numbers(rows[:, _HEAD_BYTES:].reshape(pairs, planes, plane), np.int32)
    between, ties = body.reshape(pairs, 2, 2, thresholds).transpose(1, 2, 0, 3)
    on_curve = np.cumsum(between[..., ::-1], axis=-1, dtype=np.int32)[..., ::-1]
    passing = np.empty((2, 2, pairs, thresholds + 2))
    passing[0, ..., CURVE] = on_curve
    passing[1, ..., CURVE] = on_curve - np.maximum(ties - 1, (ties == 1) * between)
    passing[..., FIXED:] = head[:, 28:].reshape(pairs, 2, 2, 2).transpose(1, 2, 0, 3)
    return ImageStatistics(
        moments=head[:, :24].reshape(pairs, 4, 2, 3),
        low=head[:, 24],
        high=head[:, 25],
        zero_level=head[:, 26],
        one_level=head[:, 27],
        passing=passing[0],
        passing_for_e=passing[1],
        object_error=weighted_sums[:, 0],
        background_discount=weighted_sums[:, 1],
    )


def _deflate(content: bytes) -> bytes:
    packer = zlib.compressobj(1, zlib.DEFLATED, _WINDOW_BITS, _MEMORY_LEVEL, zlib.Z_FIXED)
    return packer.compress(content) + packer.flush()


def _planes(numbers: NDArray[Any], dtype: str) -> NDArray[np.uint8]:
    digits = np.ascontiguousarray(numbers, dtype).view(np.uint8).reshape(*numbers.shape, -1)
    return digits.transpose(0, 2, 1).reshape(len(numbers), -1)


def _numbers(planes: NDArray[np.uint8], dtype: type[np.signedinteger[Any]]) -> NDArray[Any]:
    """From bytes by (record, place, number)."""
    numbers = planes[:, -1].astype(dtype)
    for place in range(planes.shape[1] - 2, -1, -1):
        numbers <<= 8
        numbers |= planes[:, place]
    return numbers
