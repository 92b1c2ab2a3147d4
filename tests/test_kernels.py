import cv2
import numpy as np
import pytest
import torch
from helpers import assert_same, demo_pairs, pairs
from hypothesis import given, strategies
from scipy import ndimage

import toolbox
from toolbox.pixels import (
    numpy_distances,
    numpy_kernels,
    numpy_weighted,
    torch_batches,
    weights,
)
from toolbox.pixels.backends import Backend
from toolbox.pixels.boxes import bounds
from toolbox.pixels.resize import imresize
from toolbox.pixels.statistics import Stack

protocols = strategies.sampled_from(list(toolbox.PROTOCOLS.values()))


def statistics(stacks, backend="numpy", protocol=toolbox.PROTOCOLS["codtoolbox"], device="cpu"):
    return Backend(backend, device).statistics(stacks, protocol, weighted=True).result()


def assert_agree(found, expected):
    np.testing.assert_array_equal(found.histogram, expected.histogram)
    np.testing.assert_array_equal(found.moments, expected.moments)
    np.testing.assert_allclose(found.object_error, expected.object_error, rtol=1e-12, atol=0)
    np.testing.assert_allclose(
        found.background_discount, expected.background_discount, rtol=1e-14, atol=0
    )


@given(
    strategies.lists(pairs(longest=40), min_size=1, max_size=3), protocols, strategies.booleans()
)
def test_backends_agree_on_batches_of_mixed_sizes(some, protocol, deep):
    stacks = [Stack((p * np.uint16(251) if deep else p)[None], g[None]) for p, g in some]
    assert_agree(statistics(stacks, "torch", protocol), statistics(stacks, "numpy", protocol))


@pytest.mark.parametrize("lit", [0.002, 1], ids=["sparse", "dense"])
def test_tiles_and_both_distance_searches_agree_with_scipy(lit):
    random = np.random.default_rng(1)
    mask = random.random((1100, 1300)) < 3e-5
    mask[400:1050, 500:1030] = True
    maps = (random.integers(1, 256, (2, *mask.shape)) * (random.random(mask.shape) < lit)).astype(
        np.uint8
    )
    distances, nearest = ndimage.distance_transform_edt(~mask, return_indices=True)
    background_discount = weights.DISCOUNT.take(np.rint(distances**2).astype(int), mode="clip")
    found = statistics([Stack(maps, mask[None])])
    for index, levels in enumerate(maps):
        errors = float(levels.max()) - levels
        kernel = np.outer(weights.GAUSSIAN, weights.GAUSSIAN)
        filtered = ndimage.correlate(errors[tuple(nearest)], kernel, mode="constant")
        object_error = np.minimum(filtered, errors)[mask].sum()
        assert found.object_error[index] == pytest.approx(object_error, rel=1e-12, abs=0)
        assert (
            found.background_discount[index]
            == (background_discount * (levels - levels.min())).sum()
        )


