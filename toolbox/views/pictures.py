"""Find a scored pair's files again, and read them as the protocol saw them."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from toolbox.errors import InputError
from toolbox.inputs import decoding
from toolbox.inputs.layout import Location
from toolbox.inputs.pairing import pair_up
from toolbox.jobs.in_memory import score
from toolbox.measures.pair import Mask, Pair
from toolbox.pixels.arrays import Flags, Levels
from toolbox.pixels.levels import foreground
from toolbox.pixels.resize import resize
from toolbox.protocols import Protocol
from toolbox.results.collection import Collection, Key
from toolbox.results.runs import Run

#: A score that was saved again by a spreadsheet may have lost its last digits.
SAME_SCORE = 1e-6


class Files(NamedTuple):
    map: str
    mask: str


@dataclass(frozen=True)
class Pictures:
    files: Files
    #: At the mask's size, and scaled to run from 0 to 1.
    map: NDArray[np.float32]
    mask: Flags


def image_names(run: Run) -> list[str]:
    """The images that `eval` scored. Other runs have no files to show, and so no names."""
    if run.details:
        return run.details.names  # Unlike `per_image`, this computes no score.
    return run.per_image.names if run.version and run.per_image else []


def location_of(run: Run) -> Location | None:
    """What `eval` was given, if the run records it."""
    try:
        return Location(**run.source or {})
    except TypeError:
        return None


def shrunk(image: NDArray[np.float32] | Levels, width: float, height: float) -> Levels:
    """An image of 0 to 255, as 8 bits, and no larger than that many pixels."""
    factor = min(1, width / image.shape[1], height / image.shape[0])
    size = [max(1, round(side * factor)) for side in (image.shape[1], image.shape[0])]
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return np.asarray(small.round().clip(0, 255), np.uint8)


class Album:
    """The pictures of some runs."""

    def __init__(self, runs: Collection) -> None:
        self._runs = runs
        #: For the runs that record only their top folders: the files, by image.
        self._paired: dict[Key, dict[str, Files]] = {}
        pair_again = cache(_pair_again)
        for key, run in runs.runs.items():
            if not run.has_statistics and (location := location_of(run)):
                # A fault in one method's folder must not cost the others their pictures.
                found = pair_again(location, run.dataset, None) or pair_again(
                    location, run.dataset, run.method
                )
                self._paired[key] = found.get(run.method, {})

    def pictures(self, key: Key, name: str) -> Pictures:
        """One image of a run.

        Raises:
            InputError: If the files are no longer those that were scored. It names no folder.
        """
        run, protocol = self._runs.runs[key], self._runs.origins[key].protocol
        files, noted = self._files(key, name), run.scores.noted
        try:
            levels = decoding.decode_map(files.map).with_white(noted.map_white)
            mask_levels = decoding.read_mask(files.mask)
        except InputError:
            raise InputError("the map or its mask can no longer be read") from None
        mask = foreground(mask_levels, protocol.mask_threshold, 1 if noted.zero_one_masks else 255)
        if not run.has_statistics:
            _check_score(run, name, levels, mask, protocol)
        (levels,) = resize(levels[None], mask.shape, protocol)
        scaled_by_level = Pair(levels, Mask(mask), protocol).scaled_by_level
        return Pictures(files, scaled_by_level.astype(np.float32)[levels], mask)

    def _files(self, key: Key, name: str) -> Files:
        if (run := self._runs.runs[key]).has_statistics:
            return Files(*run.files(name))
        if key not in self._paired:
            raise InputError("these results do not say where their images are")
        if name not in self._paired[key]:
            raise InputError("the map or its mask is no longer where it was scored")
        return self._paired[key][name]


def _pair_again(
    location: Location, dataset: str, method: str | None
) -> dict[str, dict[str, Files]]:
    """The files of a data set, by method and image. It is empty if the folders do not pair."""
    found: dict[str, dict[str, Files]] = {}
    with _unlogged(), suppress(InputError):
        methods = None if method is None else [method]
        plan = pair_up(
            location, Protocol(), methods=methods, datasets=[dataset], allow_missing=True
        )
        for group in plan.groups:
            for index in range(len(group.masks)):
                name, mask = plan.names[group.first + index], group.mask_path(index)
                for owner, path in group.map_paths(index).items():
                    found.setdefault(owner, {})[name] = Files(path, mask)
    return found


@contextmanager
def _unlogged() -> Iterator[None]:
    """Pairing lists every folder that it reads, which only `eval` should show."""
    log, nothing = logging.getLogger("toolbox"), logging.Filter("nothing")
    log.addFilter(nothing)
    try:
        yield
    finally:
        log.removeFilter(nothing)


def _check_score(run: Run, name: str, levels: Levels, mask: Flags, protocol: Protocol) -> None:
    """Format 1 has no digests of its files, so a change shows only in their scores."""
    assert run.per_image
    if 0 < levels.max() <= (1 if levels.itemsize == 1 else 255):
        return  # Alone, so dark a map would be read on another scale than within its run.
    saved, row = run.per_image.scores, run.per_image.names.index(name)
    names = [one for one in ("mae", "s_measure") if one in saved] or list(saved)[:1]
    now = score(levels, mask, protocol=protocol, metrics=names, backend="numpy")
    if not all(math.isclose(now[one], saved[one][row], abs_tol=SAME_SCORE) for one in names):
        raise InputError("the map or its mask has changed since it was scored")
