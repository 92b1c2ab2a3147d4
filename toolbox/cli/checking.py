"""`crosscheck`."""

from argparse import Namespace
from pathlib import Path

from toolbox.checks import crosscheck, recipes
from toolbox.cli import console
from toolbox.cli.console import MISMATCH, log
from toolbox.cli.scoring import executing, plan_from
from toolbox.errors import counted
from toolbox.jobs.distributed import Ranks
from toolbox.protocols import Protocol
from toolbox.views import summaries
from toolbox.views.text import aligned, printable

IMAGES_SHOWN, FITS_SHOWN = 10, 15


def run_crosscheck(options: Namespace) -> int:
    return _find_recipes(options) if options.value else _check_files(options)


def _check_files(options: Namespace) -> int:
    saved = crosscheck.read_saved(Path(options.against))
    plan = plan_from(options, saved[0].protocol)
    with executing(options, Ranks()) as execution:
        comparisons = crosscheck.crosscheck(plan, saved, execution, options.tolerance)
    for comparison in comparisons:
        for sentence in summaries.describe(comparison.ours.scores.noted):
            log.warning(f"{comparison.ours.method} on {comparison.ours.dataset}: {sentence}")
    console.show("\n\n".join(map(_comparison, comparisons)))
    return 0 if all(comparison.passes for comparison in comparisons) else MISMATCH


def _comparison(comparison: crosscheck.Comparison) -> str:
    saved, ours = comparison.saved, comparison.ours
    digits = max(saved.run.scores.digits.values(), default=10)
    rows = [["", "theirs", "ours", "difference", ""]]
    for gap in comparison.gaps:
        verdict = "ok" if gap.passes else "DIFFERS"
        if gap.undefined:
            verdict = (
                f"{verdict} but for their {gap.undefined} NaN" if gap.comparable else "their NaN"
            )
        name = gap.name + ", per image" * gap.per_image
        numbers = [f"{gap.theirs:.{digits}f}", f"{gap.ours:.10f}", f"{gap.difference:.1e}"]
        rows.append([name, *numbers, verdict])
    title = f"{ours.method} on {ours.dataset} against {saved.file}"
    lines = [printable(f"{title}, recognised as {saved.protocol.signature}"), aligned(rows)]
    if images := list(dict.fromkeys(name for gap in comparison.gaps for name in gap.images)):
        names = ", ".join(images[:IMAGES_SHOWN]) + ", ..." * (len(images) > IMAGES_SHOWN)
        lines.append(printable(f"differing in {counted(len(images), 'image')}: {names}"))
    return "\n".join([*lines, "match" if comparison.passes else "MISMATCH"])


def _find_recipes(options: Namespace) -> int:
    claims = [recipes.Claim.parse(text) for text in options.value]
    plan = plan_from(options, Protocol())
    with executing(options, Ranks()) as execution:
        answers = recipes.search(plan, claims, execution)
    blocks = []
    for answer in answers:
        attempts = answer.fits[:FITS_SHOWN] or answer.closest
        verdict = "fits, the plainest first:" if answer.fits else "nothing fits; the closest:"
        rows = [["run", "recipe", "score", "value", "difference"]] + [
            [
                f"{a.method} on {a.dataset}",
                a.recipe,
                a.kind,
                f"{a.value:.6f}",
                f"{a.value - answer.claim.value:+.6f}",
            ]
            for a in attempts
        ]
        more = f"\n... and {len(answer.fits) - FITS_SHOWN} more" * (len(answer.fits) > FITS_SHOWN)
        blocks.append(
            f"{answer.claim.name}={answer.claim.text}: {verdict}\n{aligned(rows, left=3)}{more}"
        )
    if len(answers) > 1:
        rows = [
            [f"{fits[0].method} on {fits[0].dataset}", fits[0].recipe, *(one.kind for one in fits)]
            for fits in recipes.fitting_all(answers)
        ]
        listed = f"every value fits, the plainest first:\n{aligned(rows, left=2 + len(answers))}"
        blocks.append(listed if rows else "no one recipe fits every value")
    console.show("\n\n".join(blocks))
    return 0 if all(answer.fits for answer in answers) else MISMATCH
