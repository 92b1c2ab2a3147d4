"""Every command's options. This imports nothing heavy, so that `--help` is instant."""

import argparse

import toolbox
from toolbox.cli.options import checking, figures, scoring, tables


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="sod-toolbox",
        description="Exact, fast scores for salient and camouflaged object detection.",
        epilog="Exit status: 0 success, 1 a failed comparison, 2 bad input, 3 a run that died.",
    )
    root.add_argument("--version", action="version", version=toolbox.__version__)
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add_options in [
        ("eval", "score folders of maps against masks", scoring.add_eval),
        ("table", "print a paper's table from saved results", tables.add_table),
        ("plot", "draw curves and charts from saved results", figures.add_plot),
        ("gallery", "draw a few images with each method's map", figures.add_gallery),
        ("report", "write one self-contained HTML report", figures.add_report),
        ("export", "write results as CODToolbox's .mat files", checking.add_export),
        (
            "crosscheck",
            "check a legacy tool's files, or find a paper's recipe",
            checking.add_crosscheck,
        ),
        (
            "parity",
            "check this installation against the legacy tools' results",
            checking.add_parity,
        ),
        ("seg", "score semantic segmentation", scoring.add_seg),
    ]:
        add_options(commands.add_parser(name, help=summary, description=summary.capitalize() + "."))
    return root
