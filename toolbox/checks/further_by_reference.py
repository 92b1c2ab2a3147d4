"""Score the bundled images with `toolbox.reference`, as the tools of the further scores do.

Those tools prepare a map in their own ways, so each score's function gets the map that leads it
to the same binary maps.
"""

from pathlib import Path

import numpy as np
from PIL import Image

from toolbox import reference
from toolbox.checks.expected import Suite, as_scores
from toolbox.measures.registry import SCORES
from toolbox.pixels.arrays import Flags, Floats, Levels
from toolbox.protocols import Protocol
from toolbox.results.runs import Run
from toolbox.results.scores import Scores

#: The folders of `expected/` whose values per image the reference can give.
COVERED = (
    *("further", "pysodmetrics-more", "mirrornet", "scikit-learn", "birefnet"),
    *("medpy", "relaxed-f", "davis", "defined"),
)
_OF_FIXED_MAP = ("fixed_", "hd", "assd", "relaxed_", "davis_")
_OVER_THRESHOLDS = ("mean_", "max_", "min_", "si_mean_f", "si_max_f", "si_auc")


def scores_by_reference(suite: Suite, run: Run, protocol: Protocol) -> Scores | None:
    """The reference's values for those that the `run` has per image, if it has any.

    A score over all thresholds takes seconds an image, so it is given for the first image only.
    """
    expected = run.scores.per_image
    if suite.title not in COVERED or expected is None:
        return None
    names = [name for name in expected.scores if _is_stated(name, protocol)]
    rows = {}
    for number, image in enumerate(expected.names):
        file = Path(run.dataset, f"{image}.png")
        levels = _read(suite.root / "pred" / run.method / file, "L")
        g = _read(suite.root / "gt" / file, "L") > protocol.mask_threshold
        photo = _read(suite.root / "photos" / file, "RGB")
        rows[image] = {
            name: _value(name, levels / 255, g, photo, protocol)
            for name in names
            if not np.isnan(expected.scores[name][number])
            and (number == 0 or not name.startswith(_OVER_THRESHOLDS))
        }
    return as_scores({}, rows)


def _is_stated(name: str, protocol: Protocol) -> bool:
    return hasattr(reference, name) and (
        SCORES[name].family != "kappa" or protocol.kappa == "cohen"
    )


def _read(file: Path, mode: str) -> Levels:
    with Image.open(file) as image:
        return np.asarray(image.convert(mode))


def _value(name: str, x: Floats, g: Flags, photo: Levels, protocol: Protocol) -> float:
    score = getattr(reference, name)
    stretch = protocol.scaling != "none" and name != "mba" and x.min() < x.max()
    p = (x - x.min()) / (x.max() - x.min()) if stretch else x
    if name.startswith(_OF_FIXED_MAP) and protocol.strict_fixed:
        p = 1.0 * (p > protocol.threshold)
    elif name.startswith(_OVER_THRESHOLDS) and not name.endswith(("biou", "msiou")):
        # This passes the reference's threshold number `k` exactly where `floor(255p) >= k`.
        p = np.take(reference.THRESHOLDS, np.floor(p * 255).astype(int))
    return float(score(p, g, photo) if SCORES[name].needs_photos else score(p, g))
