"""The fast scores on pixels equal the plain functions of `toolbox.reference`."""

from contextlib import ExitStack
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings, strategies
from scipy import ndimage

import toolbox
from toolbox import reference
from toolbox.measures import (
    camouflage,
    context,
    davis,
    filtering,
    multiscale,
    nearest,
    size_invariant,
)
from toolbox.measures.pair import Mask, Pair
from toolbox.measures.scaling import thresholds

#: With these, small images take the paths that are made for large or noisy ones.
AS_IF_LARGE = [
    (nearest, "TRANSFORM_COST", 1),
    (nearest, "COMPARISONS", 50),
    (nearest, "VALUES_AT_ONCE", 200),
    (davis, "TILE", 7),
    (multiscale, "TILE", 8),
    (multiscale, "CELLS_AT_ONCE", 5),
    (size_invariant, "TILE", 6),
    (size_invariant, "POINTS_AT_ONCE", 600),
    (filtering, "LONGEST_SIDE", 20),
    (camouflage, "PAIRS_AT_ONCE", 100),
    (camouflage, "PIXELS_AT_ONCE", 200),
]


def draw_field(random, shape, grain):
    field = ndimage.gaussian_filter(random.random(shape), grain)
    return (field - field.min()) / (np.ptp(field) or 1)


@strategies.composite
def scenes(draw, longest):
    """Masks of blobs, noise or a line, or empty or full. Maps have 8 or 16 bits."""
    shape = draw(strategies.integers(1, longest)), draw(strategies.integers(2, longest))
    random = np.random.default_rng(draw(strategies.integers(0, 2**16)))
    grains = strategies.sampled_from([3, 1, 0])
    g = draw_field(random, shape, draw(grains)) > draw(
        strategies.sampled_from([0.5, 0.7, 0.3, 0.9, 0.999, 1, -1])
    )
    if draw(strategies.integers(0, 7)) == 7:
        y, x = np.indices(shape)
        g = draw(strategies.integers(0, 3)) * y == draw(strategies.integers(1, 3)) * x
    depth = draw(strategies.sampled_from([np.uint8, np.uint16]))
    palette = random.integers(
        0, np.iinfo(depth).max + 1, draw(strategies.sampled_from([256, 5, 2, 1]))
    )
    field = 0.7 * draw_field(random, shape, draw(grains)) + 0.29 * g
    levels = np.sort(palette)[(field * len(palette)).astype(int)].astype(depth)
    return (levels.T, g.T) if draw(strategies.booleans()) else (levels, g)


def scaled(levels, protocol):
    """The map `p`, as docs/protocols.md states it."""
    x = levels / np.iinfo(levels.dtype).max
    if protocol == "sal-eval":
        return x / (x.max() or 1)
    if protocol == "evaluate-sod":
        low, span = (
            (int(levels.min()), int(np.ptp(levels)))
            if np.ptp(levels)
            else (0, np.iinfo(levels.dtype).max)
        )
        return (levels.astype(int) - low) * 255 // span / 255
    if protocol == "pysodmetrics" and np.ptp(x):
        return (x - x.min()) / np.ptp(x)
    return reference.stretch(x)


def assert_scores(scene, protocol, as_if_large, expected):
    with ExitStack() as patches:
        for module, name, value in AS_IF_LARGE if as_if_large else []:
            patches.enter_context(mock.patch.object(module, name, value))
        found = toolbox.score(*scene, protocol=protocol, metrics=list(expected))
    assert found.as_dict() == pytest.approx(expected, rel=0, abs=1e-12)
    return found


def anywhere(longest):
    protocols = strategies.sampled_from(list(toolbox.PROTOCOLS))
    return given(scenes(longest), protocols, strategies.booleans())


