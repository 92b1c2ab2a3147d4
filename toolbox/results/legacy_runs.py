"""From the legacy tools' files to one run for each method, with only the scores it really has."""

import logging
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from toolbox.errors import listing
from toolbox.measures import registry
from toolbox.named import Curves
from toolbox.protocols import Protocol
from toolbox.results.legacy import without_venue
from toolbox.results.printed import rounding
from toolbox.results.runs import Results, Run
from toolbox.results.scores import Scores

log = logging.getLogger("toolbox")

#: A score can truly be 0 if one of these is under `NOTHING_FOUND`, and MAE if S is near 1.
OVERLAPS = ("mean_f", "mean_dice", "mean_iou", "weighted_f")
NOTHING_FOUND, PERFECT = 0.01, 0.99


@dataclass(frozen=True)
class Saved:
    """A run as a tool left it."""

    run: Run
    protocol: Protocol
    #: Its `.mat` file comes first, if it has one.
    files: tuple[Path, ...]
    #: The scores that were saved as NaN, or as a 0 that was never computed. The run lacks them.
    undefined: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.run.title} in {self.files[0]}"


def combine(mats: Mapping[Path, Results], texts: Mapping[Path, list[Results]]) -> list[Saved]:
    """Each `.mat` file with the line that stands for it in the text file beside its folder."""
    saved = [_defined(results, file) for file, results in mats.items()]
    positions: dict[tuple[Path, str, str], list[int]] = {}
    for position, one in enumerate(saved):
        positions.setdefault(_owner(one, one.files[0].absolute().parent.parent), []).append(
            position
        )
    for file, lines in texts.items():
        alone = []
        for line in (_defined(results, file) for results in lines):
            alike = positions.get(_owner(line, file.absolute().parent), [])
            exact = [at for at in alike if saved[at].run.method == line.run.method]
            if exact or (len(alike) == 1 and _agree(saved[alike[0]].run, line.run)):
                position = (exact or alike)[0]
                saved[position] = _merged(saved[position], line)
            else:
                alone.append(line)
        saved += _numbered(alone)
    if undefined := [f"{one}: {', '.join(one.undefined)}" for one in saved if one.undefined]:
        heading = "these scores are saved as NaN, or as a 0 that was never computed; left out:"
        log.warning(listing(heading, undefined))
    return saved


def _owner(saved: Saved, folder: Path) -> tuple[Path, str, str]:
    return folder, saved.run.dataset, without_venue(saved.run.method)


def _defined(results: Results, file: Path) -> Saved:
    """The one run of those results, without the scores and curves that hold no value."""
    run = results.run()
    scores = run.scores
    undefined = tuple(
        name
        for name, value in scores.items()
        if not math.isfinite(value) or (value == 0 and not _can_be_zero(name, scores))
    )
    kept = Scores(
        {name: value for name, value in scores.items() if name not in undefined},
        signature=scores.signature,
        images=scores.images,
        curves=Curves({name: one for name, one in scores.curves.items() if np.nansum(one) > 0}),
        notes=scores.noted,
        per_image=scores.per_image,
        digits={name: count for name, count in scores.digits.items() if name not in undefined},
    )
    return Saved(replace(run, scores=kept), results.protocol, (file,), undefined)


def _can_be_zero(name: str, scores: Scores) -> bool:
    """A script that skips a score saves the zeros with which it made room for the values."""
    if registry.lower_is_better(name):
        return scores.get("s_measure", 1) > PERFECT
    return any(0 < scores.get(overlap, 0) < NOTHING_FOUND for overlap in OVERLAPS)


def _agree(mat: Run, line: Run) -> bool:
    return all(
        abs(mat.scores[name] - value) <= rounding(line.scores.digits[name])
        for name, value in line.scores.items()
        if name in mat.scores
    )


def _merged(mat: Saved, line: Saved) -> Saved:
    """The `.mat` file's scores at full precision, and those that only the text has."""
    if not _agree(mat.run, line.run):
        log.warning(f"a line of {line} is left out: {mat.files[0]} has other scores")
        return mat
    merged = mat.run.scores.joined(line.run.scores)
    undefined = [n for n in dict.fromkeys(mat.undefined + line.undefined) if n not in merged]
    files = tuple(dict.fromkeys(mat.files + line.files))
    return Saved(replace(mat.run, scores=merged), mat.protocol, files, tuple(undefined))


def _numbered(lines: list[Saved]) -> Iterator[Saved]:
    """Some scripts append to their file. The last line of a method keeps the method's name."""
    repeats: dict[tuple[str, str], list[Saved]] = {}
    for line in lines:
        earlier = repeats.setdefault((line.run.method, line.run.dataset), [])
        earlier[:] = [one for one in earlier if one.run.scores != line.run.scores] + [line]
    for *earlier, last in repeats.values():
        for number, line in enumerate(earlier, 1):
            method = f"{line.run.method} (earlier {number})"
            log.warning(f"{line} has several lines that differ; one is shown as {method}")
            yield replace(line, run=replace(line.run, method=method))
        yield last
