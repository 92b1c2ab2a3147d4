"""Match two sets of files by their images' names."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from toolbox.inputs.folders import shared_suffixes

Ours = TypeVar("Ours")


class Suffixes(NamedTuple):
    """What was dropped from the end of each side's names."""

    ours: str = ""
    theirs: str = ""


def match_names(
    ours: Mapping[str, Ours], theirs: Mapping[str, str]
) -> tuple[dict[Ours, str], Suffixes]:
    """Give each of our images their file. Both mappings are by the key of a name.

    If no names are equal, a suffix that all the names of one side share is dropped.
    """
    best = {image: theirs[name] for name, image in ours.items() if name in theirs}
    dropped = Suffixes()
    for their_suffix in [] if best else shared_suffixes(theirs):
        stripped = {name.removesuffix(their_suffix): file for name, file in theirs.items()}
        for our_suffix in shared_suffixes(ours):
            bare = ((name.removesuffix(our_suffix), image) for name, image in ours.items())
            matches = {image: stripped[name] for name, image in bare if name in stripped}
            if len(matches) > len(best):
                best, dropped = matches, Suffixes(our_suffix, their_suffix)
    return best, dropped
