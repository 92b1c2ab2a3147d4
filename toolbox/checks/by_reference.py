"""Score image files with `toolbox.reference`, to compare the backends and MATLAB with it.

Only decoding and resizing are the toolbox's own. The protocols are those of the MATLAB tools.
"""

import operator
from collections.abc import Collection, Iterator
from functools import partial

import numpy as np

from toolbox import reference
from toolbox.checks.gaps import Gap, find_gaps
from toolbox.inputs.decoding import read_map, read_mask
from toolbox.inputs.plan import Plan
from toolbox.named import Curves, Named
from toolbox.pixels.arrays import Flags, Floats, Levels, full_scale
from toolbox.pixels.resize import resize
from toolbox.protocols import PROTOCOLS, Protocol
from toolbox.results.runs import Run
from toolbox.results.scores import PerImage, Scores

#: The protocols that this module can follow.
COVERED = ("codtoolbox", "pranet", "sal-eval")
#: The `mean_` and `max_` scores that are not named after their curve.
_CURVE_OF = {"sensitivity": "recall"}


def gaps_to_reference(
    plan: Plan, run: Run, protocol: str, tolerance: float, others: Collection[Scores] = ()
) -> list[list[Gap]]:
    """How far the reference is from a `run` that a legacy tool saved, and from `others`.

    The reference scores the run's images in the `plan` under one of the `COVERED` protocols, for
    all that the run holds. The first list compares the run with it. Then comes one list for each
    of the `others`, which are the backends' scores on the same images.
    """
    images = _read_pairs(plan, run, PROTOCOLS[protocol])
    scores = _score(images, PROTOCOLS[protocol], run.scores)
    return [
        find_gaps(run.scores, scores, tolerance),
        *(find_gaps(scores, other, tolerance) for other in others),
    ]


def _read_pairs(plan: Plan, run: Run, protocol: Protocol) -> Iterator[tuple[str, Levels, Flags]]:
    for group in plan.groups:
        for index in range(len(group.masks)) if group.dataset == run.dataset else []:
            mask = read_mask(group.mask_path(index))
            levels = read_map(group.map_paths(index)[run.method])
            g = mask > (0 if mask.max() == 1 else protocol.mask_threshold)
            yield plan.names[group.first + index], resize(levels[None], g.shape, protocol)[0], g


def _score(images: Iterator[tuple[str, Levels, Flags]], protocol: Protocol, like: Scores) -> Scores:
    """The scores and curves that `like` has, for the data set and for each image."""
    # Curves take most of the time, so those that nothing needs are left out.
    wanted = {"precision", "recall", "f", *like.curves} - {"threshold"}
    names, rows, image_curves = [], [], []
    for name, levels, g in images:
        x = levels / full_scale(levels)
        p = x / (x.max() or 1) if protocol.scaling == "peak" else reference.stretch(x)
        names.append(name)
        rows.append(_single_values(p, g, protocol, like))
        image_curves.append(_curves(p, g, protocol, wanted))
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    stacked = {name: np.array([one[name] for one in image_curves]) for name in wanted}

    values = {name: float(column.mean()) for name, column in columns.items()}
    curves = {name: curve.mean(axis=0) for name, curve in stacked.items()}
    if protocol.f_of_means:
        f_of = np.vectorize(reference.harmonic_mean)
        curves["f"] = f_of(curves["precision"], curves["recall"], protocol.beta2)
    for name in like.keys() - values.keys() - {"auc"}:
        summary, _, curve = name.partition("_")
        points = curves[_CURVE_OF.get(curve, curve)]
        values[name] = {"mean": points.mean(), "max": points.max()}[summary]
    if "auc" in like:
        values["auc"] = reference.area_under(curves["fpr"], curves["recall"])
    return Scores(
        values,
        signature=protocol.signature,
        images=len(names),
        curves=Curves(curves),
        notes={},
        per_image=PerImage(names, Named(columns), Curves(stacked)),
    )


def _single_values(p: Floats, g: Flags, protocol: Protocol, like: Scores) -> dict[str, float]:
    t = reference.adaptive_threshold(p)
    values = {
        "mae": reference.mae(reference.stretch(p) if protocol.minmax_mae else p, g),
        "s_measure": reference.s_measure(p, g),
        "adaptive_precision": reference.adaptive_precision(p, g),
        "adaptive_recall": reference.adaptive_recall(p, g),
        "adaptive_f": reference.f_measure(p >= t, g, protocol.beta2),
        "adaptive_e": reference.e_measure(p > t if protocol.strict_e else p >= t, g),
    }
    return values | ({"weighted_f": reference.weighted_f(p, g)} if "weighted_f" in like else {})


def _curves(p: Floats, g: Flags, protocol: Protocol, wanted: Collection[str]) -> dict[str, Floats]:
    thresholds = reference.THRESHOLDS if protocol.grid == "colon" else np.arange(256) / 255
    curve = partial(reference.curve, p=p, g=g, thresholds=thresholds)
    curves = {name: curve(getattr(reference, name)) for name in {*wanted} - {"f", "e"}}
    f_of = np.vectorize(reference.harmonic_mean)
    curves["f"] = f_of(curves["precision"], curves["recall"], protocol.beta2)
    if "e" in wanted:
        curves["e"] = curve(
            reference.e_measure, passes=operator.gt if protocol.strict_e else operator.ge
        )
    if "specificity" in wanted and protocol.specificity_needs_hit:
        curves["specificity"] *= curves["recall"] > 0
    return curves
