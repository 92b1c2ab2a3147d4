"""Were two runs scored on the same masks, and are two runs of one name the same run?

What a run does not record counts as alike. A legacy file names no images, and format 1 names them
and any `--mask-folder`, but says nothing of their content.
"""

import math

import numpy as np

from toolbox.errors import counted, first_few
from toolbox.notes import Note
from toolbox.results.runs import UNSCORED, Run

NAMES_SHOWN = 3
TOLERANCE = 1e-9


def difference(first: Run, second: Run) -> str | None:
    """How the masks that were chosen for two runs differ, or None if they are not known to."""
    digests = [run.provenance.masks for run in (first, second) if run.provenance]
    if len(digests) == 2 and digests[0] == digests[1]:
        return None
    folders = [(run.source or {}).get("mask_folder") for run in (first, second)]
    if len(digests) < 2 and all(folders) and folders[0] != folders[1]:
        return f"one has its masks in {folders[0]} and the other in {folders[1]}"
    ours, theirs = _chosen(first), _chosen(second)
    if ours is None or theirs is None:
        counts = _chosen_count(first), _chosen_count(second)
        if None not in counts and counts[0] != counts[1]:
            return f"one has {counted(counts[0] or 0, 'image')} and the other {counts[1]:,}"
    elif alone := [(ours | theirs)[key] for key in ours.keys() ^ theirs.keys()]:
        sizes = f"one has {counted(len(ours), 'image')} and the other {len(theirs):,}, and "
        return f"{sizes * (len(ours) != len(theirs))}they do not share {_some(alone)}"
    elif len(digests) == 2 and (mine := _foregrounds(first)) and (other := _foregrounds(second)):
        changed = [ours[key] for key in ours if mine[key] != other[key]]
        return f"the object differs in {len(changed):,} of {len(ours):,} masks: {_some(changed)}"
    return "their masks have other objects" if len(digests) == 2 else None


def same_images(first: Run, second: Run) -> bool:
    """Whether the runs may compete: their masks are alike, and neither lacks other maps."""
    if first.provenance and second.provenance:
        return first.provenance.scored_masks == second.provenance.scored_masks
    missing = [set(run.scores.noted[Note.MISSING_MAPS]) for run in (first, second)]
    return missing[0] == missing[1] and difference(first, second) is None


def disagreement(first: Run, second: Run) -> str | None:
    """A score or curve for which two runs give different numbers, as far as their digits go."""
    for name in first.scores:
        if name in second.scores and (name in first.outdated) == (name in second.outdated):
            digits = (run.scores.digits.get(name) for run in (first, second))
            rounding = sum(0.5 * 10.0**-one for one in digits if one is not None)
            gap = abs(first.scores[name] - second.scores[name])
            if gap > TOLERANCE + rounding and math.isfinite(gap):
                return name
    # Our runs always have curves, so those tell even where two runs share no score.
    for name in ("precision", "recall") if first.version and second.version else ():
        curves = [run.curves[name] for run in (first, second) if name in run.curves]
        if len({curve.shape for curve in curves}) > 1 or (
            len(curves) == 2 and np.abs(curves[0] - curves[1]).max() > TOLERANCE
        ):
            return f"the {name} curve"
    return None


def _chosen(run: Run) -> dict[str, str] | None:
    """The images' names, by their spelling without letter case."""
    names = run.details.for_one_pass().names if run.details else []
    unscored = (name for kind in UNSCORED for name in run.scores.noted[kind])
    return {name.casefold(): name for name in [*names, *unscored]} if names else None


def _chosen_count(run: Run) -> int | None:
    unscored = sum(len(run.scores.noted[kind]) for kind in UNSCORED)
    return None if run.images is None else run.images + unscored


def _foregrounds(run: Run) -> dict[str, int]:
    masks = run.details and run.details.for_one_pass().masks
    return {name.casefold(): one for name, one in masks.foregrounds.items()} if masks else {}


def _some(names: list[str]) -> str:
    return first_few(sorted(names), NAMES_SHOWN)
