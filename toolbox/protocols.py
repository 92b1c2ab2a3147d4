"""Protocols: the full recipes by which the legacy tools turn two files into numbers.

A protocol is a frozen value. The rest of the package reads its fields and never its name, so a
new protocol is one more entry in `PROTOCOLS`.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, TypedDict, get_args, get_origin, get_type_hints

from toolbox.errors import InputError

if TYPE_CHECKING:
    from typing_extensions import Unpack

MAX_THRESHOLDS = 4096


@dataclass(frozen=True)
class Protocol:
    """Every choice that changes a score. The defaults are CODToolbox's.

    Args:
        name: What the signature starts with.
        mask_threshold: Mask levels above this one are foreground.
        resize: Whose rule brings a map to its mask's size.
        scaling: How levels become `p` in [0, 1]. The three min-max rules differ only in their
            rounding, which decides ties with a threshold.
        minmax_mae: MAE alone stretches the map to [0, 1], on top of `scaling`.
        grid: How the curves' thresholds are spaced: MATLAB's colon operator, `k / (n - 1)`, or
            `floor(p * (n - 1)) >= k`.
        thresholds: The number of points on a curve.
        threshold: The fixed threshold, of scores such as `fixed_f`.
        strict_e: E takes `p > t`, where F takes `p >= t`.
        beta2: Beta squared, of F.
        f_of_means: A data set's F curve comes from its mean precision and recall, not from the
            images' F.
        specificity_needs_hit: Specificity is 0 wherever there is no true positive.
        centroid: How S rounds the centroid at which it cuts the image.
        skip_empty: Images whose mask is empty are left out.
        skip_ends: The first and last frame of each sequence are left out.
        subset: A digest of the list that chose the images, if one did.
        strict_fixed: The map at the fixed threshold is `p > t`, not `p >= t`.
        kappa: Whose chance agreement kappa takes. PySODMetrics' is not Cohen's.
        skip_frames: How many frames are left out at the start and at the end of each sequence.
    """

    name: str = "codtoolbox"
    mask_threshold: int = 128
    resize: Literal["matlab", "matlab-unrounded", "opencv", "pillow"] = "matlab"
    scaling: Literal["minmax-reciprocal", "minmax", "minmax-truncated", "peak", "none"] = (
        "minmax-reciprocal"
    )
    minmax_mae: bool = False
    grid: Literal["colon", "divided", "floored"] = "colon"
    thresholds: int = 256
    threshold: float = 0.5
    strict_e: bool = True
    beta2: float = 0.3
    f_of_means: bool = False
    specificity_needs_hit: bool = False
    centroid: Literal["half-up", "half-even", "half-even-from-0"] = "half-up"
    skip_empty: bool = False
    skip_ends: bool = False
    subset: str = ""
    strict_fixed: bool = False
    kappa: Literal["cohen", "pysodmetrics"] = "cohen"
    skip_frames: tuple[int, int] = (0, 0)

    def __post_init__(self) -> None:
        for name, kind in _field_types().items():
            value = getattr(self, name)
            if get_origin(kind) is Literal and value not in get_args(kind):
                raise InputError(
                    f"{name} must be one of {', '.join(get_args(kind))}, not {value!r}"
                )
            # 1, 1.0 and NumPy's 1 must give one signature, and be saved as JSON.
            if kind in (float, bool) or (kind is int and value in range(MAX_THRESHOLDS + 1)):
                object.__setattr__(self, name, kind(value))
        self._settle_frames()
        if self.mask_threshold not in range(255):
            raise InputError(
                f"the mask threshold must be a level from 0 to 254, not {self.mask_threshold}"
            )
        if self.thresholds not in range(2, MAX_THRESHOLDS + 1):
            raise InputError(
                f"the number of thresholds must be 2 to {MAX_THRESHOLDS}, not {self.thresholds}"
            )
        if not 0 <= self.threshold <= 1:
            raise InputError(f"the fixed threshold must lie in [0, 1], not {self.threshold}")
        if not 0 < self.beta2 < math.inf:
            raise InputError(f"beta2 must be a positive number, not {self.beta2}")

    def _settle_frames(self) -> None:
        """`skip_frames=(1, 1)` is `skip_ends`, so that the two have one signature."""
        frames = tuple(self.skip_frames) if isinstance(self.skip_frames, Iterable) else ()
        if len(frames) != 2 or not all(
            isinstance(one, Integral) and int(one) >= 0 for one in frames
        ):
            raise InputError(
                f"the frames to skip are two counts, such as 0,2, not {self.skip_frames!r}"
            )
        if frames == (1, 1):
            object.__setattr__(self, "skip_ends", True)
            frames = 0, 0
        if self.skip_ends and any(frames):
            raise InputError("--skip-ends means --skip-frames 1,1; give only one of the two")
        object.__setattr__(self, "skip_frames", tuple(map(int, frames)))

    @property
    def skipped_frames(self) -> tuple[int, int]:
        """At the start and at the end of each sequence, by either setting."""
        return (1, 1) if self.skip_ends else self.skip_frames

    @property
    def signature(self) -> str:
        """The name and every setting that departs from it. Equal signatures are comparable.

        >>> resolve("pranet", threshold=0.4, normalize=False).signature
        'pranet|scaling=none|threshold=0.4'
        """
        return self._signature

    @cached_property
    def _signature(self) -> str:
        standard = PROTOCOLS.get(self.name) or Protocol(self.name)
        changes = [
            f"{key}={','.join(map(str, value)) if isinstance(value, tuple) else value}"
            for key in _field_types()
            if (value := getattr(self, key)) != getattr(standard, key)
        ]
        return "|".join([self.name, *changes])


@cache
def _field_types() -> dict[str, Any]:
    return get_type_hints(Protocol)


PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol(),
        Protocol("pranet", strict_e=False, beta2=1.0, specificity_needs_hit=True),
        Protocol(
            "sal-eval",
            mask_threshold=25,
            resize="matlab-unrounded",
            scaling="peak",
            minmax_mae=True,
            grid="divided",
            f_of_means=True,
        ),
        Protocol(
            "pysodmetrics",
            resize="opencv",
            scaling="minmax",
            grid="floored",
            strict_e=False,
            centroid="half-even",
            strict_fixed=True,
            kappa="pysodmetrics",
        ),
        Protocol(
            "evaluate-sod",
            mask_threshold=127,
            resize="pillow",
            scaling="minmax-truncated",
            grid="divided",
            thresholds=255,
            strict_e=False,
            centroid="half-even-from-0",
        ),
    )
}


class Settings(TypedDict, total=False):
    """Changes to a named protocol. `None` keeps the protocol's own value."""

    threshold: float | None
    thresholds: int | None
    beta2: float | None
    mask_threshold: int | None
    normalize: bool | None
    skip_empty: bool | None
    skip_ends: bool | None
    skip_frames: tuple[int, int] | None


def resolve(protocol: str | Protocol, **settings: Unpack[Settings]) -> Protocol:
    """The protocol of that name, with the user's settings applied."""
    if isinstance(protocol, str):
        if protocol not in PROTOCOLS:
            raise InputError(f"unknown protocol {protocol!r}; choose from {', '.join(PROTOCOLS)}")
        protocol = PROTOCOLS[protocol]
    changes: dict[str, Any] = {key: value for key, value in settings.items() if value is not None}
    if not changes.pop("normalize", True):
        changes.update(scaling="none", minmax_mae=False)
    return dataclasses.replace(protocol, **changes) if changes else protocol
