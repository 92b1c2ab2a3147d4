"""`export`."""

from argparse import Namespace
from pathlib import Path

from toolbox.cli.saved import save_beside
from toolbox.results import legacy
from toolbox.results.native import load_results


def run_export(options: Namespace) -> int:
    files = legacy.codtoolbox_files(load_results(options.results, per_image=False))
    save_beside(Path(options.out), files, [options.results])
    return 0
