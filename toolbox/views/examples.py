"""A run's worst images, as small pictures of the map, the mask and the error."""

import io
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from toolbox.errors import InputError
from toolbox.inputs import decoding
from toolbox.inputs.layout import Location
from toolbox.inputs.pairing import pair_up
from toolbox.measures import registry
from toolbox.measures.pair import Mask, Pair
from toolbox.pixels.levels import foreground
from toolbox.pixels.resize import resize
from toolbox.protocols import Protocol
from toolbox.results.native import Results, Run

LONGEST_SIDE = 160
#: Vermilion and blue, which colour-blind readers can tell apart.
FALSE_COLOUR, MISSED_COLOUR = np.array([213, 94, 0]), np.array([0, 114, 178])

#: The files of a map and its mask, by method, data set and image name.
Files = dict[tuple[str, str, str], tuple[str, str]]


@dataclass(frozen=True)
class Example:
    name: str
    value: float
    #: PNG files by caption.
    pictures: dict[str, bytes]


def worst_names(run: Run, score: str, count: int) -> dict[str, float]:
    if not run.per_image or not run.per_image.names or score not in run.per_image.scores:
        return {}
    values = run.per_image.scores[score]
    order = np.argsort(-values if registry.lower_is_better(score) else values, kind="stable")
    return {run.per_image.names[row]: float(values[row]) for row in order[:count]}


def locate(results: Results, wanted: set[tuple[str, str, str]]) -> Files:
    """Find those images again, where they were when they were scored."""
    if results.source is None:
        raise InputError("these results do not say where their images are")
    plan = pair_up(
        Location(**results.source),
        Protocol(),
        methods=list({run.method for run in results.runs}),
        datasets=list({run.dataset for run in results.runs}),
        allow_missing=True,
    )
    names = {name for _, _, name in wanted}
    return {
        (method, group.dataset, name): (path, group.mask_path(index))
        for group in plan.groups
        for index, name in enumerate(plan.names[group.first :][: len(group.masks)])
        if name in names
        for method, path in group.map_paths(index).items()
    }


def pictures(map_path: str, mask_path: str, run: Run, protocol: Protocol) -> dict[str, bytes]:
    """The pair as the protocol scored it."""
    white = 1 if run.scores.noted.zero_one_masks else 255
    truth = foreground(decoding.read_mask(mask_path), protocol.mask_threshold, white)
    (levels,) = resize(decoding.read_map(map_path)[None], truth.shape, protocol)
    p = Pair(levels, Mask(truth), protocol).scaled_by_level.astype(np.float32)[levels]
    shrink = min(1, LONGEST_SIDE / max(truth.shape))
    size = [max(1, round(side * shrink)) for side in truth.shape[::-1]]
    false, missed, mask = (
        cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        for image in (p * ~truth, (1 - p) * truth, truth.astype(np.float32))
    )
    error = (
        255 - false[..., None] * (255 - FALSE_COLOUR) - missed[..., None] * (255 - MISSED_COLOUR)
    )
    files = {}
    for caption, image in {
        "map": 255 * (mask - missed + false),
        "mask": 255 * mask,
        "error": error,
    }.items():
        Image.fromarray(image.round().clip(0, 255).astype(np.uint8)).save(
            file := io.BytesIO(), "PNG"
        )
        files[caption] = file.getvalue()
    return files
