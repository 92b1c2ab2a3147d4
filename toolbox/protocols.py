"""Protocols: the full recipes by which the legacy tools turn two files into numbers.

A protocol is a frozen value. The rest of the package reads its fields and never its name, so a
new protocol is one more entry in `PROTOCOLS`.
"""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, Unpack, get_args, get_origin

from toolbox.errors import InputError

MAX_THRESHOLDS = 4096


@dataclass(frozen=True)
class Protocol:
    """Every choice that changes a score. The defaults are CODToolbox's."""

    name: str = "codtoolbox"
    #: Mask levels above this one are foreground.
    mask_threshold: int = 128
    resize: Literal["matlab", "matlab-unrounded", "opencv", "pillow"] = "matlab"
    #: The three min-max rules differ only in their rounding, which decides ties with a threshold.
    scaling: Literal["minmax-reciprocal", "minmax", "minmax-truncated", "peak", "none"] = (
        "minmax-reciprocal"
    )
    #: MAE alone stretches the map to [0, 1], on top of `scaling`.
    minmax_mae: bool = False
    #: How the curves' thresholds are spaced: MATLAB's colon operator, `k / (n - 1)`, or
    #: `floor(p * (n - 1)) >= k`.
    grid: Literal["colon", "divided", "floored"] = "colon"
    thresholds: int = 256
    #: The threshold of `fixed_f` and `bde`.
    threshold: float = 0.5
    #: E takes `p > t`, where F always takes `p >= t`.
    strict_e: bool = True
    beta2: float = 0.3
    #: A data set's F curve comes from its mean precision and recall, not from the images' F.
    f_of_means: bool = False
    #: Specificity is 0 wherever there is no true positive.
    specificity_needs_hit: bool = False
    #: How S rounds the centroid at which it cuts the image.
    centroid: Literal["half-up", "half-even", "half-even-from-0"] = "half-up"
    #: Images whose mask is empty are left out.
    skip_empty: bool = False
    #: The first and last frame of each sequence are left out.
    skip_ends: bool = False
    #: A digest of the list that chose the images, if one did.
    subset: str = ""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if get_origin(field.type) is Literal and value not in get_args(field.type):
                choices = ", ".join(get_args(field.type))
                raise InputError(f"{field.name} must be one of {choices}, not {value!r}")
            # 1 and 1.0 must give one signature.
            if field.type is float:
                object.__setattr__(self, field.name, float(value))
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

    @property
    def signature(self) -> str:
        """The name and every setting that departs from it. Equal signatures are comparable.

        >>> resolve("pranet", threshold=0.4, normalize=False).signature
        'pranet|scaling=none|threshold=0.4'
        """
        own, standard = vars(self), vars(PROTOCOLS.get(self.name) or Protocol(self.name))
        changes = [f"{key}={value}" for key, value in own.items() if value != standard[key]]
        return "|".join([self.name, *changes])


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
