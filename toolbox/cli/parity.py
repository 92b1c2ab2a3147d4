"""`parity`."""

import logging
from argparse import Namespace
from pathlib import Path

from toolbox.checks import parity
from toolbox.checks.gaps import Gap
from toolbox.cli import console
from toolbox.cli.console import MISMATCH, log
from toolbox.errors import InputError, counted
from toolbox.views.text import aligned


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
