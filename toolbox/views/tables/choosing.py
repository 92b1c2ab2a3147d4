"""Which scores a table shows, and on what scale: the presets, and the user's own choice."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace

from toolbox.errors import InputError
from toolbox.measures import registry
from toolbox.measures.registry import SEQUENCE_PREFIX
from toolbox.results.collection import Collection
from toolbox.results.rescoring import can_give
from toolbox.results.runs import Run
from toolbox.views.tables.model import Column

log = logging.getLogger("toolbox")

DIGITS = 3


def _qualifier(score: str) -> str:
    return "seq. " if score.startswith(SEQUENCE_PREFIX) else ""


def column_for(score: str, title: str | None = None, digits: int = DIGITS) -> Column:
    title = title or registry.label(score.removeprefix(SEQUENCE_PREFIX))
    return Column(score, title, digits, qualifier=_qualifier(score))


def _plain(*scores: str) -> list[Column]:
    return [column_for(score) for score in scores]


def _percent(digits: int = 2, **titles: str) -> list[Column]:
    return [Column(score, title, digits, percent=True) for score, title in titles.items()]


#: The columns that each field's papers print.
PRESETS = {
    "sod": _plain("max_f", "mae", "weighted_f", "s_measure", "mean_e"),
    "cod": _plain("s_measure", "mean_e", "weighted_f", "mae"),
    "polyp": _plain("mean_dice", "mean_iou", "weighted_f", "s_measure", "max_e", "mae"),
    "dis": _plain("max_f", "weighted_f", "mae", "s_measure", "mean_e", "hce"),
    "shadow": _percent(
        pooled_fixed_ber="BER", pooled_fixed_fnr="Shadow", pooled_fixed_fpr="Non-shadow"
    ),
    "mirror": [
        *_percent(fixed_iou="IoU"),
        column_for("fixed_accuracy", "Accuracy"),
        column_for("max_f_of_means", "F"),
        column_for("mae"),
        *_percent(fixed_ber="BER"),
    ],
    "medical": [
        *_percent(fixed_dice="Dice", fixed_iou="IoU"),
        column_for("hd95", digits=2),
        column_for("assd", digits=2),
    ],
    "skin": _percent(
        pooled_fixed_iou="IoU",
        pooled_fixed_dice="Dice",
        pooled_fixed_accuracy="Accuracy",
        pooled_fixed_specificity="Specificity",
        pooled_fixed_recall="Sensitivity",
    ),
    "davis": _percent(
        digits=1,
        davis_jf="J&F",
        davis_j="J mean",
        davis_j_recall="J recall",
        davis_j_decay="J decay",
        davis_f="F mean",
        davis_f_recall="F recall",
        davis_f_decay="F decay",
    ),
}
VIDEO_MEANS = ("frames", "sequences")
#: The presets whose papers average each sequence first.
OVER_SEQUENCES = ("davis",)


def heading(name: str) -> str:
    """A score's name for readers, with an arrow that points to the better end."""
    return column_for(name).heading


def with_named_scores(
    runs: Collection,
    metrics: str | Iterable[str] | None,
    preset: str | None = None,
    sort: str | None = None,
) -> Collection:
    """The runs with the scores that those options name, as far as saved statistics give them."""
    names = [column.score for column in PRESETS.get(preset or "", [])]
    names += [*registry.split_names(metrics or ()), sort or ""]
    plain = dict.fromkeys(name.removeprefix(SEQUENCE_PREFIX) for name in names)
    return runs.with_scores([name for name in plain if name in registry.SCORES])


def choose_columns(
    runs: Collection, metrics: str | Iterable[str] | None, preset: str | None, digits: int | None
) -> list[Column]:
    """A preset's columns and then the named ones, or by default a few usual ones."""
    if digits is not None and digits not in range(18):
        raise InputError(f"the number of digits must be 0 to 17, not {digits}")
    if preset is not None and preset not in PRESETS:
        raise InputError(f"unknown preset {preset!r}; choose from {', '.join(PRESETS)}")
    present = _present(runs)
    chosen = {column.score: column for column in PRESETS.get(preset or "", [])}
    if lacking := [name for name in chosen if not _any_has(runs, name)]:
        log.warning(f"no run has {', '.join(lacking)}; {_how_to_compute(lacking)}")
    many = {"default": _usual(present), "all": present}
    words = (
        ["default"] if metrics is None and preset is None else registry.split_names(metrics or ())
    )
    for word in words:
        for name in many[word] if word in many else [checked(word, runs)]:
            chosen.setdefault(name, column_for(name))
    named = [name for name in chosen if preset or name in words]
    _report_incomplete(runs, [name for name in named if _any_has(runs, name)])
    if not chosen:
        raise InputError("no score was named; name some, or `all`")
    return [one if digits is None else replace(one, digits=digits) for one in chosen.values()]


