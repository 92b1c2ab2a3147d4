"""Is a lead real? A paired bootstrap over images for the difference between two methods."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from toolbox.errors import InputError
from toolbox.pixels.arrays import Floats
from toolbox.results.native import Run

#: Resamples are drawn this many picks at a time, to bound the memory.
PICKS_AT_ONCE = 2**22


@dataclass(frozen=True)
class Difference:
    """The first method's mean score minus the second's, with its percentile interval."""

    difference: float
    low: float
    high: float
    confidence: float
    #: The images that both methods have.
    images: int

    @property
    def significant(self) -> bool:
        """Whether the interval leaves out 0."""
        return self.low > 0 or self.high < 0


def compare(
    first: Run,
    second: Run,
    score: str = "s_measure",
    *,
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
) -> Difference:
    """Resample the images that two runs share, the same ones for both.

    The frames of a video are not independent, so there whole sequences are resampled.
    """
    return compare_many([(first, second, score)], confidence, resamples, seed)[0]


def compare_many(
    contests: Sequence[tuple[Run, Run, str]],
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
) -> list[Difference]:
    """`compare` for each. Contests on the same images share the cost of resampling."""
    if not 0 < confidence < 1 or resamples < 1:
        raise InputError("confidence must lie between 0 and 1, and resamples must be positive")
    by_images: dict[tuple[str, ...], dict[int, Floats]] = {}
    for index, contest in enumerate(contests):
        names, gaps = _paired_gaps(*contest)
        by_images.setdefault(names, {})[index] = gaps
    found = {}
    for names, group in by_images.items():
        table = np.column_stack(list(group.values()))
        means = _resampled_means(names, table, resamples, seed)
        lows, highs = np.quantile(means, [(1 - confidence) / 2, (1 + confidence) / 2], axis=0)
        for (index, gaps), low, high in zip(group.items(), lows, highs, strict=True):
            found[index] = Difference(
                float(gaps.mean()), float(low), float(high), confidence, len(names)
            )
    return [found[index] for index in range(len(contests))]


def is_mean_over_images(run: Run, score: str) -> bool:
    """`max_f`, for one, is not: it is the maximum of the mean curve."""
    rows = run.per_image
    return (
        rows is not None
        and bool(rows.names)
        and score in rows.scores
        and not score.startswith("max_")
        and math.isclose(rows.scores[score].mean(), run.scores[score], abs_tol=1e-9)
    )


def comparable(first: Run, second: Run) -> bool:
    """Whether two runs follow one protocol and share at least two images or sequences."""
    ours, theirs = (run.per_image.names if run.per_image else [] for run in (first, second))
    return (
        first.scores.signature == second.scores.signature
        and first.dataset == second.dataset
        and len(set(map(_unit, set(ours).intersection(theirs)))) > 1
    )


def _paired_gaps(first: Run, second: Run, score: str) -> tuple[tuple[str, ...], Floats]:
    columns = []
    for run in (first, second):
        if run.per_image is None or not is_mean_over_images(run, score):
            usable = ", ".join(name for name in run.scores if is_mean_over_images(run, name))
            raise InputError(
                f"{run.method} has no {score} that is a mean over images, so it cannot be "
                f"resampled; these can: {usable or 'none, without per_image.csv'}"
            )
        values = run.per_image.scores[score].tolist()
        columns.append(dict(zip(run.per_image.names, values, strict=True)))
    ours, theirs = columns
    names = tuple(name for name in ours if name in theirs)
    if not comparable(first, second):
        sides = (
            f"{run.method} on {run.dataset} ({run.scores.signature})" for run in (first, second)
        )
        raise InputError(
            f"{' and '.join(sides)} cannot be paired; compare runs with one signature on one data "
            "set of at least two images or sequences"
        )
    return names, np.array([ours[name] - theirs[name] for name in names])


def _unit(name: str) -> str:
    """What is drawn as one: the sequence of a frame, or else the image."""
    return name.partition("/")[0]


def _resampled_means(names: Sequence[str], table: Floats, resamples: int, seed: int) -> Floats:
    _, unit_of, sizes = np.unique(list(map(_unit, names)), return_inverse=True, return_counts=True)
    units = len(sizes)
    totals = np.zeros((units, table.shape[1]))
    np.add.at(totals, unit_of, table)
    generator, means = np.random.default_rng(seed), []
    step = max(1, PICKS_AT_ONCE // units)
    for done in range(0, resamples, step):
        picks = generator.integers(units, size=(min(step, resamples - done), units))
        times = np.array([np.bincount(row, minlength=units) for row in picks], np.float64)
        means.append(times @ totals / (times @ sizes)[:, None])
    return np.concatenate(means)
