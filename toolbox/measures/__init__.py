"""The formulas, each written once for all backends. Importing a module registers its scores."""

from toolbox.measures import boundary, correction, error, structure, thresholded

__all__ = ["boundary", "correction", "error", "structure", "thresholded"]
