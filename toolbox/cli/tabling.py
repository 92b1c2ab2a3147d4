"""`table`."""

from argparse import Namespace

from toolbox.cli import console
from toolbox.cli.saved import table_options
from toolbox.errors import InputError
from toolbox.views.tables import table


def run_table(options: Namespace) -> int:
    if options.format == "xlsx" and options.out is None:
        raise InputError("a workbook cannot be printed; name its file, as in --out table.xlsx")
    content = table(
        options.results,
        options.format,
        methods=options.methods,
        datasets=options.datasets,
        names=dict(options.rename),
        mix_protocols=options.mix_protocols,
        transpose=options.transpose,
        out=options.out,
        **vars(table_options(options)),
    )
    if options.out is None:
        console.show(content)
    else:
        console.log.info(f"wrote {options.out}")
    return 0
