"""`table`."""

from argparse import Namespace

from toolbox.cli import console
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
        mean_over=options.mean_over,
        transpose=options.transpose,
        out=options.out,
        metrics=options.metrics,
        preset=options.preset,
        digits=options.digits,
        about=options.about,
        top=options.top,
        sort=options.sort,
        video_means=options.video_means,
        by=options.by,
    )
    if options.out is None:
        console.show(content)
    else:
        console.log.info(f"wrote {options.out}")
    return 0
