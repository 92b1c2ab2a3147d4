"""HCE's own thinning and polygons, against the libraries whose results they must give."""

import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage.morphology import skeletonize

import toolbox
from toolbox.measures.polygons import count_vertices
from toolbox.measures.skeleton import Skeleton


def shapes(count):
    """From noise to smooth blobs."""
    random = np.random.default_rng(0)
    for _ in range(count):
        noise = random.standard_normal(random.integers(1, 70, 2))
        field = ndimage.gaussian_filter(noise, random.choice([0, 0.7, 2, 5]))
        yield (field > np.quantile(field, random.uniform(0.05, 0.7))).view(np.uint8)


def test_the_skeleton_is_scikit_images_in_any_order_of_asking():
    random = np.random.default_rng(1)
    for mask in shapes(200):
        expected, skeleton = skeletonize(mask.view(bool)), Skeleton(mask)
        for share in (0.002, 0.02, 1):
            asked = np.nonzero(random.random(mask.shape) < share)
            np.testing.assert_array_equal(skeleton.holds(*asked), expected[asked])


def test_the_skeleton_of_every_neighbourhood():
    patches = np.arange(512)[:, None] >> np.arange(9) & 1
    mask = np.pad(patches.reshape(512, 3, 3), [(0, 0), (0, 1), (0, 0)]).reshape(-1, 3)
    found = Skeleton(mask.astype(np.uint8)).holds(*np.indices(mask.shape).reshape(2, -1))
    np.testing.assert_array_equal(found, skeletonize(mask > 0).ravel())


@pytest.mark.skipif(
    tuple(map(int, cv2.__version__.split(".")[:2])) < (4, 13),
    reason="OpenCV before 4.13 simplifies lines in another way",
)
def test_the_vertices_are_opencvs():
    for mask in shapes(300):
        contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        lines = [c[np.sort(np.unique(c, axis=0, return_index=True)[1]), 0] for c in contours]
        # Long, slanted and ragged lines, of which OpenCV drops vertices in a last step.
        heights = (mask.ravel()[:600] * 2).cumsum(dtype=np.int32) + mask.ravel()[::-1][:600] * 3
        lines.append(np.stack([np.arange(len(heights), dtype=np.int32), heights], axis=1))
        expected = sum(len(cv2.approxPolyDP(line, 2, False)) for line in lines)
        assert count_vertices([line @ [1, 1j] for line in lines], 2) == expected


def test_a_line_that_turns_back_needs_a_vertex_at_the_turn():
    """OpenCV before 4.13 gives 2, since the turn is close to the line through the two ends."""
    there_and_back = np.concatenate([np.arange(20), np.arange(19, 9, -1) + 1j])
    assert count_vertices([there_and_back], 2) == 3


def test_hce_does_not_call_what_changed_between_opencvs_versions(monkeypatch):
    monkeypatch.setattr(cv2, "approxPolyDP", None)
    mask = np.zeros((60, 80), bool)
    mask[10:50, 10:40] = True
    # The map is twice as wide as the object: one straight cut, with a click at either end.
    assert toolbox.score(mask | np.roll(mask, 30, axis=1), mask, metrics="hce").hce == 2