@pytest.mark.parametrize("density", [0, 3e-5, 1e-4, 1e-3, 0.05, 0.6])
@pytest.mark.parametrize("shape", [(260, 300), (3, 1500), (700, 5)])
def test_the_search_in_runs_gives_scipys_distances(shape, density):
    random, run = np.random.default_rng(2), numpy_distances.RUN
    mask = (random.random(shape) < density).view(np.uint8)
    mask[0, -1] = 1
    rows, columns = np.nonzero(random.random((shape[0], -(-shape[1] // run))) < 0.7)
    found = numpy_distances.squared_distances_in_runs(mask, rows, columns * run)
    squared = np.rint(ndimage.distance_transform_edt(np.pad(mask, [(0, 0), (0, run)]) == 0) ** 2)
    expected = squared[rows[:, None], columns[:, None] * run + np.arange(run)]
    np.testing.assert_array_equal(*(np.minimum(d, weights.REACH**2 + 1) for d in (found, expected)))


@pytest.mark.parametrize("shape", [(131, 127), (1025, 1031), (1, 20_001)])
@pytest.mark.parametrize("wrong", [0, 0.01, 1])
def test_skipping_perfect_pixels_changes_no_count(shape, wrong):
    random = np.random.default_rng(5)
    mask = random.random(shape) < np.linspace(0, 0.8, shape[1])
    noise = random.integers(0, 256, shape, np.uint8)
    stack = Stack(
        np.where(random.random(shape) < wrong, noise, mask * np.uint8(255))[None], mask[None]
    )
    found, expected = (
        Backend(name).statistics([stack], toolbox.Protocol(), weighted=False).result()
        for name in ("numpy", "torch")
    )
    assert_agree(found, expected)


@pytest.mark.parametrize("density", [1e-4, 0.03])
def test_the_seams_between_tiles_change_no_sum(monkeypatch, density):
    random = np.random.default_rng(6)
    mask = random.random((1, 190, 330)) < density
    stacks = [Stack(random.integers(0, 256, mask.shape, np.uint8), mask)]
    whole = statistics(stacks)
    monkeypatch.setattr(numpy_weighted, "FILTER_TILE", 23)
    monkeypatch.setattr(numpy_weighted, "DISTANCE_TILE", 50)
    assert_agree(statistics(stacks), whole)


def test_the_transform_is_exact_on_the_largest_window():
    side = numpy_weighted.DISTANCE_TILE + 2 * weights.REACH
    mask = (np.random.default_rng(3).random((side, side)) < 5e-5).view(np.uint8)
    found = numpy_distances.squared_distances(mask)
    expected = np.rint(ndimage.distance_transform_edt(1 - mask) ** 2)
    np.testing.assert_array_equal(*(np.minimum(d, weights.REACH**2) for d in (found, expected)))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_no_bit_depends_on_the_maps_that_share_a_mask(dtype):
    random = np.random.default_rng(4)
    mask = random.random((1000, 900)) < 0.03
    maps = random.integers(1, np.iinfo(dtype).max, (4, *mask.shape), dtype)
    # Each map is lit in other rows, so alone it needs other distances than with the others.
    maps *= random.random((4, len(mask), 1)) < np.reshape([0.01, 0.3, 0.6, 0.9], (4, 1, 1))
    together = statistics([Stack(maps, mask[None])])
    alone = statistics([Stack(levels[None], mask[None]) for levels in maps])
    for name, values in vars(together).items():
        np.testing.assert_array_equal(values, getattr(alone, name), err_msg=name)


def test_bounds_of_narrow_images():
    """OpenCV 4.9's boundingRect fails on some of these."""
    random = np.random.default_rng(0)
    for _ in range(2000):
        image = (random.random(random.integers(1, 9, 2)) < 0.1).view(np.uint8)
        assert bounds(image) == next(iter(ndimage.find_objects(image)), None)


def test_the_weight_is_2_beyond_the_reach():
    assert weights.DISCOUNT[119**2] > 0
    assert not weights.DISCOUNT[weights.REACH**2 + 1 :].any()


def test_counts_stay_exact_past_float32():
    levels = np.zeros((1, 4201, 4201), np.uint8)
    mask = np.zeros(levels.shape, bool)
    mask[0, 1, 1] = True
    found = numpy_kernels.statistics([Stack(levels, mask)], toolbox.Protocol(), weighted=False)
    assert found.moments[0, 3, 0, 0] == 4199**2 > 2**24


def test_batches_keep_their_order_and_their_budget(monkeypatch):
    stacks = [Stack(np.stack([p, p // 2, 255 - p]), g[None] > 0) for p, g in demo_pairs().values()]
    batches = list(torch_batches._batches(stacks, 50_000))
    assert max(np.prod(torch_batches._canvas_shape(batch)) for batch in batches) <= 50_000
    monkeypatch.setattr(torch_batches, "CPU_BATCH_PIXELS", 50_000)
    assert_agree(statistics(stacks, "torch"), statistics(stacks))


def test_the_torch_backend_calls_neither_opencv_nor_scipy(monkeypatch):
    levels, mask = demo_pairs()["0001"]
    expected = toolbox.score(levels[::2], mask)
    # The first use of a device is compared with the NumPy kernels, which do call OpenCV.
    toolbox.score(levels, mask, backend="torch")
    for module in (cv2, ndimage):
        for name in [name for name in dir(module) if name[0].islower()]:
            monkeypatch.setattr(module, name, None)
    assert_same(toolbox.score(levels[::2], mask, backend="torch"), expected, 1e-12)


def resized_line(line, new):
    """MATLAB's rule, tap by tap."""
    scale, old = new / len(line), len(line)
    shrink, mirrored = min(scale, 1), [*line, *line[::-1]]
    for j in range(1, new + 1):
        centre, total, weight_sum = j / scale + (1 - 1 / scale) / 2, 0, 0
        for i in range(int(centre - 2 / shrink) - 1, int(centre + 2 / shrink) + 2):
            x = abs(shrink * (centre - i))
            weight = 1.5 * x**3 - 2.5 * x**2 + 1 if x <= 1 else -0.5 * x**3 + 2.5 * x**2 - 4 * x + 2
            total += (x < 2) * weight * float(mirrored[(i - 1) % (2 * old)])
            weight_sum += (x < 2) * weight
        yield min(max(int(total / weight_sum + 0.5 + 1e-9), 0), 255)


@given(pairs(longest=40), strategies.integers(1, 70), strategies.integers(1, 70))
def test_resizing_follows_matlabs_rule_on_both_backends(pair, height, width):
    expected = levels = pair[0]
    for axis in (0, 1) if height / levels.shape[0] <= width / levels.shape[1] else (1, 0):
        size = (height, width)[axis]
        expected = np.apply_along_axis(lambda v, n: list(resized_line(v, n)), axis, expected, size)
    np.testing.assert_array_equal(imresize(levels[None], (height, width))[0], expected)
    np.testing.assert_array_equal(
        imresize(torch.tensor(levels)[None], (height, width))[0], expected
    )
