"""`eval` and `seg`."""

import importlib.util
import logging
import os
import threading
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from toolbox.cli import console
from toolbox.cli.console import BAD_INPUT, log
from toolbox.errors import InputError, counted
from toolbox.inputs.layout import Location
from toolbox.inputs.lists import read_lines
from toolbox.inputs.pairing import pair_up
from toolbox.inputs.plan import Plan
from toolbox.jobs import distributed
from toolbox.jobs.distributed import Ranks
from toolbox.jobs.evaluate import recipe_for
from toolbox.jobs.evaluation import Execution, agreed_plan
from toolbox.jobs.updating import input_guard, score_changes
from toolbox.protocols import Protocol, Settings
from toolbox.results import adding
from toolbox.results.native import FILES, RESULTS_FILE
from toolbox.results.runs import Results
from toolbox.results.writing import Content, check_not_input, check_writable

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
        yield Execution(
            options.backend, options.device, options.workers, ranks, progress, options.own_process
        )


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


def run_eval(options: Namespace) -> int:
    for side in ("gt", "pred"):
        if getattr(options, side) is None:
            if options.root_dir is None:
                raise InputError("eval needs --gt and --pred, or a --root_dir that holds both")
            setattr(options, side, os.path.join(options.root_dir, side))
    return _on_every_rank(_evaluate, options)


def _evaluate(options: Namespace, ranks: Ranks) -> None:
    settings = Settings(
        threshold=options.threshold,
        thresholds=options.thresholds,
        beta2=options.beta2,
        mask_threshold=options.mask_threshold,
        normalize=not options.no_normalize,
        skip_empty=options.skip_empty,
        skip_ends=options.skip_ends,
        skip_frames=options.skip_frames,
    )
    recipe = recipe_for(options.protocol, options.metrics, options.photos is not None, settings)
    out = Path(options.out)
    plan = agreed_plan(ranks, lambda: plan_from(options, recipe.protocol))
    guard = input_guard(plan, filter(None, [options.images]))
    ranks.gather(lambda: guard([out / name for name in [*FILES, "table.md"]]))
    with _executing_to_save(options, ranks) as execution:
        new = score_changes(plan, recipe, execution, out, options.overwrite)
    if ranks.own:
        return
    from toolbox.results.collection import collect
    from toolbox.views import summaries
    from toolbox.views.tables import table

    def views(results: Results) -> dict[str, Content]:
        shown = summaries.shown_scores(results, options.metrics, and_further=True)
        files: dict[str, Content] = {"table.md": table(results, metrics=shown)}
        if not options.no_plots:
            from toolbox.views import figures

            files |= figures.draw(collect(results), curve_names=["pr", "f"], formats=FIGURE_FORMATS)
        return files

    for line in summaries.note_lines(new):
        log.warning(line)
    results = adding.add(out, new, overwrite=options.overwrite, views=views, guard=guard)
    log.info(f"{out} holds {counted(len(results.runs), 'run')}")
    shown = summaries.shown_scores(results, options.metrics)
    console.show(summaries.score_table(results, shown, console.columns()))


@contextmanager
def _executing_to_save(options: Namespace, ranks: Ranks) -> Iterator[Execution]:
    """Saving needs slow imports. Their packages are looked for before the work, and load in it."""
    modules = ["filelock", "toolbox.views.tables", "toolbox.views.summaries"]
    modules += [] if options.no_plots else ["matplotlib.backends.backend_pdf"]
    for package in (module.partition(".")[0] for module in modules):
        if not importlib.util.find_spec(package):
            raise ModuleNotFoundError(name=package)
    loader = threading.Thread(target=lambda: list(map(importlib.import_module, modules)))
    with executing(options, ranks) as execution:

        def progress(done: int, total: int) -> None:
            # Not earlier: while a second thread runs, workers cannot be forked.
            if loader.ident is None and not ranks.own:
                loader.start()
            if execution.progress:
                execution.progress(done, total)

        try:
            yield replace(execution, progress=progress)
        finally:
            if loader.is_alive():
                loader.join()


def run_seg(options: Namespace) -> int:
    return _on_every_rank(_segment, options)


def _segment(options: Namespace, ranks: Ranks) -> None:
    from toolbox.jobs.segmentation import folders_of, segment_plan
    from toolbox.jobs.segmentation_meter import DEFAULT_IGNORE
    from toolbox.results.segmentation import check_replaceable, signature_of
    from toolbox.views import summaries

    names = read_lines(options.class_names) if options.class_names else None
    if names is not None and len(names) != options.classes:
        raise InputError(
            f"{options.class_names} has {len(names)} names for {options.classes} classes; "
            "give one a line, in the order of their labels"
        )
    out = Path(options.out)
    plan = agreed_plan(ranks, lambda: plan_from(options, Protocol()))

    def check_out() -> None:
        if ranks.own == 0:
            check_not_input([out], plan.folders())
            check_writable(out)
            if not options.overwrite and len(plan.runs) == 1:
                ignore = [DEFAULT_IGNORE] if options.ignore is None else options.ignore
                check_replaceable(out, signature_of(options.classes, ignore), folders_of(plan))

    ranks.gather(check_out)
    with _executing_to_save(options, ranks) as execution:
        scores = segment_plan(plan, options.classes, options.ignore, names, execution)
    if ranks.own:
        return
    text = summaries.class_table(scores)
    files: dict[str, Content] = {"table.txt": text + "\n"}
    if not options.no_plots:
        from toolbox.views import figures

        files |= figures.draw_confusion(scores, FIGURE_FORMATS)
    for sentence in summaries.describe(scores.noted):
        log.warning(sentence)
    guard = input_guard(plan, filter(None, [options.images, options.class_names]))
    scores.save_with(out, files, options.overwrite, guard)
    log.info(f"wrote {', '.join([RESULTS_FILE, *files])} in {out}")
    console.show(text)
