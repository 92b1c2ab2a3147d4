"""When files do not pair, find the patterns that would pair them.

One mask and one map with a common name are turned into patterns. Each pattern is then tried on
all the files, so that only one that works is ever printed.
"""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from toolbox.errors import counted
from toolbox.inputs.datasets import Dataset, Masks
from toolbox.inputs.folders import Folder, extension, is_jpeg, key, stem
from toolbox.inputs.layout import Location
from toolbox.inputs.photos import MASK_WORD
from toolbox.inputs.searching import is_pattern, split_pattern
from toolbox.patterns import Pattern

#: Each trial lists and pairs all the folders again.
MOST_TRIALS = 12
#: How far below `--pred` maps are looked for, and at how many.
DEPTH, MOST_FILES = 5, 100_000
#: A name is cut only between words and numbers, never within one.
_WORD = re.compile(r"\d+|[^\W\d_]+")
_FIELD = re.compile(r"(\{\w+\})")


class Trial(NamedTuple):
    """What a location would pair."""

    methods: list[str]
    pairs: int
    missing: int
    #: What it would also take for methods, though their files are no maps, such as photographs.
    unfit: list[str]
    #: Some of its files can be read as maps.
    readable: bool

    @property
    def merit(self) -> tuple[bool, int, int, int]:
        return self.readable, self.pairs - self.missing, self.pairs, -len(self.unfit)


@dataclass(frozen=True)
class Clue:
    """Masks that found no map, and the files that could be their maps."""

    dataset: Dataset
    sequence: str
    #: Files of that sequence.
    masks: list[str]
    #: The argument under which the maps lie.
    pred: str
    maps: list[str]
    #: Some masks do pair as things are, so a pattern must pair them all to be any better.
    partly_paired: bool = False
    #: The pattern is to stand beside `pred`, not in its place.
    additional: bool = False

    @classmethod
    def anywhere(cls, masks: Masks, pred: str) -> "Clue":
        """For a `pred` in which no maps were found at all."""
        maps = _files_below(Folder(split_pattern(pred)[0]))
        dataset = _named_in(masks, maps) or masks.datasets[0]
        sequence, images = next(iter(dataset.sequences.items()))
        return cls(dataset, sequence, images.files, pred, maps)

    @classmethod
    def in_unused(cls, masks: Masks, pred: str, folder: Folder) -> "Clue | None":
        """For a folder beside the methods that gave no run, if its data set can be told."""
        maps = _files_below(folder)
        below = [os.path.relpath(path, pred) for path in {*map(os.path.dirname, maps)}]
        if dataset := masks.datasets[0] if len(masks.datasets) == 1 else _named_in(masks, below):
            sequence, images = next(iter(dataset.sequences.items()))
            return cls(dataset, sequence, images.files, pred, maps, additional=True)
        return None


def _files_below(root: Folder) -> list[str]:
    paths = (os.path.join(one.path, file) for one in root.walk(DEPTH) for file in one.images)
    return list(islice(paths, MOST_FILES))


def _named_in(masks: Masks, paths: list[str]) -> Dataset | None:
    text = key("\n".join(paths))
    return next((one for one in masks.datasets if _whole(key(one.name)).search(text)), None)


