"""`table`."""

from argparse import Namespace

from toolbox.cli import console
from toolbox.cli.saved import collect_from
from toolbox.views import tables


def run_table(options: Namespace) -> int:
    runs = collect_from(options)
    grid = tables.arrange(
        runs, tables.columns(runs, options.metrics, options.preset), options.digits
    )
    console.show(tables.FORMATS[options.format](grid))
    return 0
