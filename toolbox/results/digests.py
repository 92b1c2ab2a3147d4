"""Short digests, by which results recognise files and masks again."""

import hashlib
import json

import numpy as np

from toolbox.pixels.arrays import Flags


def of_bytes(*parts: bytes | memoryview) -> int:
    """The first 64 bits of SHA-256."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return int.from_bytes(digest.digest()[:8], "big")


def of_foreground(mask: Flags) -> int:
    """The same for a mask in any file format, and at any levels that give these pixels."""
    return of_bytes(str(mask.shape).encode(), np.packbits(mask).data)


def of_values(*values: object) -> str:
    """Of texts, numbers and lists of them."""
    return f"{of_bytes(json.dumps(values).encode()):016x}"
