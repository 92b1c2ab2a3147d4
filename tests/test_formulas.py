import operator

import numpy as np
import pytest
from helpers import DEMO, REFERENCE, demo_pairs, evaluate, pairs
from hypothesis import given
from PIL import Image

import toolbox
from toolbox import reference
from toolbox.measures.registry import SCORES
from toolbox.measures.scaling import thresholds
from toolbox.protocols import resolve


@given(pair=pairs())
def test_both_backends_follow_the_reference(pair):
    p, g = reference.stretch(pair[0] / 255), pair[1]
    expected = {
        "threshold": reference.THRESHOLDS,
        "precision": reference.curve(reference.precision, p, g),
        "recall": reference.curve(reference.recall, p, g),
        "f": reference.curve(reference.f_measure, p, g),
        "e": reference.curve(reference.e_measure, p, g, passes=operator.gt),
    }
    for name in toolbox.score(*pair):
        if name != "max_f_of_means" and not name.startswith("pooled_"):
            expected[name] = getattr(reference, name)(p, g)
    for backend in ("numpy", "torch"):
        scores = toolbox.score(*pair, backend=backend)
        found = {**scores, **scores.curves}
        for name, value in expected.items():
            np.testing.assert_allclose(found[name], value, rtol=0, atol=1e-11, err_msg=name)


def test_weights_far_from_the_object(backend):
    mask = np.zeros((3, 300), bool)
    mask[1, 10] = True
    levels = np.random.default_rng(0).integers(0, 256, mask.shape, np.uint8)
    expected = reference.weighted_f(reference.stretch(levels / 255), mask)
    found = toolbox.score(levels, mask, backend=backend).weighted_f
    assert found == pytest.approx(expected, rel=1e-12, abs=0)


def test_a_flat_block_is_exactly_flat_at_every_level():
    # The centroid's cut leaves three blocks of background alone, and each must score 1.
    mask = np.zeros((7, 9), bool)
    mask[2, 3] = True
    for level in range(256):
        # As floats, since integers of at most 1 are read as a binary map.
        p = np.full(mask.shape, level / 255)
        expected = reference.s_measure(p, mask)
        assert expected > (63 - 12) / 63 / 2 - 1e-12
        assert toolbox.score(p, mask).s_measure == pytest.approx(expected, rel=0, abs=1e-12)


def test_matlabs_thresholds_differ_from_the_levels_in_36_last_bits():
    assert (thresholds(toolbox.Protocol()) != np.arange(256) / 255).sum() == 36
    assert thresholds(resolve("codtoolbox", thresholds=21))[[0, 10, 20]].tolist() == [0, 0.5, 1]


def test_truncated_scaling_in_integers_is_the_one_in_floats():
    from toolbox.pixels.levels import stretch_to_8_bits

    for span in range(1, 256):
        levels = np.arange(255 - span, 256).astype(np.uint8)
        expected = ((levels - levels.min()) / span * 255).astype(np.uint8)
        np.testing.assert_array_equal(stretch_to_8_bits(levels[None, None])[0, 0], expected)


@pytest.mark.parametrize("protocol", toolbox.PROTOCOLS)
def test_every_score_is_defined_on_every_edge_case(protocol):
    scores = evaluate(REFERENCE / "edge", protocol=protocol, metrics="all").run().scores
    assert scores.images == 31
    for values in [*scores.values(), *scores.curves.values(), *scores.per_image.scores.values()]:
        assert np.isfinite(values).all()


def test_values_where_the_legacy_tools_crash(backend):
    scores = evaluate(REFERENCE / "edge", backend=backend).run().scores
    rows = scores.per_image
    s_measure = dict(zip(rows.names, rows.scores.s_measure, strict=True))
    # These come from the formula, with 0 for an empty block. The reference confirms them below.
    for name, value in [
        ("object_in_last_column", 0.3216858036982845),
        ("object_in_last_row", 0.32504232282008966),
        ("one_row", 0.2749058906061407),
    ]:
        assert s_measure[name] == pytest.approx(value, rel=0, abs=1e-9)
        levels, mask = (
            np.array(Image.open(REFERENCE / "edge" / folder / f"{name}.png"))
            for folder in ("pred/Case/Edge", "gt/Edge")
        )
        by_formula = reference.s_measure(reference.stretch(levels / 255), mask > 128)
        assert by_formula == pytest.approx(value, rel=0, abs=1e-12)
        assert name in scores.notes["empty_blocks"]["images"]
    empty = [row for row, name in enumerate(rows.names) if "empty_mask" in name]
    assert rows.scores.weighted_f[empty].tolist() == [0, 0, 0]
    assert scores.notes["empty_masks"]["count"] == 3
    assert scores.notes["full_masks"]["images"] == ["full_mask", "full_mask_white_map"]


