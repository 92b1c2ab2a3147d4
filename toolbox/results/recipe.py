"""What to compute, and what follows from that."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from toolbox.measures.pair import Pair
from toolbox.measures.registry import CURVES, SCORES, Reads
from toolbox.notes import Note
from toolbox.protocols import Protocol

#: Results hold these curves whichever scores were asked for.
USUAL_CURVES = ("precision", "recall", "f", "e", "fpr", "specificity", "dice", "iou")


@dataclass(frozen=True)
class Recipe:
    protocol: Protocol
    metrics: tuple[str, ...]
    #: Keep each image's curves in memory, for a comparison with another tool's.
    keep_curves: bool = False
    #: The user chose the mask threshold, which settles any doubt about the scale of the masks.
    mask_threshold_given: bool = False
    #: Keep each image's statistics, packed, so that the results can be saved and split.
    keep_statistics: bool = False
    #: If false, only the curves that the scores need are computed.
    usual_curves: bool = True

    @cached_property
    def weighted(self) -> bool:
        """Whether the kernels must take the sums of weighted F."""
        return any(SCORES[name].needs_weighted_sums for name in self.metrics)

    @cached_property
    def needs_photos(self) -> bool:
        return any(SCORES[name].needs_photos for name in self.metrics)

    @cached_property
    def notes(self) -> set[Note]:
        """The notes that matter only for some scores, as far as those are computed."""
        return {note for name in self.metrics if (note := SCORES[name].note)}

    @cached_property
    def columns(self) -> list[str]:
        """The scores that each image has, and those from which a score on frames is formed."""
        names = (SCORES[name].frames_of or name for name in self.metrics)
        return [name for name in dict.fromkeys(names) if SCORES[name].per_image]

    @cached_property
    def column_formulas(self) -> list[tuple[str, Callable[[Any], Any], bool]]:
        """Each column's name and formula, and whether that takes curves."""
        return [(n, SCORES[n].formula, SCORES[n].reads is Reads.CURVES) for n in self.columns]

    def __getstate__(self) -> dict[str, Any]:
        """Without the cached formulas, which cannot be pickled."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def curves(self) -> list[str]:
        names = [*USUAL_CURVES] if self.usual_curves else []
        names += [curve for name in self.metrics for curve in SCORES[name].curves]
        if self.protocol.f_of_means and "f" in names:
            names += ["precision", "recall"]
        return list(dict.fromkeys(names))

    @cached_property
    def pixel_formulas(self) -> dict[str, Callable[[Pair], Any]]:
        """The scores and curves that the statistics cannot give, by name."""
        entries = [(name, SCORES[name]) for name in self.columns]
        curves = [(name, CURVES[name]) for name in self.curves]
        return {
            **{name: one.formula for name, one in entries if one.reads is Reads.PIXELS},
            **{name: one.formula for name, one in curves if one.reads is Reads.PIXELS},
        }
