"""`crosscheck`: run it, and say in words and tables what it found."""

from argparse import Namespace
from functools import partial

from toolbox.checks.crosscheck import Crosscheck
from toolbox.checks.published import Reading, TableCheck
from toolbox.checks.recipes import Answer, Attempt, ValueCheck
from toolbox.checks.saved_files import Comparison, FileCheck
from toolbox.checks.variants import describe
from toolbox.cli import console
from toolbox.cli.console import MISMATCH, log
from toolbox.cli.scoring import executing, plan_from
from toolbox.errors import counted, first_few
from toolbox.jobs.distributed import Ranks
from toolbox.protocols import Settings
from toolbox.views import summaries
from toolbox.views.text import aligned, printable

IMAGES_SHOWN, FITS_SHOWN, DIGITS = 10, 15, 10


def run_crosscheck(options: Namespace) -> int:
    settings = Settings(
        threshold=options.threshold,
        mask_threshold=options.mask_threshold,
        skip_ends=options.skip_ends or None,
        skip_frames=options.skip_frames,
    )
    with executing(options, Ranks()) as execution:
        job = Crosscheck(partial(plan_from, options), execution, settings, options.tolerance)
        check = job.run(options.against, options.value)
    match check:
        case FileCheck(comparisons):
            for ours in (comparison.ours for comparison in comparisons):
                for sentence in summaries.describe(ours.scores.noted):
                    log.warning(f"{ours.title}: {sentence}")
            blocks = list(map(_comparison, comparisons))
        case TableCheck():
            blocks = [_rows(check), _overall(check)]
        case ValueCheck(answers):
            blocks = list(map(_answer, answers)) + [_fitting_all(check)] * (len(answers) > 1)
    console.show("\n\n".join(blocks))
    return 0 if check.matches else MISMATCH


def _comparison(comparison: Comparison) -> str:
    saved, ours = comparison.saved, comparison.ours
    title = f"{ours.title} against {' and '.join(map(str, saved.files))}"
    if comparison.protocol == saved.protocol:
        lines = [f"{title}, recognised as {saved.protocol.signature}"]
    else:
        lines = [
            f"{title}, recognised by its numbers as {comparison.protocol.signature}",
            f"that is {describe(comparison.protocol)}; its variables had suggested another recipe",
        ]
    lines = [*map(printable, lines), aligned(_gaps(comparison))]
    if images := list(dict.fromkeys(name for gap in comparison.gaps for name in gap.images)):
        names = first_few(images, IMAGES_SHOWN)
        lines.append(printable(f"differing in {counted(len(images), 'image')}: {names}"))
    if comparison.others_tried:
        lines.append(f"none of {comparison.others_tried} other recipes gives these numbers")
    if not comparison.gaps:
        lines.append("the file holds no value to compare")
    return "\n".join([*lines, "match" if comparison.matches else "MISMATCH"])


def _gaps(comparison: Comparison) -> list[list[str]]:
    rows = [["", "theirs", "ours", "difference", ""]]
    for gap in comparison.gaps:
        verdict = "ok" if gap.passes else "DIFFERS"
        if gap.undefined:
            verdict = (
                f"{verdict} but for their {gap.undefined} NaN" if gap.comparable else "their NaN"
            )
        digits = comparison.saved.run.scores.digits.get(gap.name, DIGITS)
        numbers = [f"{gap.theirs:.{digits}f}", f"{gap.ours:.{DIGITS}f}", f"{gap.difference:.1e}"]
        rows.append([gap.name + ", per image" * gap.per_image, *numbers, verdict])
    return rows + [[name, "-", "", "", "not compared"] for name in comparison.saved.undefined]


def _run(attempt: Attempt) -> str:
    return f"{attempt.method} on {attempt.dataset}"


def _answer(answer: Answer) -> str:
    verdict = "fits, the plainest first:" if answer.fits else "nothing fits; the closest:"
    rows = [["run", "recipe", "score", "value", "difference"]] + [
        [_run(one), describe(one.protocol), one.kind, f"{one.value:.6f}", f"{one.difference:+.6f}"]
        for one in answer.fits[:FITS_SHOWN] or answer.closest
    ]
    more = f"\n... and {len(answer.fits) - FITS_SHOWN} more" * (len(answer.fits) > FITS_SHOWN)
    return f"{answer.claim.name}={answer.claim.text}: {verdict}\n{aligned(rows, left=3)}{more}"


def _fitting_all(check: ValueCheck) -> str:
    rows = [
        [_run(fits[0]), describe(fits[0].protocol), *(one.kind for one in fits)]
        for fits in check.fitting_all
    ]
    if not rows:
        return "no one recipe fits every value"
    return f"every value fits, the plainest first:\n{aligned(rows, left=len(rows[0]))}"


def _recipe(reading: Reading) -> str:
    kinds = [f"{column} is {kind}" for column, kind in reading.kinds.items() if kind != column]
    return describe(reading.protocol) + f" ({'; '.join(kinds)})" * bool(kinds)


def _ours(cell: Attempt) -> str:
    """With one digit more than the paper gives."""
    return f"{cell.value:.{cell.claim.digits + 1}f}"


def _rows(check: TableCheck) -> str:
    rows = [["run", "", "recipe", "cells that differ"]]
    for row in check.rows:
        cells = [f"{one.claim.name} {one.claim.text}, ours {_ours(one)}" for one in row.differing]
        verdict = "DIFFERS; closest:" if cells else "fits"
        rows.append([_run(row.cells[0]), verdict, _recipe(row), "; ".join(cells)])
    return aligned(
        rows if any(row.differing for row in check.rows) else [r[:3] for r in rows], left=4
    )


def _overall(check: TableCheck) -> str:
    overall = check.overall
    if check.matches:
        return f"one recipe fits every row: {_recipe(overall)}"
    rows = [["run", "score", "reported", "ours", "difference"]] + [
        [_run(one), one.claim.name, one.claim.text, _ours(one), f"{one.difference:+.1e}"]
        for one in overall.differing
    ]
    fitting = len(overall.cells) - len(overall.differing)
    return (
        f"no one recipe fits every row. The best gives {fitting} of "
        f"{counted(len(overall.cells), 'number')}: {_recipe(overall)}\n"
        f"under that recipe, these differ:\n{aligned(rows, left=2)}"
    )
