"""`plot`, `gallery` and `report`. Each imports only its own view."""

from argparse import Namespace
from typing import Any

from toolbox.cli import console
from toolbox.views.text import printable


def _choice(options: Namespace) -> dict[str, Any]:
    """The keywords for the options of `add_saved`."""
    return {
        "methods": options.methods,
        "datasets": options.datasets,
        "names": dict(options.rename),
        "mix_protocols": options.mix_protocols,
    }


def run_plot(options: Namespace) -> int:
    from toolbox.views.figures import plot

    plot(
        options.results,
        options.out,
        curves=options.curves,
        charts=options.charts,
        metrics=options.metrics,
        formats=options.formats,
        pooled=options.pooled,
        width=options.width,
        columns=options.columns,
        xlim=options.xlim,
        ylim=options.ylim,
        emphasise=options.emphasise,
        colours=dict(options.colour),
        **_choice(options),
    )
    return 0


def run_gallery(options: Namespace) -> int:
    from toolbox.views.gallery import gallery

    lines = gallery(
        options.results,
        options.out,
        images=options.images,
        wins=options.wins,
        losses=options.losses,
        count=options.count,
        score=options.score,
        photos=options.photos,
        width=options.width,
        **_choice(options),
    )
    console.show("\n".join(map(printable, lines)))
    return 0


def run_report(options: Namespace) -> int:
    from toolbox.views.report import report

    report(
        options.results,
        options.out,
        worst=options.worst,
        seed=options.seed,
        metrics=options.metrics,
        preset=options.preset,
        digits=options.digits,
        about=options.about,
        top=options.top,
        sort=options.sort,
        video_means=options.video_means,
        **_choice(options),
    )
    return 0
