import json
import shutil

import numpy as np
import pytest
from helpers import (
    AWKWARD_NAMES,
    DEMO,
    REPOSITORY,
    assert_same,
    demo_pairs,
    evaluate,
    write_methods,
    write_pairs,
)
from scipy import stats

import toolbox


def test_saved_results_load_whole(tmp_path):
    write_methods(tmp_path, [*AWKWARD_NAMES, "'quoted', \"twice\""])
    results = evaluate(tmp_path, metrics="all", thresholds=21)
    results.save(tmp_path / "out")
    loaded = toolbox.load_results(tmp_path / "out")
    assert (loaded.protocol, loaded.source) == (results.protocol, results.source)
    for found, expected in zip(loaded.runs, results.runs, strict=True):
        assert (found.method, found.notes) == (expected.method, expected.notes)
        assert_same(found.scores, expected.scores)
        assert found.per_image.names == expected.per_image.names
        np.testing.assert_equal(
            found.per_image.scores.as_dict(), expected.per_image.scores.as_dict()
        )
    assert "\n'=1+1,Set,0001," in (tmp_path / "out/per_image.csv").read_text()


def test_format_1_opens_and_saves_again_unchanged(tmp_path):
    """The files under tests/formats are never rewritten: each later version must read them."""
    saved = REPOSITORY / "tests/formats/1"
    toolbox.load_results(saved / "eval").save(tmp_path / "eval")
    toolbox.load_segmentation(saved / "seg").save(tmp_path / "seg")
    for name in ("eval/results.json", "eval/per_image.csv", "seg/results.json"):
        assert (tmp_path / name).read_text() == (saved / name).read_text()


def edited(change):
    def spoil(text):
        document = json.loads(text)
        change(document)
        return json.dumps(document)

    return spoil


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:5000], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[1, 2]", "another program"),
        (lambda text: '{"accuracy": 0.9}', "another program"),
        (edited(lambda d: d.update(format=2)), "upgrade"),
        (edited(lambda d: d.update(runs=[])), "no runs"),
        (edited(lambda d: d["runs"][0]["curves"]["f"].pop()), "256 points"),
        (edited(lambda d: d["runs"][0]["scores"].update(mae="low")), "damaged"),
        (edited(lambda d: d["runs"][0]["notes"].update(missing_maps=3)), "damaged"),
        (edited(lambda d: d["protocol"].update(scaling="other")), "scaling"),
    ],
)
@pytest.mark.parametrize("command", ["table", "plot", "report"])
def test_a_bad_results_file_is_named(cli, tmp_path, saved_demo, spoil, message, command):
    (tmp_path / "bad.json").write_text(spoil((saved_demo / "results.json").read_text()))
    status, _, err = cli(command, "bad.json")
    assert (status, "bad.json" in err, message in err) == (2, True, True)


def test_rows_that_are_cut_short_are_refused(tmp_path, saved_demo):
    rows = shutil.copytree(saved_demo, tmp_path / "copy") / "per_image.csv"
    rows.write_text("".join(rows.read_text().splitlines(keepends=True)[:-1]))
    with pytest.raises(toolbox.InputError, match=r"per_image\.csv.*12 rows"):
        toolbox.load_results(rows.parent)


def test_the_bootstrap_is_paired_seeded_and_agrees_with_scipy(demo_results):
    sharp, soft = (demo_results.run(method, "Blobs") for method in ("Sharp", "Soft"))
    found = toolbox.compare(sharp, soft, "mae", resamples=20_000)
    gaps = sharp.per_image.scores.mae - soft.per_image.scores.mae
    theirs = stats.bootstrap([gaps], np.mean, n_resamples=20_000, method="percentile", rng=1)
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
        (soft, "max_f", "mean over images"),
        (demo_results.run("Soft", "Islands"), "mae", "cannot be paired"),
        (evaluate(DEMO, protocol="pranet").run("Soft", "Blobs"), "mae", "cannot be paired"),
    ]:
        with pytest.raises(toolbox.InputError, match=message):
            toolbox.compare(soft, other, score)