@anywhere(longest=150)
def test_scores_of_the_fixed_map(scene, protocol, as_if_large):
    levels, g = scene
    p = scaled(levels, protocol)
    b = p > 0.5 if protocol == "pysodmetrics" else p >= 0.5
    names = ["hd", "hd95", "assd", "relaxed_boundary_f", "fixed_msiou"]
    names += ["davis_j", "davis_f", "davis_jf", "davis_j_recall", "davis_f_recall"]
    expected = {name: getattr(reference, name)(1.0 * b, g) for name in names}
    expected["bde"] = reference.bde(p, g)
    expected["adaptive_msiou"] = reference.adaptive_msiou(p, g)
    assert_scores(scene, protocol, as_if_large, expected)


@settings(max_examples=25)
@anywhere(longest=500)
def test_mean_boundary_accuracy(scene, protocol, as_if_large):
    levels, g = scene
    expected = {"mba": reference.mba(levels / np.iinfo(levels.dtype).max, g)}
    assert_scores(scene, protocol, as_if_large, expected)


@settings(max_examples=25)
@anywhere(longest=26)
def test_curves_over_the_levels(scene, protocol, as_if_large):
    p, g = scaled(scene[0], protocol), scene[1]
    curves = {"biou": reference.biou_curve(p, g), "msiou": reference.msiou_curve(p, g)}
    expected = {f"mean_{name}": curve.mean() for name, curve in curves.items()}
    expected |= {f"max_{name}": curve.max() for name, curve in curves.items()}
    found = assert_scores(scene, protocol, as_if_large, expected)
    for name, curve in curves.items():
        np.testing.assert_allclose(found.curves[name], curve, rtol=0, atol=1e-12)


@settings(max_examples=40)
@anywhere(longest=36)
def test_size_invariant_scores(scene, protocol, as_if_large):
    p, g = scaled(scene[0], protocol), scene[1]
    expected = {"si_mae": reference.si_mae(p, g)}
    settled = toolbox.protocols.resolve(protocol, beta2=0.3)
    steps = thresholds(settled)
    if protocol == "pysodmetrics":
        p, steps = np.floor(p * 255), range(256)
    for name in ["si_mean_f", "si_max_f", "si_auc"]:
        expected[name] = getattr(reference, name)(p, g, steps)
    assert_scores(scene, settled, as_if_large, expected)


@anywhere(longest=90)
def test_context_measure(scene, protocol, as_if_large):
    expected = reference.context_measure(scaled(scene[0], protocol), scene[1])
    assert_scores(scene, protocol, as_if_large, {"context_measure": expected})


@pytest.mark.parametrize("as_if_large", [False, True])
@pytest.mark.parametrize("colours", [256, 2, 1], ids=["noise", "two colours", "ties"])
def test_camouflage_context_measure(monkeypatch, colours, as_if_large):
    for module, name, value in AS_IF_LARGE if as_if_large else []:
        monkeypatch.setattr(module, name, value)
    random = np.random.default_rng(colours)
    y, x = np.ogrid[:67, :85]
    g = (y - 33) ** 2 + (x - 42) ** 2 < 20**2
    g[:12, :15] = True
    photo = random.integers(0, 256, (colours, 3), np.uint8)[random.integers(0, colours, g.shape)]
    levels = (255 * draw_field(random, g.shape, 4)).astype(np.uint8)
    pair = Pair(levels, Mask(g, photo), toolbox.PROTOCOLS["codtoolbox"])
    degree = reference.camouflage_degree(g, photo)
    assert degree.any()
    np.testing.assert_allclose(
        camouflage.camouflage_degree(photo, pair.mask.pixels), degree, rtol=0, atol=1e-12
    )
    expected = reference.camouflage_context_measure(scaled(levels, "codtoolbox"), g, photo)
    assert context.camouflage_context_measure(pair) == pytest.approx(expected, rel=0, abs=1e-12)


@pytest.mark.parametrize("length", [*range(1, 12), 300, 1001])
def test_decay(length):
    frames = np.random.default_rng(length).random(length)
    assert davis.decay(frames) == pytest.approx(reference.decay(frames), rel=0, abs=1e-12)
