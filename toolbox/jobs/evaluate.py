"""`toolbox.evaluate`: the `eval` command as a Python call."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from toolbox.inputs.layout import Location
from toolbox.inputs.pairing import pair_up
from toolbox.jobs.distributed import Ranks
from toolbox.jobs.evaluation import Execution, agreed_plan, score_plan
from toolbox.measures import registry
from toolbox.protocols import Protocol, Settings, resolve
from toolbox.results.recipe import Recipe
from toolbox.results.runs import Results
from toolbox.results.writing import PathLike

if TYPE_CHECKING:
    from typing_extensions import Unpack


def evaluate(
    *,
    pred: PathLike | Iterable[PathLike],
    gt: PathLike,
    protocol: str | Protocol = "codtoolbox",
    metrics: str | Iterable[str] | None = None,
    methods: Sequence[str] | None = None,
    datasets: Sequence[str] | None = None,
    images: PathLike | Iterable[str] | None = None,
    allow_missing: bool = False,
    layout: str | None = None,
    mask_folder: str | None = None,
    video: bool = False,
    name: str | Sequence[str] | None = None,
    photos: PathLike | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    backend: str = "auto",
    device: str = "auto",
    workers: int | None = None,
    distributed: bool = False,
    progress: Callable[[int, int], None] | None = None,
    **settings: Unpack[Settings],
) -> Results:
    """Score folders of maps against their masks, as `eval` does.

    Args:
        pred: A folder of maps, a tree of such folders, or a pattern. Or a list of these.
        gt: A folder of masks, a tree of data sets, or a pattern.
        protocol: The name of the legacy tool to reproduce, or a `Protocol`.
        metrics: Score names, as a list or separated by commas. `default` and `all` name sets.
        methods: Score only these, in this order.
        datasets: Score only these, in this order.
        images: Score only these: a list of names, or a file with one on each line.
        allow_missing: Score the maps that exist, and mark a run that lacks some.
        layout: What the folders in `pred` stand for, if that is ambiguous.
        mask_folder: The name of the folder of masks inside each data set.
        video: The folders in `gt` are the sequences of one data set.
        name: The method's name, in place of its folder's. With several `pred`, one for each.
        photos: The photographs' folder or pattern, for a score that needs them.
        out: A results folder to add the runs to. A run that it holds unchanged is not scored again.
        overwrite: Score every run again, and remove from `out` those that cannot stay beside them.
        backend: `auto`, `numpy` or `torch`.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        workers: How many images are scored at once. By default, as many as there are CPUs.
        distributed: Share out the images among the ranks of the process group. Every rank must
            then make this call, and all return the whole result.
        progress: Called with the number of pairs that are done, and their total.
        **settings: Changes to the protocol: `threshold`, `thresholds`, `beta2`, `mask_threshold`,
            `normalize`, `skip_empty`, `skip_ends` and `skip_frames`.

    Returns:
        One run for each method on each data set.
    """
    recipe = recipe_for(protocol, metrics, photos is not None, settings)
    location = Location(gt, pred, layout, mask_folder, video, name, photos)
    ranks = Ranks.current() if distributed else Ranks()
    plan = agreed_plan(
        ranks,
        lambda: pair_up(
            location,
            recipe.protocol,
            methods=methods,
            datasets=datasets,
            images=images,
            allow_missing=allow_missing,
        ),
    )
    execution = Execution(backend, device, workers, ranks, progress)
    if out is None:
        return score_plan(plan, recipe, execution)

    from toolbox.jobs.updating import input_guard, score_changes
    from toolbox.results import adding

    results = score_changes(plan, recipe, execution, Path(out), overwrite)

    def add() -> Results | None:
        if ranks.own:
            return None
        adding.add(Path(out), results, overwrite=overwrite, guard=input_guard(plan, []))
        return results

    return ranks.gather(add)[0] or results


def recipe_for(
    protocol: str | Protocol, metrics: str | Iterable[str] | None, photos: bool, settings: Settings
) -> Recipe:
    return Recipe(
        resolve(protocol, **settings),
        registry.select(metrics, photos=photos),
        mask_threshold_given=settings.get("mask_threshold") is not None,
        keep_statistics=True,
    )