def suggest(location: Location, clue: Clue, attempt: Callable[[Location], Trial | None]) -> str:
    """Lines to add to a message, with the options that pair the most. Empty if none pair.

    Args:
        location: What the user gave.
        clue: The files to learn from.
        attempt: Pairs the files of another location.
    """
    candidates: Iterable[tuple[str, str]] = chain(
        _shorter_datasets(location.gt, clue), _candidates(location.gt, clue)
    )
    if clue.additional:
        candidates = (one for one in candidates if one[0] == location.gt)
    working = {}
    for gt, pred in dict.fromkeys(islice(candidates, MOST_TRIALS)):
        trial = attempt(Location(gt, pred, None, location.mask_folder, location.video))
        if trial and trial.missing <= (0 if clue.partly_paired else trial.pairs):
            working[gt, pred] = trial
    if not working:
        return ""
    (gt, pred), trial = max(working.items(), key=lambda one: one[1].merit)
    outcome = f"{counted(trial.pairs, 'map')} of {', '.join(trial.methods)}"
    if clue.additional:
        advice = f". To pair {outcome}, add:\n  --pred {_quoted(pred)}"
        return advice if trial.readable and not trial.unfit else ""
    options = f"--gt {_quoted(gt)} --pred {_quoted(pred)}" + " --video" * location.video
    if location.mask_folder:
        options += f" --mask-folder {_quoted(location.mask_folder)}"
    lacking = f", and leave {trial.missing:,} missing" if trial.missing else ""
    if trial.unfit:
        options += f" --methods {' '.join(map(_quoted, trial.methods))}"
        lacking += f". They leave out {', '.join(trial.unfit)}, whose files cannot be read as maps"
    return f"\nThese options pair {outcome}{lacking}:\n  {options}"


def _shorter_datasets(gt: str, clue: Clue) -> Iterator[tuple[str, str]]:
    """A `--gt` for masks in `ECSSD_gt/` whose maps are in `ECSSD/`, with `--pred` as it is."""
    if is_pattern(gt) or clue.dataset.path.parent != Path(gt):
        return
    folders = {
        key(part) for path in {*map(os.path.dirname, clue.maps)} for part in Path(path).parts
    }
    name = clue.dataset.path.name
    shorter = next((part for part in _parts_of(name) if key(part) in folders), name)
    if shorter != name:
        yield _joined(gt, [_with_field(name, "dataset", shorter, count=1)]), clue.pred


def _candidates(gt: str, clue: Clue) -> Iterator[tuple[str, str]]:
    """Values for `--gt` and `--pred`, the plainest first."""
    masks, mask = clue.dataset.sequences[clue.sequence], _likeliest_mask(clue.masks)
    mask_path = os.path.join(masks.folder, mask)
    own_name = masks.names[masks.files.index(mask)]
    fields = {"sequence": clue.sequence, "dataset": clue.dataset.name}
    maps = {path: key(stem(os.path.basename(path))) for path in clue.maps}
    for name in [own_name] if is_pattern(gt) else _parts_of(own_name):
        if not (map_path := _likeliest_map(maps, key(name), mask_path, fields.values())):
            continue
        new_gt = gt
        if not is_pattern(gt):
            parts = _generalised(gt, mask_path, name, fields)
            if (left_out := _left_out(parts[-1], masks.files)) is None:
                continue
            if name != own_name or left_out:
                new_gt = _joined(gt, parts)
        beside_masks = os.path.samefile(os.path.dirname(map_path) or ".", masks.folder)
        if new_gt != gt and not beside_masks:
            yield new_gt, clue.pred
        for parts in _with_methods(_generalised(clue.pred, map_path, name, fields), beside_masks):
            yield from ((new_gt, _joined(clue.pred, one)) for one in _endings(parts))


