"""`parity`."""

import logging
from argparse import Namespace

from toolbox.checks.parity import Parity, check_parity
from toolbox.cli import console
from toolbox.cli.console import MISMATCH, log
from toolbox.errors import counted
from toolbox.views.text import aligned


def run_parity(options: Namespace) -> int:
    level = log.level
    with console.progress("checking") as progress:
        # The reference images are odd on purpose, so the notes on them would only distract.
        log.setLevel(logging.ERROR)
        parity = check_parity(
            real=options.real, download=options.download, mirror=options.mirror, progress=progress
        )
    log.setLevel(level)
    if options.download:
        log.info(f"fetched {counted(parity.fetched, 'file')}")
    console.show(_table(parity))
    return 0 if parity.passes else MISMATCH


def _table(parity: Parity) -> str:
    rows = [["results", "written by", "score", *parity.checked, "tolerance", ""]]
    for one in parity.agreements:
        differences = (one.differences.get(checked) for checked in parity.checked)
        cells = ["–" if difference is None else f"{difference:.1e}" for difference in differences]
        verdict = "ok" if one.passes else "FAILS"
        rows.append([one.source, one.written_by, one.score, *cells, f"{one.tolerance:g}", verdict])
    count, failures = len(parity.agreements), sum(not one.passes for one in parity.agreements)
    verdict = (
        f"{failures} of {count} out of tolerance" if failures else f"all {count} within tolerance"
    )
    return f"{aligned(rows, left=3)}\n\nlargest difference per score: {verdict}"
