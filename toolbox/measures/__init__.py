"""The formulas, each written once for all backends. Importing a module registers its scores."""

from toolbox.measures import (
    boundary,
    context,
    correction,
    davis,
    distances,
    error,
    multiscale,
    size_invariant,
    structure,
    thresholded,
)

__all__ = [
    "boundary",
    "context",
    "correction",
    "davis",
    "distances",
    "error",
    "multiscale",
    "size_invariant",
    "structure",
    "thresholded",
]
