"""`eval` and `seg`."""

import logging
import os
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from toolbox.cli import console
from toolbox.cli.console import BAD_INPUT, log
from toolbox.errors import InputError
from toolbox.inputs.layout import Location
from toolbox.inputs.lists import read_lines
from toolbox.inputs.pairing import Plan, pair_up
from toolbox.jobs import distributed
from toolbox.jobs.distributed import Ranks
from toolbox.jobs.evaluation import Execution, agreed_plan, score_plan
from toolbox.measures import registry
from toolbox.protocols import Protocol, resolve
from toolbox.results.collection import collect
from toolbox.results.tally import Recipe
from toolbox.results.writing import Content, check_not_input, check_writable, write_files
from toolbox.views import summaries, tables

FIGURE_FORMATS = ("pdf", "png")


def plan_from(options: Namespace, protocol: Protocol) -> Plan:
    return pair_up(
        Location.from_options(options),
        protocol,
        methods=options.methods,
        datasets=options.datasets,
        images=options.images,
        allow_missing=options.allow_missing,
    )


@contextmanager
def executing(options: Namespace, ranks: Ranks) -> Iterator[Execution]:
    with console.progress("scoring") as progress:
        yield Execution(options.backend, options.device, options.workers, ranks, progress)


def _on_every_rank(command: Callable[[Namespace, Ranks], None], options: Namespace) -> int:
    """Under torchrun, the first rank speaks for all, before any exits and has the rest killed."""
    with distributed.launched() as ranks:
        if ranks.own:
            log.setLevel(logging.CRITICAL)
        try:
            command(options, ranks)
        except InputError as error:
            log.error(error)
            return BAD_INPUT
    return 0


def _checked_plan(options: Namespace, protocol: Protocol, ranks: Ranks) -> Plan:
    def make() -> Plan:
        plan = plan_from(options, protocol)
        if ranks.own == 0:
            check_not_input([Path(options.out)], plan.folders())
            check_writable(Path(options.out))
        return plan

    return agreed_plan(ranks, make)


def _save(options: Namespace, files: Mapping[str, Content], plan: Plan) -> None:
    out = Path(options.out)
    lists = filter(None, [options.images, getattr(options, "class_names", None)])
    replaces_image = any(name.endswith(".png") and (out / name).exists() for name in files)
    inputs = [*lists, *(plan.links() if replaces_image else ())]
    check_not_input([out / name for name in files], inputs)
    write_files(out, files)
    log.info(f"wrote {', '.join(files)} in {out}")


def run_eval(options: Namespace) -> int:
    for side in ("gt", "pred"):
        if getattr(options, side) is None:
            if options.root_dir is None:
                raise InputError("eval needs --gt and --pred, or a --root_dir that holds both")
            setattr(options, side, os.path.join(options.root_dir, side))
    return _on_every_rank(_evaluate, options)


def _evaluate(options: Namespace, ranks: Ranks) -> None:
    protocol = resolve(
        options.protocol,
        threshold=options.threshold,
        thresholds=options.thresholds,
        beta2=options.beta2,
        mask_threshold=options.mask_threshold,
        normalize=not options.no_normalize,
        skip_empty=options.skip_empty,
        skip_ends=options.skip_ends,
        skip_frames=options.skip_frames,
    )
    recipe = Recipe(
        protocol,
        registry.select(options.metrics, photos=options.photos is not None),
        mask_threshold_given=options.mask_threshold is not None,
    )
    plan = _checked_plan(options, protocol, ranks)
    with executing(options, ranks) as execution:
        results = score_plan(plan, recipe, execution)
    if ranks.own:
        return

    shown = summaries.shown_scores(results, options.metrics)
    files = results.files() | {"table.md": tables.table(results, metrics=shown)}
    if not options.no_plots:
        from toolbox.views import figures

        files |= figures.draw(collect(results), curve_names=["pr", "f"], formats=FIGURE_FORMATS)
    for line in summaries.note_lines(results):
        log.warning(line)
    _save(options, files, plan)
    console.show(summaries.score_table(results, shown, console.columns()))


def run_seg(options: Namespace) -> int:
    return _on_every_rank(_segment, options)


def _segment(options: Namespace, ranks: Ranks) -> None:
    from toolbox.jobs.segmentation import segment_plan

    names = read_lines(options.class_names) if options.class_names else None
    if names is not None and len(names) != options.classes:
        raise InputError(
            f"{options.class_names} has {len(names)} names for {options.classes} classes; "
            "give one a line, in the order of their labels"
        )
    plan = _checked_plan(options, Protocol(), ranks)
    with executing(options, ranks) as execution:
        scores = segment_plan(plan, options.classes, options.ignore, names, execution)
    if ranks.own:
        return
    table = summaries.class_table(scores)
    files = scores.files() | {"table.txt": table + "\n"}
    if not options.no_plots:
        from toolbox.views import figures

        files |= figures.draw_confusion(scores, FIGURE_FORMATS)
    for sentence in summaries.describe(scores.noted):
        log.warning(sentence)
    _save(options, files, plan)
    console.show(table)
