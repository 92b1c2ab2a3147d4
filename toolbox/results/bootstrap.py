"""Is a lead real? A paired bootstrap over images for the difference between two methods.

Every score of a data set is a function of sums over its images. So a resample is a matrix product
of how often each image was drawn with what each image adds, followed by that function.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toolbox.errors import InputError
from toolbox.measures import registry, thresholded
from toolbox.measures.batch import Confusion, Counts, Pool
from toolbox.measures.registry import Reads
from toolbox.named import sequence_of
from toolbox.pixels.arrays import Floats
from toolbox.results import likeness, rescoring
from toolbox.results.runs import Run
from toolbox.results.tally import by_sequence

#: Resamples are drawn this many picks at a time, to bound the memory.
PICKS_AT_ONCE = 2**22
#: Scores are resampled together until they have this many sums.
SUMS_AT_ONCE = 256


@dataclass(frozen=True)
class Difference:
    """The first method's score minus the second's, and its interval from `low` to `high`."""

    difference: float
    low: float
    high: float
    #: The share of the resamples that the interval holds.
    confidence: float
    #: The images that both methods have. The scores are those of these images.
    images: int
    #: In a video set, how many sequences those images form. None for still images.
    sequences: int | None = None

    @property
    def significant(self) -> bool:
        """Whether the interval leaves out 0."""
        return self.low > 0 or self.high < 0

    @property
    def unit(self) -> str:
        """What was drawn as one."""
        return "sequence" if self.sequences else "image"

    @property
    def units(self) -> int:
        return self.sequences or self.images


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

    Args:
        first: A run, as `Results.run` gives it.
        second: A run with the same signature, on the same masks.
        score: The name of any score that both runs have, or that their statistics can give.
        confidence: The share of the resamples that the interval holds.
        resamples: How many are drawn.
        seed: Of the random draws. The same seed gives the same interval.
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
    if seed < 0:
        raise InputError(f"the seed must be 0 or more, not {seed}")
    by_images: dict[tuple[str, ...], list[int]] = {}
    for index, (first, second, score) in enumerate(contests):
        if reason := obstacle(first, second, score):
            raise InputError(f"{first.title} and {second.title} cannot be paired: {reason}")
        by_images.setdefault(_shared(first, second), []).append(index)

    found = {}
    for names, indices in by_images.items():
        units = _Units(names)
        own = [contests[index] for index in indices]
        sides = {(id(run), score): (run, score) for *runs, score in own for run in runs}
        estimators = (_estimator(run, score, units) for run, score in sides.values())
        values = dict(zip(sides, _resampled(estimators, units.count, resamples, seed), strict=True))
        for index, (first, second, score) in zip(indices, own, strict=True):
            gaps = values[id(first), score] - values[id(second), score]
            # Two equal runs must not differ by the rounding of a matrix product.
            gaps[np.abs(gaps) < 1e-14] = 0
            low, high = np.quantile(gaps[1:], [(1 - confidence) / 2, (1 + confidence) / 2]).tolist()
            sequences = units.count if sequence_of(names[0]) else None
            found[index] = Difference(float(gaps[0]), low, high, confidence, len(names), sequences)
    return [found[index] for index in range(len(contests))]


def obstacle(first: Run, second: Run, score: str) -> str | None:
    """Why `compare` cannot take these two runs, or None if it can."""
    known = registry.find(score)
    if known is None:
        return registry.unknown_score(score, first.scores)
    for run in (first, second):
        if reason := _lack(run, score, known):
            return reason
    if first.scores.signature != second.scores.signature:
        return f"one follows {first.scores.signature} and the other {second.scores.signature}"
    if first.dataset != second.dataset:
        return "they are runs on different data sets"
    if how := likeness.difference(first, second):
        return f"they were scored on different masks or images: {how}"
    names = _shared(first, second)
    if not (names and sequence_of(names[0])) and (known.frames_of or score not in registry.SCORES):
        return "this is a score of sequences, and the data set has none to resample"
    if len({sequence_of(name) or name for name in names}) < 2:
        return "they share fewer than two images or sequences"
    return None


def _lack(run: Run, name: str, score: registry.Score) -> str | None:
    if run.reported:
        return f"the numbers of {run.method} come from a paper, which gives none per image"
    if run.details and rescoring.can_give(run.details, name):
        return None
    if name not in run.scores:
        return f"{run.method} does not have {name}; evaluate it with that score"
    if not (run.per_image and run.per_image.names):
        why = "another tool's file" if run.version is None else "its results folder"
        return f"{why} gives no scores of {run.method} by image name; evaluate its maps"
    if _is_mean(run, score) and name.removeprefix(registry.SEQUENCE_PREFIX) in run.per_image.scores:
        return None
    return (
        f"{name} is not a mean over images, and {run.method} was saved without the statistics of "
        "its images; evaluate this run again"
    )


def _is_mean(run: Run, score: registry.Score) -> bool:
    f_of_means = run.details is not None and run.details.protocol.f_of_means
    return score.mean_over_images and not (f_of_means and "f" in score.curves)


def _names(run: Run) -> list[str]:
    return run.details.names if run.details else run.per_image.names if run.per_image else []


def _shared(first: Run, second: Run) -> tuple[str, ...]:
    theirs = {name.casefold() for name in _names(second)}
    return tuple(name for name in _names(first) if name.casefold() in theirs)


class _Units:
    """What is drawn as one: the sequence of a frame, or else the image."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        self.labels, self.of_image, self.sizes = np.unique(
            [sequence_of(name) or name for name in names], return_inverse=True, return_counts=True
        )
        self.count = len(self.sizes)

    def rows_in(self, run: Run) -> list[int]:
        row_of = {name.casefold(): row for row, name in enumerate(_names(run))}
        return [row_of[name.casefold()] for name in self.names]

    def sums(self, by_image: Floats) -> Floats:
        ordered = by_image[np.argsort(self.of_image, kind="stable")]
        if self.count == len(ordered):
            return ordered
        return np.add.reduceat(ordered, np.cumsum(self.sizes) - self.sizes)


