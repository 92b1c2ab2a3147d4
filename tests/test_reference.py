"""The reference on its own. tests/test_parity.py holds it to the files of other tools."""

import math

import numpy as np
import pytest
from helpers import pairs
from hypothesis import given
from scipy import ndimage

from toolbox import reference


@given(pairs())
def test_scipys_nearest_pixel_is_the_leftmost_and_then_the_highest(pair):
    """The reference's weighted F counts on this tie-break, which SciPy does not document."""
    g = pair[1]
    nearest = ndimage.distance_transform_edt(~g, return_distances=False, return_indices=True)
    objects = np.argwhere(g).tolist()
    for y, x in np.ndindex(g.shape) if objects else []:
        _, column, row = min(((y - r) ** 2 + (x - c) ** 2, c, r) for r, c in objects)
        assert nearest[:, y, x].tolist() == [row, column]


def test_the_four_counts_by_hand():
    b, g = np.array([[1, 1, 1, 0, 0, 0, 0, 0, 0, 0], [1, 1, 0, 1, 1, 1, 0, 0, 0, 0]], bool)
    assert reference.four_counts(b, g) == (2, 1, 3, 4)
    by_hand = {"precision": 2 / 3, "recall": 2 / 5, "specificity": 4 / 5, "accuracy": 6 / 10}
    by_hand |= {"fpr": 1 / 5, "fnr": 3 / 5, "dice": 4 / 8, "iou": 2 / 6, "ber": 0.4, "kappa": 0.2}
    for name, value in by_hand.items():
        found = getattr(reference, f"fixed_{name}")(b * 0.5, g)
        assert found == pytest.approx(value, rel=0, abs=1e-15), name


def test_an_adaptive_threshold_on_a_level_is_that_level():
    p = np.array([[0, 0, 0, 0, 1, 2, 3, 4, 10, 0]]) * 0.1
    assert 2 * math.fsum(p.flat) / p.size == pytest.approx(0.4, rel=0, abs=1e-15)
    for nudge in (-1e-15, 0, 1e-15):
        p[0, 4] = 0.1 + nudge
        assert reference.adaptive_threshold(p) == p[0, 7]


@pytest.mark.parametrize(
    "name", ["mae", "mse", "s_measure", "weighted_f", "max_e", "fixed_f", "adaptive_f", "auc"]
)
def test_images_as_they_are_read_from_files_are_refused(name):
    score, levels = getattr(reference, name), np.array([[0, 90], [200, 255]], np.uint8)
    with pytest.raises(ValueError, match="mask must be boolean"):
        score(levels / 255, levels)
    with pytest.raises(ValueError, match="map must lie in"):
        score(levels, levels > 128)
    with pytest.raises(ValueError, match="has the shape"):
        score(levels[:1] / 255, levels > 128)