def columns(runs: Collection, metrics: str | Iterable[str] | None, preset: str | None) -> list[str]:
    """The names of the scores that a table with these options shows."""
    return [column.score for column in choose_columns(runs, metrics, preset, None)]


def checked(name: str, runs: Collection) -> str:
    """The name, if some run has that score or can give it."""
    if _any_has(runs, name):
        return name
    if registry.find(name):
        plain = name.removeprefix(SEQUENCE_PREFIX)
        why = "it needs a video set" if _any_has(runs, plain) else _how_to_compute([plain])
        raise InputError(f"no run has {name}; {why}")
    raise InputError(
        registry.unknown_score(name, dict.fromkeys([*_present(runs), *registry.SCORES]))
    )


def for_dataset(
    chosen: Sequence[Column], runs: Collection, dataset: str, video_means: str | None
) -> list[Column]:
    """The columns of one data set. Only a video set has means over sequences."""
    own = runs.on(dataset).values()
    is_video = any(name.startswith(SEQUENCE_PREFIX) for run in own for name in run.scores)
    shown: dict[str, Column] = {}
    for column in chosen:
        name = column.score
        plain = name.removeprefix(SEQUENCE_PREFIX)
        known = registry.find(plain)
        is_pooled = known is not None and known.reads is registry.Reads.POOL
        if not is_video or is_pooled or video_means == "frames":
            name = plain
        elif video_means == "sequences":
            name = SEQUENCE_PREFIX + plain
        shown.setdefault(name, replace(column, score=name, qualifier=""))
    if all(column.over_sequences for column in shown.values()):
        return list(shown.values())
    return [replace(one, qualifier=_qualifier(one.score)) for one in shown.values()]


def has_score(run: Run, name: str) -> bool:
    """Whether the run has the score, or saved statistics that give it."""
    if name in run.scores:
        return True
    possible = run.scores.noted.sequences or not name.startswith(SEQUENCE_PREFIX)
    return bool(possible and run.details and can_give(run.details, name))


def _any_has(runs: Collection, name: str) -> bool:
    return any(has_score(run, name) for run in runs.runs.values())


def _present(runs: Collection) -> list[str]:
    return list(dict.fromkeys(name for run in runs.runs.values() for name in run.scores))


def _usual(present: list[str]) -> list[str]:
    """The `sod` preset and any score on pixels. Of results with few scores, all."""
    if len(present) <= len(registry.HEADLINE) // 2:
        return present
    preset = [column.score for column in PRESETS["sod"]]
    # Some legacy tools lack just one, weighted F. Its dashes say so.
    shown = present + preset if len(set(preset) - set(present)) == 1 else present
    usual = preset + [name for name, score in registry.SCORES.items() if score.needs_pixels]
    usual += [SEQUENCE_PREFIX + name for name in usual]
    return [name for name in usual if name in shown] or present


def _report_incomplete(runs: Collection, names: Sequence[str]) -> None:
    """A dash for one of our own runs can be filled, so say how."""
    plain = dict.fromkeys(name.removeprefix(SEQUENCE_PREFIX) for name in names)
    lacking: dict[tuple[str, ...], list[str]] = {}
    for run in runs.runs.values():
        if run.version and (own := tuple(name for name in plain if not has_score(run, name))):
            lacking.setdefault(own, []).append(run.title)
    for own, titles in lacking.items():
        log.warning(f"no {', '.join(own)} for {', '.join(titles)}; {_how_to_compute(own)}")


def _how_to_compute(names: Sequence[str]) -> str:
    return f"evaluate again with `--metrics default,{','.join(names)}`"