@dataclass(frozen=True)
class _Estimator:
    #: By (unit, sum): what each unit adds to the sums.
    addends: Floats
    #: The score of each resample, from its sums.
    finish: Callable[[Floats], Floats]


def _estimator(run: Run, name: str, units: _Units) -> _Estimator:
    plain = name.removeprefix(registry.SEQUENCE_PREFIX)
    score, rows = registry.SCORES[plain], units.rows_in(run)
    if score.frames_of:
        frames = by_sequence(units.names, run.statistics().values[score.frames_of][rows])
        addends = np.array([[1, score.formula(frames[label])] for label in units.labels])
        return _Estimator(addends, lambda sums: sums[:, 1] / sums[:, 0])

    parts, finish = (_from_column if _is_mean(run, score) else _from_statistics)(run, plain, rows)
    addends = units.sums(np.concatenate([np.ones((len(rows), 1)), *parts], axis=1))
    if plain != name:  # Each sequence counts once, however long it is.
        addends /= units.sizes[:, None]
    cuts = np.cumsum([part.shape[1] for part in parts[:-1]], dtype=int)
    return _Estimator(addends, lambda sums: finish(np.split(sums[:, 1:], cuts, 1), sums[:, :1]))


#: What each image adds, as some arrays, and the score from their sums and the number of images.
_Parts = tuple[list[Floats], Callable[[list[Floats], Floats], Floats]]


def _from_column(run: Run, name: str, rows: list[int]) -> _Parts:
    table = run.per_image
    if table is None or name not in table.scores:
        table = rescoring.per_image(run.statistics(), [name])
    return [table.scores[name][rows, None]], lambda sums, images: (sums[0] / images)[:, 0]


def _from_statistics(run: Run, name: str, rows: list[int]) -> _Parts:
    """For a score of the mean curves or of the pool."""
    details, score = run.statistics(), registry.SCORES[name]
    recipe = rescoring.recipe_for(details, [name])
    protocol, curves, pooled = recipe.protocol, recipe.curves, score.reads is Reads.POOL
    batches = []
    for _, some in rescoring.batches(details, recipe, rows):
        counts = some.batch.counts.confusion
        pool = [counts.true_positive, counts.false_positive, counts.foreground, counts.background]
        pool.append(some.batch.absolute_error[:, None])
        batches.append([*(some.curves[curve] for curve in curves), *(pool if pooled else [])])

    def finish(sums: list[Floats], images: Floats) -> Floats:
        means = {curve: total / images for curve, total in zip(curves, sums, strict=False)}
        source: Any = thresholded.data_set_curves(means, protocol)
        if pooled:
            true_positive, false_positive, foreground, background, error = sums[len(curves) :]
            counts = Confusion(true_positive, false_positive, foreground, background)
            source = Pool(protocol, source, Counts(counts, protocol), error[:, 0])
        return np.asarray(score.formula(source))

    return [np.concatenate(part) for part in zip(*batches, strict=True)], finish


def _resampled(
    estimators: Iterator[_Estimator], units: int, resamples: int, seed: int
) -> Iterator[Floats]:
    """Each score on the images as they are, and then on each resample."""
    draws = _draws(units, resamples, seed)
    for first in estimators:
        bundle = [first]
        while sum(one.addends.shape[1] for one in bundle) < SUMS_AT_ONCE:
            if (further := next(estimators, None)) is None:
                break
            bundle.append(further)
        addends = np.concatenate([one.addends for one in bundle], axis=1)
        sums = np.concatenate([times.astype(np.float64) @ addends for times in draws])
        cuts = np.cumsum([one.addends.shape[1] for one in bundle])
        yield from (
            one.finish(own) for one, own in zip(bundle, np.split(sums, cuts, 1), strict=False)
        )


def _draws(units: int, resamples: int, seed: int) -> list[NDArray[np.uint8]]:
    """How often each unit is drawn, by (resample, unit). The first row takes each once."""
    generator, draws = np.random.default_rng(seed), [np.ones((1, units), np.uint8)]
    step = max(1, PICKS_AT_ONCE // units)
    for done in range(0, resamples, step):
        picks = generator.integers(units, size=(min(step, resamples - done), units))
        draws.append(np.array([np.bincount(row, minlength=units) for row in picks], np.uint8))
    return draws