def test_the_scores_that_are_no_default_follow_the_reference():
    names = [name for name, one in SCORES.items() if not one.default and not one.needs_pixels]
    maps, masks = zip(*demo_pairs(count=2).values(), strict=True)
    p, g = [reference.stretch(levels / 255) for levels in maps], [mask > 128 for mask in masks]
    scores = toolbox.score(maps[0], masks[0], metrics=names)
    assert len(scores) > 30
    for name in scores.keys() - {"max_f_of_means"}:
        expected = getattr(reference, name.removeprefix("pooled_"))(p[0], g[0])
        assert scores[name] == pytest.approx(expected, rel=0, abs=1e-12), name
    meter = toolbox.SaliencyMeter(metrics="max_f_of_means")
    meter.update(list(maps), list(masks))
    expected = reference.max_f_of_means(p, g)
    assert meter.compute().max_f_of_means == pytest.approx(expected, rel=0, abs=1e-12)


def test_pooled_scores_are_those_of_all_pixels_together(demo_results):
    scores = demo_results.run("Soft", "Blobs").scores
    maps = [reference.stretch(levels / 255) for levels, _ in demo_pairs().values()]
    p = np.concatenate(maps, axis=None)
    g = np.concatenate([mask.ravel() > 128 for _, mask in demo_pairs().values()])
    formulas = reference.precision, reference.recall, reference.f_measure
    curves = [reference.curve(formula, p, g) for formula in formulas]
    for name, curve in zip(["precision", "recall", "f"], curves, strict=True):
        np.testing.assert_allclose(scores.curves[f"pooled_{name}"], curve, rtol=0, atol=1e-12)
    e = reference.e_measure(p > reference.THRESHOLDS[100], g)
    assert scores.curves.pooled_e[100] == pytest.approx(e, rel=0, abs=1e-12)
    assert scores.pooled_max_f == pytest.approx(curves[2].max(), rel=0, abs=1e-12)
    assert scores.pooled_mae == pytest.approx(np.abs(p - g).mean(), rel=0, abs=1e-12)


def test_settings_change_the_scores_and_the_signature():
    levels = np.array([[51, 102, 153, 204]], np.uint8)
    mask = np.array([[0, 100, 200, 255]], np.uint8)
    plain = toolbox.score(levels, mask)
    assert (plain.fixed_f, plain.signature) == (1, "codtoolbox")
    changed = toolbox.score(levels, mask, threshold=0.9, beta2=1)
    assert changed.fixed_f == pytest.approx(2 / 3, rel=0, abs=1e-15)
    assert changed.signature == "codtoolbox|threshold=0.9|beta2=1.0"
    assert toolbox.score(levels, mask, normalize=False).mae == pytest.approx(0.3, rel=0, abs=1e-15)
    assert toolbox.score(levels, mask, mask_threshold=99).mae == pytest.approx(
        1 / 4, rel=0, abs=1e-15
    )
    assert len(toolbox.score(levels, mask, thresholds=21).curves.f) == 21


@pytest.mark.parametrize(
    "options",
    [
        {"threshold": 2},
        {"thresholds": 1},
        {"beta2": float("nan")},
        {"mask_threshold": 300},
        {"protocol": "matlab"},
        {"metrics": "maxf"},
        {"backend": "jax"},
        {"device": "tpu"},
        {"workers": -1},
    ],
)
def test_bad_settings_are_refused_by_name(options):
    (value,) = options.values()
    with pytest.raises(toolbox.InputError, match=str(value)):
        evaluate(DEMO, **options)
