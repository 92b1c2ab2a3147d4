import math

import cv2
import numpy as np
import pytest
from helpers import REFERENCE, assert_same, demo_pairs, evaluate, write_methods, write_pairs
from hypothesis import given, strategies

import toolbox
from toolbox.measures import registry
from toolbox.measures.morphology import dilated, eroded


def square(top, left, side=20, size=80):
    image = np.zeros((size, size), bool)
    image[top : top + side, left : left + side] = True
    return image


def test_scores_on_pixels_run_only_when_named():
    pair = demo_pairs()["0001"]
    default, everything = toolbox.score(*pair), toolbox.score(*pair, metrics="all")
    assert {"bde", "hd95", "davis_jf", "max_msiou", "si_auc", "hce"} <= set(everything)
    assert not any(registry.SCORES[name].needs_pixels for name in default)
    assert toolbox.score(*pair, metrics="hce,mae").as_dict() == {
        "hce": everything.hce,
        "mae": default.mae,
    }
    with pytest.raises(AttributeError, match="hce was not computed"):
        _ = default.hce


@pytest.mark.parametrize("protocol", toolbox.PROTOCOLS)
def test_mba_takes_the_unscaled_map_and_the_others_the_scaled(protocol):
    mask = square(10, 10)
    scores = toolbox.score(mask * np.uint8(100), mask, protocol=protocol, metrics="all")
    assert (scores.bde, scores.hce, scores.max_biou) == (0, 0, 1)
    assert scores.mba == toolbox.score(mask & False, mask, metrics="mba").mba < 1


def test_a_new_score_is_one_function(tmp_path):
    @registry.register("peak", registry.Reads.PIXELS)
    def peak(pair):
        return pair.levels.max()

    try:
        results = evaluate(
            write_pairs(tmp_path, {"a": (square(0, 0) * np.uint8(9), square(0, 0))}), metrics="all"
        )
        assert results.run().scores.peak == 9
        assert "peak↑" in toolbox.table(results)
    finally:
        del registry.SCORES["peak"]


def test_a_perfect_map():
    scores = toolbox.score(square(10, 10), square(10, 10), metrics="all")
    assert (scores.bde, scores.mba, scores.max_biou, scores.hce) == (0, 1, 1, 0)
    assert (scores.max_dice, scores.max_iou, scores.ap) == (1, 1, 1)


def test_a_straight_boundary_moved_by_five_pixels():
    columns = np.tile(np.arange(40), (10, 1))
    # Each boundary is two pixels wide, so its pixels are 4 and 5 from the other.
    assert toolbox.score(columns >= 25, columns >= 20, metrics="bde").bde == 4.5


def test_a_stray_island_takes_one_click():
    assert toolbox.score(square(5, 5) | square(50, 50), square(5, 5), metrics="hce").hce == 1


def test_without_a_boundary_mba_is_pixel_accuracy():
    assert toolbox.score(square(0, 0), np.zeros((80, 80), bool), metrics="mba").mba == 15 / 16


@given(strategies.integers(1, 30), strategies.integers(1, 70), strategies.integers(0, 99))
def test_fast_morphology_is_opencvs(radius, height, seed):
    random = np.random.default_rng(seed)
    sparse = (random.random((height, 71 - height)) < 0.01).view(np.uint8)
    ellipse = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
    half_widths = (ellipse[radius:].sum(axis=1) // 2).tolist()
    np.testing.assert_array_equal(dilated(sparse, half_widths), cv2.dilate(sparse, ellipse))

    grey = random.integers(0, 256, (height, 3 * radius), np.uint8)
    expected = cv2.erode(np.pad(grey, 1), np.ones((3, 3), np.uint8), iterations=radius)
    np.testing.assert_array_equal(eroded(grey, radius), expected[1:-1, 1:-1])


def test_the_meter_gives_evals_further_scores(tmp_path, backend):
    meter = toolbox.SaliencyMeter(metrics="all", backend=backend)
    meter.update(*map(list, zip(*demo_pairs(count=3).values(), strict=True)))
    found = meter.compute()
    assert_same(found, evaluate(write_pairs(tmp_path), metrics=list(found)).run().scores, 1e-12)


def test_decay_takes_frames_in_counting_order(tmp_path):
    mask = square(10, 10)
    pairs = {str(n): (mask if n < 10 else ~mask, mask) for n in range(1, 13)}
    scores = evaluate(write_pairs(tmp_path, pairs), metrics="davis_j_decay").run().scores
    # J is 1 on frames 1 to 9 and then 0. The last quarter is frames 9 to 12.
    assert scores.as_dict() == {"davis_j_decay": 1 - 1 / 4}


@pytest.mark.parametrize("protocol", toolbox.PROTOCOLS)
@pytest.mark.parametrize("deep", [False, True], ids=["8 bits", "16 bits"])
def test_every_score_is_defined_on_every_edge_case(protocol, deep):
    edge = REFERENCE / "edge"
    for file in sorted(edge.glob("gt/Edge/*")):
        levels = cv2.imread(str(edge / "pred/Case/Edge" / file.name), cv2.IMREAD_UNCHANGED)
        if deep and levels.itemsize == 1:
            levels = levels * np.uint16(257)
        mask = cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)
        scores = toolbox.score(levels, mask, protocol=protocol, metrics="all")
        for name in (name for name in scores if registry.SCORES[name].needs_pixels):
            low, high = registry.SCORES[name].bounds
            assert low <= scores[name] <= high + 1e-12, (file.name, name)