def _likeliest_mask(files: list[str]) -> str:
    """Not the first of its kind, since a sequence's first frame often has no map."""

    def rank(file: str) -> tuple[object, ...]:
        return not MASK_WORD.search(stem(file)), *_plainness(file)

    best = min(map(rank, files))
    equals = [file for file in files if rank(file) == best]
    return equals[len(equals) // 2]


def _likeliest_map(maps: dict[str, str], name: str, mask: str, folders: Iterable[str]) -> str:
    """Of the maps, which come with their stems' keys, the best with that name in it, if any."""
    whole, apart = _whole(name), _apart(name)
    mentions = [_whole(folder) for folder in folders if folder]

    def rank(path: str) -> tuple[object, ...]:
        unmentioned = sum(not mention.search(path) for mention in mentions)
        return not apart.search(maps[path]), unmentioned, *_plainness(path)

    fitting = (path for path, own in maps.items() if name in own and whole.search(own))
    others = (path for path in fitting if os.path.abspath(path) != os.path.abspath(mask))
    return min(others, key=rank, default="")


def _plainness(path: str) -> tuple[bool, int]:
    """A sort key that puts last what may be a photograph, or another output with a suffix."""
    return is_jpeg(path), len(os.path.basename(path))


def _parts_of(name: str) -> list[str]:
    """The name, then each run of its words and numbers, the longest first."""
    words = list(_WORD.finditer(name))
    runs = (name[a.start() : b.end()] for at, a in enumerate(words) for b in words[at:])
    return sorted(dict.fromkeys([name, *runs]), key=len, reverse=True)


def _whole(text: str) -> re.Pattern[str]:
    """Finds the text where it is not part of a longer word or number."""
    before, after = (r"\d" if end.isdigit() else r"[^\W\d_]" for end in (text[0], text[-1]))
    return re.compile(rf"(?<!{before}){re.escape(text)}(?!{after})", re.IGNORECASE)


def _apart(text: str) -> re.Pattern[str]:
    """Finds the text where no letter or digit touches it: the 2 of `Net_2`, but not of `U2Net`."""
    return re.compile(rf"(?<![^\W_]){re.escape(text)}(?![^\W_])", re.IGNORECASE)


def _with_field(part: str, field: str, value: str, count: int = 0) -> str:
    pieces = _FIELD.split(part)
    found = _apart(value) if _apart(value).search(part) else _whole(value)
    pieces[::2] = [found.sub(f"{{{field}}}", one, count) for one in pieces[::2]]
    return "".join(pieces)


def _generalised(given: str, path: str, name: str, fields: dict[str, str]) -> list[str]:
    """The parts of a file's path below the given folder, with fields in place of their values."""
    *folders, file = Path(os.path.relpath(path, split_pattern(given)[0])).parts
    parts = [*folders, _with_field(stem(file), "name", name, count=1)]
    for field, value in fields.items():
        parts = [_with_field(part, field, value) if value else part for part in parts]
    return [*parts[:-1], parts[-1] + extension(file)]


def _left_out(template: str, files: list[str]) -> list[str] | None:
    """The files that the template does not take for masks. None if some of those may be masks."""
    pattern = Pattern(_FIELD.sub("*", template), ())
    mask_word = MASK_WORD.search(_FIELD.sub(" ", template))
    left_out = []
    for file in map(os.path.basename, files):
        if pattern.match(file) is None:
            lacks_word = mask_word and key(mask_word[0]) not in key(file)
            if not lacks_word and extension(file) == extension(template):
                return None
            left_out.append(file)
    return left_out


def _with_methods(parts: list[str], beside_masks: bool) -> Iterator[list[str]]:
    """The path with each piece of its plain text as `{method}`, and with none."""
    *folders, file = parts

    def variants(texts: list[str]) -> list[list[str]]:
        pieces = (piece.strip("-_. ") for text in texts for piece in _FIELD.split(text)[::2])
        return [
            [_with_field(part, "method", piece) for part in [*folders, stem(file)]]
            for piece in dict.fromkeys(filter(None, pieces))
        ]

    plain, by_folder, by_file = [[*folders, stem(file)]], variants(folders), variants([stem(file)])
    for *above, last in by_file + plain if beside_masks else by_folder[:2] + plain + by_file:
        yield [*above, last + extension(file)]
        # Each method may add its own prefix or suffix to the names.
        if "{method}" in "".join(above) and last != "{name}":
            yield [*above, "*{name}*" + extension(file)]


def _endings(parts: list[str]) -> Iterator[list[str]]:
    """The pattern up to its folder if that says all, as it is, and for any extension."""
    *folders, file = parts
    if stem(file) == "{name}" and any(map(_FIELD.search, folders)):
        yield folders[:-1] if folders[-1] == "{sequence}" else folders
    yield parts
    if "{method}" in "".join(parts):
        yield [*folders, stem(file) + ".*"]


def _joined(given: str, parts: list[str]) -> str:
    return Path(split_pattern(given)[0], *parts).as_posix()


def _quoted(text: str) -> str:
    """Double quotes work in every shell, unless the shell would expand something within them."""
    return shlex.quote(text) if re.search(r'["$`!]', text) else f'"{text}"'
