"""What a run keeps of each image: its name, its files, its size and its statistics.

All of it is a few plain arrays, which go into `statistics.npz` as they are:

| Array | Holds |
|---|---|
| `text` | Compressed JSON: the scored images' names and map files, and all masks' names and files |
| `masks` | A row of `MASK_ROW` for each mask that was chosen, whether it was scored or not |
| `images` | A row of `IMAGE_ROW` for each scored image |
| `records` | The images' statistics end to end, as `packing` describes them |
| `score.<name>`, `curve.<name>` | Each image's values that the statistics cannot give |

A run of format 1 has only the names and the scores.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toolbox.measures.counting import ImageStatistics
from toolbox.pixels.arrays import Floats
from toolbox.protocols import Protocol
from toolbox.results import digests, packing

Arrays = dict[str, NDArray[Any]]

MASK_ROW = np.dtype([("file", "<u8"), ("foreground", "<u8"), ("size", "<u4", 3)])
#: The sums of weighted F are NaN if they were not taken.
IMAGE_ROW = np.dtype([("file", "<u8"), ("bytes", "<u4"), ("weighted", "<f8", 2)])
_SCORE, _CURVE = "score.", "curve."


@dataclass(frozen=True, eq=False)
class Masks:
    """Masks of one data set."""

    names: list[str]
    #: Relative to the data set's folder.
    files: list[str]
    #: The digests of each file and of its foreground, and its height, width and object area.
    rows: NDArray[Any]

    @cached_property
    def foregrounds(self) -> dict[str, int]:
        return dict(zip(self.names, self.rows["foreground"].tolist(), strict=True))

    def digest(self, names: Sequence[str] | None = None) -> str:
        """What identifies these masks, or the named ones, in any file format."""
        chosen = self.names if names is None else names
        return digests.of_values(sorted((n.casefold(), self.foregrounds[n]) for n in chosen))

    def only(self, names: set[str]) -> Masks:
        rows = [row for row, name in enumerate(self.names) if name in names]
        return Masks([self.names[r] for r in rows], [self.files[r] for r in rows], self.rows[rows])


class Details:
    """One run's arrays. They are loaded when they are first needed."""

    def __init__(
        self,
        protocol: Protocol,
        source: Arrays | Callable[[], Arrays],
        digest: str | None = None,
        has_statistics: bool = False,
    ) -> None:
        """With a function that loads the arrays, say here what may be asked without loading."""
        self.has_statistics = has_statistics if callable(source) else "records" in source
        self.protocol, self._source, self._digest = protocol, source, digest

    @classmethod
    def of(
        cls,
        protocol: Protocol,
        names: list[str],
        values: Mapping[str, Floats],
        masks: Masks | None = None,
        map_files: Sequence[str] = (),
        map_digests: Sequence[int] = (),
        records: Sequence[bytes | memoryview] = (),
        weighted_sums: Floats | None = None,
    ) -> Details:
        """`values` are the scores and curves to keep as they are, with a row for each name."""
        text = [names, list(map_files), *([masks.names, masks.files] if masks else [[], []])]
        arrays: Arrays = {"text": np.frombuffer(zlib.compress(json.dumps(text).encode()), np.uint8)}
        if masks:
            arrays["masks"] = masks.rows
        if records:
            arrays["images"] = images = np.empty(len(names), IMAGE_ROW)
            images["file"] = np.array(map_digests, np.uint64)
            images["bytes"] = list(map(len, records))
            images["weighted"] = np.nan if weighted_sums is None else weighted_sums
            arrays["records"] = np.frombuffer(b"".join(records), np.uint8)
        return cls(protocol, arrays | _named_arrays(values))

    def arrays(self) -> Arrays:
        """For one pass over them, such as saving: arrays that were not in memory do not stay."""
        return self._source() if callable(self._source) else self._source

    def for_one_pass(self) -> Details:
        """A copy that takes what it loads with it when it is dropped."""
        return Details(self.protocol, self._source, self._digest, self.has_statistics)

    @cached_property
    def _arrays(self) -> Arrays:
        self._source = self.arrays()
        return self._source

    @property
    def digest(self) -> str:
        """Names these arrays in `statistics.npz`."""
        if self._digest is None:
            parts = {name: digests.of_bytes(one.tobytes()) for name, one in self._arrays.items()}
            self._digest = digests.of_values(sorted(parts.items()))
        return self._digest

    @cached_property
    def _text(self) -> list[list[str]]:
        text: list[list[str]] = json.loads(zlib.decompress(self._arrays["text"].tobytes()))
        return text

    @property
    def names(self) -> list[str]:
        return self._text[0]

    @cached_property
    def row_of(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.names)}

    @cached_property
    def masks(self) -> Masks | None:
        rows = self._arrays.get("masks")
        return None if rows is None else Masks(self._text[2], self._text[3], rows)

    def map_file(self, name: str) -> tuple[str, int]:
        """Relative to the method's folder, with its digest."""
        row = self.row_of[name]
        return self._text[1][row], int(self._arrays["images"]["file"][row])

    @property
    def weighted_sums(self) -> Floats:
        return self._arrays["images"]["weighted"]

    @property
    def has_weighted_sums(self) -> bool:
        return self.has_statistics and not np.isnan(self.weighted_sums[0, 0])

    @cached_property
    def values(self) -> dict[str, Floats]:
        """The scores and curves that are kept as they are."""
        kept = (name for name in self._arrays if name.startswith((_SCORE, _CURVE)))
        return {name.partition(".")[2]: self._arrays[name] for name in kept}

    def statistics(self, rows: Sequence[int]) -> ImageStatistics:
        weighted_sums = self.weighted_sums[rows]
        return packing.unpack(self._records(rows), weighted_sums, self.protocol.thresholds)

    def _records(self, rows: Sequence[int]) -> list[memoryview]:
        content, starts = self._arrays["records"].data, self._starts
        return [content[starts[row] : starts[row + 1]] for row in rows]

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *np.cumsum(self._arrays["images"]["bytes"], dtype=np.int64).tolist()]

    def only(self, names: set[str]) -> Details:
        """Of a run with statistics, the part on those images."""
        assert self.masks is not None
        rows = [row for row, name in enumerate(self.names) if name in names]
        images = self._arrays["images"][rows]
        return Details.of(
            self.protocol,
            [self.names[row] for row in rows],
            {name: values[rows] for name, values in self.values.items()},
            self.masks.only(names),
            [self._text[1][row] for row in rows],
            images["file"].tolist(),
            self._records(rows),
            images["weighted"],
        )

    def with_weighted_sums(self, sums: Floats) -> Details:
        images = self._arrays["images"].copy()
        images["weighted"] = sums
        return Details(self.protocol, self._arrays | {"images": images})

    def with_values(self, values: Mapping[str, Floats]) -> Details:
        return Details(self.protocol, self._arrays | _named_arrays(values)) if values else self


def _named_arrays(values: Mapping[str, Floats]) -> Arrays:
    return {
        (_SCORE if one.ndim == 1 else _CURVE) + name: np.ascontiguousarray(one, "<f8")
        for name, one in values.items()
    }
