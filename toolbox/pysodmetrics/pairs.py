"""A map and its mask as PySODMetrics reads them. The classes share their work on a pair."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toolbox.errors import InputError
from toolbox.inputs.tensors import single_image
from toolbox.pixels.arrays import Array, Flags, Floats, Levels, to_host
from toolbox.pixels.backends import NUMPY
from toolbox.pixels.levels import as_flags
from toolbox.pixels.statistics import Pending, Stack, Statistics
from toolbox.protocols import resolve

#: By `normalize`.
PROTOCOLS = {normalize: resolve("pysodmetrics", normalize=normalize) for normalize in (True, False)}


class Pair:
    """`expect_weighted` has the first pass over the pixels take the sums of weighted F too."""

    def __init__(
        self, pred: NDArray[Any], gt: NDArray[Any], normalize: bool, expect_weighted: bool
    ) -> None:
        pred, gt = single_image(pred)[0], single_image(gt)[0]
        if pred.shape != gt.shape:
            raise InputError(
                f"the map's shape is {pred.shape} and the mask's {gt.shape}; resize the map first"
            )
        if not normalize and (pred.dtype.kind != "f" or gt.dtype != bool):
            raise TypeError(
                "with normalize=False the map must be floats and the mask booleans, "
                f"not {pred.dtype} and {gt.dtype}"
            )
        self._pred, self._normalize = pred.copy(), normalize
        self.mask: Flags = gt > PROTOCOLS[True].mask_threshold if normalize else as_flags(gt)
        #: The map as 8-bit levels, or None if those cannot hold it.
        self.levels = self._exact_levels()
        self.asked_for_weighted, self._weighted = False, expect_weighted
        self._statistics: Pending[Statistics] | None = None

    def _exact_levels(self) -> Levels | None:
        pred: NDArray[Any] = self._pred
        if pred.dtype == np.uint8:
            return pred
        # PySODMetrics stretches float32 maps in float32, which decides ties with a threshold.
        if self._normalize and pred.dtype.kind == "f" and pred.itemsize < 8:
            return None
        scale = 1 if self._normalize else 255
        with np.errstate(invalid="ignore"):
            levels: Levels = (pred * scale).astype(np.uint8)
        return levels if np.array_equal(levels / scale, pred) else None

    @cached_property
    def p(self) -> Floats:
        """The map in [0, 1], in its own precision."""
        p: Floats = self._pred
        if self._normalize:
            p = p / 255
            low, high = p.min(), p.max()
            p = p if low == high else (p - low) / (high - low)
        if not 0 <= p.min() <= p.max() <= 1:
            raise InputError(
                f"the map runs from {self._pred.min():g} to {self._pred.max():g}; give levels from "
                "0 to 255, or with normalize=False probabilities in [0, 1]"
            )
        return p

    def statistics(self, weighted: bool) -> Pending[Statistics]:
        """Of `levels`. Those with the sums of weighted F serve every class."""
        self.asked_for_weighted |= weighted
        if self._statistics is None or (weighted and not self._weighted):
            weighted = weighted or self._weighted
            self._statistics = self.statistics_of(self.levels, self._normalize, weighted)
            self._weighted = weighted
        return self._statistics

    def statistics_of(self, levels: Array, normalize: bool, weighted: bool) -> Pending[Statistics]:
        stacks = [Stack(levels[None], self.mask[None])]
        return NUMPY.statistics(stacks, PROTOCOLS[normalize], weighted)


#: A script gives each pair to one class after the other. This is the last pair, with its content.
_last: tuple[object, Pair] | None = None


def read_pair(pred: Array, gt: Array, normalize: bool) -> Pair:
    """The last call's pair if the pixels are the same, even in other arrays, and else a new one."""
    global _last
    pred, gt = to_host(pred), to_host(gt)
    content = normalize, [(image.dtype, image.shape, image.tobytes()) for image in (pred, gt)]
    last = _last
    if not last or last[0] != content:
        expect_weighted = last is not None and last[1].asked_for_weighted
        last = _last = content, Pair(pred, gt, normalize, expect_weighted)
    return last[1]
