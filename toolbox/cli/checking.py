"""`crosscheck` and `parity`."""

import logging
from argparse import Namespace
from pathlib import Path

from toolbox.checks import crosscheck, parity, recipes
from toolbox.checks.gaps import Gap
from toolbox.cli import console
from toolbox.cli.console import MISMATCH, log
from toolbox.cli.scoring import executing, plan_from
from toolbox.errors import InputError, counted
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
        for sentence in summaries.describe(comparison.ours.notes):
            log.warning(f"{comparison.ours.method} on {comparison.ours.dataset}: {sentence}")
    console.show("\n\n".join(map(_comparison, comparisons)))
    return 0 if all(comparison.passes for comparison in comparisons) else MISMATCH


def _comparison(comparison: crosscheck.Comparison) -> str:
    saved, ours = comparison.saved, comparison.ours
    digits = saved.run.notes.get("printed_digits", 10)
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


def run_parity(options: Namespace) -> int:
    if (options.download or options.mirror) and not (options.real and options.download):
        raise InputError("to fetch the real data, pass both --real DIR and --download")
    if options.download:
        from toolbox.checks.download import GITHUB, download

        manifest = parity.reference_folder() / "real_data.csv"
        with console.progress("fetching") as progress:
            count = download(manifest, Path(options.real), options.mirror or GITHUB, progress)
        log.info(f"fetched {counted(count, 'file')}")
    suites = list(
        parity.real_suites(Path(options.real)) if options.real else parity.bundled_suites()
    )
    matrices = sorted(Path(options.real).glob("*/confusion_matrix.csv")) if options.real else []
    backends = parity.backends_present()

    gaps: dict[tuple[str, str], list[list[Gap]]] = {}
    for column, backend in enumerate(backends):
        log.setLevel(logging.INFO)
        log.info(f"checking {backend}")
        log.setLevel(logging.ERROR)
        checked = [((s.title, s.written_by), parity.check(s, backend)) for s in suites]
        checked += [(("seg", "its author"), parity.check_confusion(m, backend)) for m in matrices]
        for source, found in checked:
            gaps.setdefault(source, [[] for _ in backends])[column] += found

    rows = [["reference", "written by", "score", *map(str, backends), "tolerance", ""]]
    for source, by_backend in gaps.items():
        worst = [parity.worst_per_score(found) for found in by_backend]
        for name, first in worst[0].items():
            differences = [f"{one[name].difference:.1e}" for one in worst]
            verdict = "ok" if all(one[name].passes for one in worst) else "FAILS"
            rows.append([*source, name, *differences, f"{first.tolerance:g}", verdict])
    failures = sum(row[-1] == "FAILS" for row in rows)
    verdict = (
        f"{failures} of {len(rows) - 1} out of tolerance"
        if failures
        else f"all {len(rows) - 1} within tolerance"
    )
    console.show(f"{aligned(rows, left=3)}\n\nlargest difference per score: {verdict}")
    return MISMATCH if failures else 0