@pytest.mark.parametrize(
    "shape", [(1, 1), (1, 2), (2, 1), (4, 1), (1, 4), (1, 60_000), (60_000, 1)]
)
def test_the_narrowest_images(shape):
    mask = (np.arange(max(shape)) < 0.7 * max(shape)).reshape(shape)
    scores = toolbox.score(mask, mask, metrics="all")
    assert (scores.hd, scores.bde, scores.si_mae) == (0, 0, 0)
    assert (scores.davis_jf, scores.max_msiou, scores.max_biou, scores.si_max_f) == (1, 1, 1, 1)
    assert 0.6 < scores.context_measure < 1 + 1e-12


def test_distances_whose_squares_pass_32_bits():
    ends = np.zeros((2, 2, 60_000), bool)
    ends[0, 0, 0] = ends[1, 1, -1] = True
    for pair in (ends, ends.transpose(0, 2, 1)):
        assert toolbox.score(*pair, metrics="hd").hd == math.hypot(59_999, 1)


def test_a_missed_object_is_as_far_as_the_diagonal_and_is_named(tmp_path):
    mask = square(10, 10)[:60]
    pairs = {"found": (mask, mask), "missed": (mask & False, mask)}
    scores = evaluate(write_pairs(tmp_path, pairs), metrics="hd,hd95,assd").run().scores
    assert scores.as_dict() == {"hd": 50, "hd95": 50, "assd": 50}
    assert scores.notes["no_outlines"]["images"] == ["missed"]


def test_work_on_a_mask_is_shared_without_changing_a_score(tmp_path):
    together = evaluate(write_methods(tmp_path, ["A", "B", "C"], count=2), metrics="all")
    alone = evaluate(tmp_path, metrics="all", methods=["C"])
    assert_same(together.run("C", "Set").scores, alone.run().scores)


@pytest.mark.parametrize("protocol", toolbox.PROTOCOLS)
def test_a_level_on_the_fixed_threshold_passes_except_under_pysodmetrics(protocol):
    mask = square(10, 10)
    levels = mask * np.uint8(51)
    options = {"protocol": protocol, "threshold": 0.2, "normalize": False}
    scores = toolbox.score(levels, mask, metrics="davis_j,fixed_iou,bde", **options)
    assert scores.davis_j == scores.fixed_iou == (protocol != "pysodmetrics")
    assert scores.bde == 0


def test_a_level_on_the_adaptive_threshold_passes():
    half = np.tile(np.arange(80) < 40, (80, 1))
    scores = toolbox.score(half * np.uint8(90), half, metrics="adaptive_msiou", normalize=False)
    assert scores.adaptive_msiou == 1


@pytest.mark.parametrize("level", [2, 63, 64, 65, 127, 128, 191, 192, 255])
def test_the_multi_scale_curve_ends_at_the_maps_level(level):
    mask = square(100, 100, size=300)
    scores = toolbox.score(mask * np.uint8(level), mask, metrics="max_msiou", normalize=False)
    assert np.flatnonzero(scores.curves.msiou == 1).tolist() == list(range(1, level + 1))


@pytest.mark.parametrize(("area", "expected"), [(49, 1), (50, 0.5)])
def test_an_object_has_at_least_fifty_pixels(area, expected):
    found = square(10, 10)
    mask = found.copy()
    mask[70, :area] = True
    # The missed line counts only as an object of its own. Its F at threshold 0 is 0.0101.
    score = toolbox.score(found, mask, metrics="si_max_f").si_max_f
    assert score == pytest.approx(expected, rel=0, abs=0.006)
