"""What must be known about the files before scoring: their sizes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from toolbox.errors import InputError, counted, listing
from toolbox.inputs import rasters
from toolbox.inputs.plan import Plan
from toolbox.jobs import workers
from toolbox.jobs.distributed import Ranks

T = TypeVar("T")

#: A header takes some microseconds, so only many of them repay starting a worker.
FILES_PER_TASK = 2048


@dataclass(frozen=True, slots=True)
class Item:
    """One mask of the plan, with its maps."""

    group: int
    index: int
    #: Of the largest of its files.
    pixels: int


def refuse_unreadable(faults: Sequence[str]) -> None:
    if unique := sorted(set(faults)):
        raise InputError(listing(f"{counted(len(unique), 'file')} cannot be scored:", unique))


def in_pieces(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def read_headers(
    plan: Plan, ranks: Ranks, worker_count: int, *, unpaired: bool = False
) -> list[Item]:
    """This rank's share of the images. One past the pixel limit ends the job here.

    With `unpaired`, the masks that no method has a map for are among them.
    Other faults wait for decoding, which finds more, so that one message can list them all.
    """

    def read(places: Sequence[tuple[int, int]]) -> tuple[list[Item], list[InputError]]:
        items, faults = [], []
        for number, index in places:
            group, found = plan.groups[number], []
            for path in [group.mask_path(index), *group.map_paths(index).values()]:
                try:
                    found.append(rasters.count_pixels(path))
                except InputError as fault:
                    faults.append(fault)
            items.append(Item(number, index, max(found, default=1)))
        return items, faults

    places = [
        (number, index)
        for number, group in enumerate(plan.groups)
        if group.maps
        for index in range(len(group.masks))
        if unpaired or any(names[index] for _, names in group.maps.values())
    ][ranks.own :: ranks.count]
    files_each = 1 + max(len(group.maps) for group in plan.groups)
    tasks = in_pieces(places, max(1, FILES_PER_TASK // files_each))
    with workers.run(read, tasks, min(worker_count, len(tasks) // 2)) as results:
        found = list(results)
    faults = [fault for _, some in found for fault in some]
    if any(isinstance(fault, rasters.TooLargeError) for fault in faults):
        refuse_unreadable(list(map(str, faults)))
    return sorted((item for items, _ in found for item in items), key=lambda i: (i.group, i.index))
