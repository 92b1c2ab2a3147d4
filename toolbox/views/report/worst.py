"""Each run's worst images, as small pictures of the map, the mask and the error."""

import io
import logging
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from toolbox.errors import InputError
from toolbox.jobs import resources, threads, workers
from toolbox.pixels.arrays import Levels
from toolbox.results.collection import Collection, Key
from toolbox.views import lacking
from toolbox.views.choosing_images import merits, ranking_score
from toolbox.views.pictures import Album, Pictures, image_names, shrunk
from toolbox.views.report.sections import Group, Section
from toolbox.views.tables import heading

log = logging.getLogger("toolbox")

#: In pixels.
LONGEST_SIDE = 160
#: Vermilion and blue, which colour-blind readers can tell apart.
FALSE_COLOUR, MISSED_COLOUR = np.array([213, 94, 0]), np.array([0, 114, 178])


@dataclass(frozen=True)
class Picture:
    label: str
    #: For readers who cannot see it.
    description: str
    png: bytes


@dataclass(frozen=True)
class Example:
    name: str
    #: The score's heading and value.
    score: str
    pictures: list[Picture] = field(default_factory=list)
    #: Why there are no pictures.
    problem: str | None = None


def worst_images(runs: Collection, count: int) -> Section[Example]:
    if count == 0:
        return Section([], ["None were asked for: the report was made with --worst 0."])
    scores = {
        key: score
        for key, run in runs.runs.items()
        if image_names(run) and (score := ranking_score([run]))
    }
    album = Album(runs)

    def examples(key: Key) -> tuple[Key, list[Example]]:
        run, found = runs.runs[key], []
        assert run.per_image
        for row in np.argsort(merits(run, scores[key]), kind="stable")[:count]:
            name = run.per_image.names[row]
            score = f"{heading(scores[key])} {run.per_image.scores[scores[key]][row]:.3f}"
            try:
                found.append(
                    Example(name, score, _pictures(album.pictures(key, name), key[0], name))
                )
            except InputError as fault:
                found.append(Example(name, score, problem=str(fault)))
        return key, found

    worker_count = min(resources.worker_count(None, 2**30), len(scores))
    with threads.one_per_worker(), workers.run(examples, scores, worker_count) as made:
        by_run = dict(made)
    if faulty := [key for key in scores if any(one.problem for one in by_run[key])]:
        log.warning(
            f"the report lacks some worst images of {lacking.named(runs, faulty)}; it says why"
        )
    others = [key for key in runs.runs if key not in scores]
    return Section(
        [Group(f"{method} on {dataset}", by_run[method, dataset]) for method, dataset in scores],
        list(lacking.left_out(runs, others, "pictures")),
    )


def _pictures(pair: Pictures, method: str, name: str) -> list[Picture]:
    false, missed = pair.map * ~pair.mask, (1 - pair.map) * pair.mask
    map_, mask, small_false, small_missed = (
        shrunk(np.float32(255) * image, LONGEST_SIDE, LONGEST_SIDE)
        for image in (pair.map, pair.mask, false, missed)
    )
    error = np.full((*mask.shape, 3), 255.0)
    for share, colour in [(small_false, FALSE_COLOUR), (small_missed, MISSED_COLOUR)]:
        error -= share[..., None] / 255 * (255 - colour)
    return [
        Picture("Map", f"The map of {method} for {name}.", _png(map_)),
        Picture(
            "Mask",
            f"The mask of {name}. The object covers {pair.mask.mean():.1%} of the image.",
            _png(mask),
        ),
        Picture(
            "Error",
            f"The error of {method} on {name}: {false.mean():.1%} of the image is taken for "
            f"object wrongly, and {missed.mean():.1%} is missed.",
            _png(error.round().clip(0, 255).astype(np.uint8)),
        ),
    ]


def _png(pixels: Levels) -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()
