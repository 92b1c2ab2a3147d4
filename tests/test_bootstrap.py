import numpy as np
import pytest
from helpers import DEMO, demo_pairs, evaluate, write_pairs
from scipy import stats

import toolbox
from toolbox.results import bootstrap


def test_the_bootstrap_is_paired_seeded_and_agrees_with_scipy(demo_results):
    sharp, soft = (demo_results.run(method, "Blobs") for method in ("Sharp", "Soft"))
    found = toolbox.compare(sharp, soft, "mae", resamples=20_000)
    gaps = sharp.per_image.scores.mae - soft.per_image.scores.mae
    theirs = stats.bootstrap(
        [gaps], np.mean, n_resamples=20_000, method="percentile", random_state=1
    )
    np.testing.assert_allclose(
        [found.low, found.high], theirs.confidence_interval, rtol=0, atol=0.03 * gaps.std()
    )
    assert found.difference == pytest.approx(sharp.scores.mae - soft.scores.mae, rel=0, abs=1e-15)
    assert (
        toolbox.compare(sharp, soft)
        == toolbox.compare(sharp, soft)
        != toolbox.compare(sharp, soft, seed=1)
    )
    assert toolbox.compare(soft, soft) == toolbox.Difference(0, 0, 0, 0.95, 12)
    assert (found.significant, toolbox.compare(soft, soft).significant) == (True, False)


def test_the_bootstrap_draws_whole_sequences(tmp_path):
    for method in ("Soft", "Sharp"):
        for sequence, pair in demo_pairs(method, count=2).items():
            frames = dict.fromkeys(range(10), pair)
            write_pairs(
                tmp_path,
                frames,
                f"gt/D/{sequence}/{{}}.png",
                f"pred/{method}/D/{sequence}/{{}}.png",
            )
    first, second = evaluate(tmp_path).runs
    gaps = first.per_image.scores.mae - second.per_image.scores.mae
    found = toolbox.compare(first, second, "mae")
    np.testing.assert_allclose(
        [found.low, found.high], [gaps.min(), gaps.max()], rtol=0, atol=1e-15
    )


def test_the_bootstrap_refuses_what_it_cannot_pair(demo_results):
    soft = demo_results.run("Soft", "Blobs")
    for other, score, message in [
        (soft, "hce", "does not have hce"),
        (soft, "sequence_mae", "no.* to resample"),
        (soft.subset(["0001", "0002"]), "mae", "different masks or images"),
        (demo_results.run("Soft", "Islands"), "mae", "cannot be paired"),
        (evaluate(DEMO, protocol="pranet").run("Soft", "Blobs"), "mae", "cannot be paired"),
    ]:
        with pytest.raises(toolbox.InputError, match=message):
            toolbox.compare(soft, other, score)


@pytest.mark.parametrize("protocol", ["codtoolbox", "sal-eval"])
@pytest.mark.parametrize("video", [False, True])
def test_each_resample_of_each_score_is_that_of_the_drawn_images(tmp_path, protocol, video):
    """With one resample, the interval is the difference on the images that it drew."""
    options = {"protocol": protocol, "metrics": "all"}
    methods = {method: demo_pairs(method, count=6) for method in ("Sharp", "Soft")}
    units = [[0], [1, 2], [3, 4, 5]] if video else [[index] for index in range(6)]

    def scored(root, some):
        for method, pairs in methods.items():
            for number, unit in enumerate(some):
                frames = {f"{number}{'/' * video}{number}_{i}": [*pairs.values()][i] for i in unit}
                write_pairs(root, frames, "gt/D/{}.png", f"pred/{method}/D/{{}}.png")
        return evaluate(root, **options).runs

    first, second = scored(tmp_path / "all", units)
    (times,) = bootstrap._draws(len(units), 1, seed=3)[1]
    assert times.max() > 1
    drawn = scored(
        tmp_path / "drawn", [u for u, n in zip(units, times, strict=True) for _ in range(n)]
    )
    names = [name for name in first.scores if video or "decay" not in name]
    assert {"max_f", "max_e", "pooled_max_f", "auc", "max_biou", "hd95"} < set(names)
    found = bootstrap.compare_many([(first, second, name) for name in names], resamples=1, seed=3)
    np.testing.assert_allclose(
        [[one.difference, one.low] for one in found],
        [[a.scores[n] - b.scores[n] for a, b in [(first, second), drawn]] for n in names],
        rtol=0,
        atol=1e-12,
    )
    assert (found[0].images, found[0].units) == (6, len(units))


def test_the_difference_is_that_on_the_shared_images(tmp_path):
    for method, count in [("Sharp", 6), ("Soft", 4)]:
        write_pairs(tmp_path, demo_pairs(method, count=count), pred=f"pred/{method}/{{}}.png")
    sharp, soft = evaluate(tmp_path, allow_missing=True).runs
    found = toolbox.compare(sharp, soft, "max_f")
    expected = sharp.subset(soft.per_image.names).scores.max_f - soft.scores.max_f
    assert (found.images, found.difference) == (4, pytest.approx(expected, rel=0, abs=1e-12))


def test_a_negative_seed_is_refused(demo_results):
    with pytest.raises(toolbox.InputError, match="seed"):
        toolbox.compare(*demo_results.runs[::2][:2], seed=-1)
