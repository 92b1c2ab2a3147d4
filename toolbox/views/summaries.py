"""What `eval` and `seg` show on a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from toolbox.errors import counted, first_few
from toolbox.measures import registry
from toolbox.notes import Note, Notes
from toolbox.results.runs import Results
from toolbox.results.scores import coverage
from toolbox.views import text
from toolbox.views.tables import heading

if TYPE_CHECKING:
    from toolbox.results.segmentation import SegmentationScores

NAMES_SHOWN = 3


def shown_scores(
    results: Results, asked: Sequence[str] | None, *, and_further: bool = False
) -> list[str]:
    """The scores that were named, where `default` gives only the headline scores.

    `and_further` adds what other evaluations put in the results: headline scores, and any that
    had to be named.
    """
    names = [
        name
        for word in registry.split_names(asked or "default")
        for name in (registry.HEADLINE if word == "default" else registry.select(word, photos=True))
    ]
    if and_further:
        names += [*registry.HEADLINE]
        names += [name for name, one in registry.SCORES.items() if not registry.is_default(one)]
    names += [registry.SEQUENCE_PREFIX + name for name in names]
    return [n for n in dict.fromkeys(names) if any(n in run.scores for run in results.runs)]


def score_table(results: Results, metrics: Sequence[str], columns: int) -> str:
    """One row a run, in as many blocks as a terminal of that many columns needs."""
    owners = [["method", "dataset", "images"]] + [
        [run.method, run.dataset, run.coverage or str(run.images)] for run in results.runs
    ]
    blocks = []
    for _, names in groupby(metrics, lambda name: name.startswith(registry.SEQUENCE_PREFIX)):
        rows = owners
        for name in names:
            values = (f"{r.scores[name]:.4f}" if name in r.scores else "-" for r in results.runs)
            column = [heading(name), *values]
            used = text.width(text.aligned(rows, left=2).partition("\n")[0])
            if rows is not owners and used + 2 + max(map(len, column)) > columns:
                blocks.append(rows)
                rows = owners
            rows = [[*row, cell] for row, cell in zip(rows, column, strict=True)]
        blocks.append(rows)
    tables = "\n\n".join(text.aligned(rows, left=2) for rows in blocks)
    return f"{tables}\n\nprotocol: {text.printable(results.signature)}"


def describe(notes: Notes, names_shown: int = NAMES_SHOWN) -> Iterator[str]:
    """A sentence for each note."""
    if notes.zero_one_masks:
        yield "the masks hold only 0 and 1, so 1 is foreground"
    if notes.map_white:
        held = "hold only 0 and 1" if notes.map_white == 1 else "have 16 bits but never pass 255"
        yield f"the maps {held}, so {notes.map_white} is white"
    for kind in Note:
        if images := notes[kind]:
            names = first_few(images, names_shown)
            yield f"{counted(len(images), kind.noun)} ({names}): {kind.meaning}"


def note_lines(results: Results) -> Iterator[str]:
    """Each note once per data set, with the methods that it applies to."""
    methods: dict[tuple[str, str], list[str]] = {}
    for run in results.runs:
        for sentence in describe(run.scores.noted):
            methods.setdefault((run.dataset, sentence), []).append(run.method)
    for (dataset, sentence), some in methods.items():
        everyone = len(some) == sum(run.dataset == dataset for run in results.runs)
        yield (
            f"{dataset}: {sentence}" if everyone else f"{', '.join(some)} on {dataset}: {sentence}"
        )


def class_table(scores: SegmentationScores) -> str:
    rows = [["class", "pixels", "accuracy↑", "precision↑", "IoU↑", "Dice↑"]]
    for one in scores.per_class:
        values = (one.accuracy, one.precision, one.iou, one.dice)
        pixels = "ignored" if one.label in scores.ignore else f"{one.pixels:,}"
        rows.append([one.name, pixels, *("-" if v is None else f"{v:.4f}" for v in values)])
    totals = [[f"{name}↑", f"{value:.4f}"] for name, value in scores.as_dict().items()]
    totals.append(["images", coverage(scores.images, scores.noted) or str(scores.images)])
    return f"{text.aligned(rows)}\n\n{text.aligned(totals)}\n\nprotocol: {scores.signature}"
