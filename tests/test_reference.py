import math

import numpy as np
import pytest
from helpers import pairs
from hypothesis import given
from scipy import ndimage

import toolbox
from toolbox import reference
from toolbox.checks import by_reference, parity
from toolbox.inputs.layout import Location
from toolbox.inputs.pairing import pair_up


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


def assert_the_reference_gives(suite, runs):
    location = Location(str(suite.root / "gt"), str(suite.root / "pred"), "method/dataset")
    plan = pair_up(location, toolbox.PROTOCOLS[suite.protocol], datasets=[runs[0].dataset])
    for run in runs:
        (gaps,) = by_reference.gaps_to_reference(plan, run, suite.protocol, 1e-9)
        assert {"s_measure", "mae", "recall curve"} <= {gap.name for gap in gaps}
        assert [gap for gap in gaps if not gap.passes] == []


def test_the_reference_gives_octaves_results():
    suites = [one for one in parity.bundled_suites() if one.written_by == "Octave"]
    assert {suite.protocol for suite in suites} == set(by_reference.COVERED)
    for suite in suites:
        assert_the_reference_gives(suite, suite.expected[:1])


def test_the_reference_gives_the_files_that_matlab_saved(real):
    for suite in parity.real_suites(real):
        for run in suite.expected[:1] if suite.protocol == "sal-eval" else suite.expected:
            assert_the_reference_gives(suite, [run])
