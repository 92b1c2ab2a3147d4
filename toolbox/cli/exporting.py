"""`export`."""

from argparse import Namespace

from toolbox.cli.console import log
from toolbox.results.exporting import export


def run_export(options: Namespace) -> int:
    names = [
        path.relative_to(options.out).as_posix() for path in export(options.results, options.out)
    ]
    log.info(f"wrote {', '.join(names)} in {options.out}")
    return 0
