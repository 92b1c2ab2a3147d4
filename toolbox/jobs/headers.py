"""What must be known about the files before scoring: their sizes, and what is white in a mask."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from toolbox.errors import InputError, counted, listing
from toolbox.inputs import decoding
from toolbox.inputs.pairing import Plan
from toolbox.jobs import workers
from toolbox.jobs.distributed import Ranks

T = TypeVar("T")

FILES_PER_TASK = 256


@dataclass(frozen=True, slots=True)
class Item:
    """One mask of the plan, with its maps."""

    group: int
    index: int
    #: Of the largest of its files.
    pixels: int
    one_bit_mask: bool


@contextmanager
def reading_many() -> Iterator[None]:
    """The libraries' settings for a job in which every core already has a worker."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(0)
    # Freeing one large block teaches glibc to keep image-sized blocks, instead of asking the
    # kernel for fresh pages for each.
    np.empty(31 * 2**20, np.uint8)
    try:
        with threadpool_limits(1, "blas"), decoding.strictly():
            yield
    finally:
        cv2.setNumThreads(threads)


def refuse_unreadable(faults: Sequence[str]) -> None:
    if unique := sorted(set(faults)):
        raise InputError(listing(f"{counted(len(unique), 'file')} cannot be scored:", unique))


def in_pieces(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def read_headers(plan: Plan, ranks: Ranks, worker_count: int) -> list[Item]:
    """This rank's share of the images. One past the pixel limit ends the job here.

    Other faults wait for decoding, which finds more, so that one message can list them all.
    """

    def read(places: Sequence[tuple[int, int]]) -> tuple[list[Item], list[InputError]]:
        items, faults = [], []
        for number, index in places:
            group, found = plan.groups[number], []
            for path in [group.mask_path(index), *group.map_paths(index).values()]:
                try:
                    found.append(decoding.read_header(path))
                except InputError as fault:
                    found.append(decoding.Header(1, False))
                    faults.append(fault)
            items.append(Item(number, index, max(found).pixels, found[0].one_bit))
        return items, faults

    places = [
        (number, index)
        for number, group in enumerate(plan.groups)
        for index in range(len(group.masks))
        if any(names[index] for _, names in group.maps.values())
    ][ranks.own :: ranks.count]
    files_each = 1 + max(len(group.maps) for group in plan.groups)
    tasks = in_pieces(places, max(1, FILES_PER_TASK // files_each))
    with workers.run(read, tasks, min(worker_count, len(tasks) // 2)) as results:
        found = list(results)
    faults = [fault for _, some in found for fault in some]
    if any(isinstance(fault, decoding.TooLargeError) for fault in faults):
        refuse_unreadable(list(map(str, faults)))
    return sorted((item for items, _ in found for item in items), key=lambda i: (i.group, i.index))


def mask_peaks(plan: Plan, items: Sequence[Item], worker_count: int) -> dict[str, int]:
    """Per data set: 0 if no mask has a level above 0, 1 if none has one above 1, and else 255."""

    def peak(paths: Sequence[str]) -> int:
        highest = 0
        for path in paths:
            with suppress(InputError):  # Scoring reports it.
                highest = max(highest, int(decoding.read_mask(path).max()))
            if highest > 1:
                return 255
        return highest

    paths: dict[str, list[str]] = {group.dataset: [] for group in plan.groups}
    for item in items:
        if not item.one_bit_mask:
            group = plan.groups[item.group]
            paths[group.dataset].append(group.mask_path(item.index))
    peaks = {}
    for dataset, masks in paths.items():
        # Nearly always the first mask settles it, and no worker need start.
        peaks[dataset] = peak(masks[:1])
        tasks = in_pieces(masks[1:], 32) if peaks[dataset] < 255 else []
        with workers.run(peak, tasks, min(worker_count, len(tasks))) as results:
            for found in results:
                peaks[dataset] = max(peaks[dataset], found)
                if found == 255:
                    break
    return peaks
