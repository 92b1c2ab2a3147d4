"""The files under tests/formats are never rewritten: each later version must read them."""

import json
import shutil

import numpy as np
import pytest
from helpers import REFERENCE, REPOSITORY, evaluate, folders

import toolbox

FORMATS = REPOSITORY / "tests/formats"
RESIZE = REFERENCE / "resize"
SAME_SETTINGS = ["--thresholds", 5, "--no-plots"]


@pytest.fixture
def first(tmp_path):
    """A copy of the sample of format 1. Its source is relative to the current folder."""
    (tmp_path / "reference_results").symlink_to(REFERENCE)
    return shutil.copytree(FORMATS / "1/eval", tmp_path / "results")


def document(folder):
    return json.loads((folder / "results.json").read_text())


def assert_holds(found, expected):
    """Every key of the one is in the other, with the same value."""
    assert {key: found[key] for key in expected} == expected


@pytest.mark.parametrize("format", ["1", "2"])
def test_results_open_and_save_again_whole(tmp_path, format):
    saved = FORMATS / format
    toolbox.load_results(saved / "eval").save(tmp_path / "once")
    toolbox.load_results(tmp_path / "once").save(tmp_path / "eval")
    toolbox.load_segmentation(saved / "seg").save(tmp_path / "seg")
    for kind in ("eval", "seg"):
        old, new = (document(root / kind) for root in (saved, tmp_path))
        for before, after in zip(old.pop("runs", []), new.get("runs", []), strict=True):
            assert_holds(
                after, {k: v for k, v in before.items() if k not in ("source", "provenance")}
            )
        assert_holds(new.get("protocol", {}), old.pop("protocol", {}))
        assert_holds(
            new, {k: v for k, v in old.items() if k not in ("format", "source", "per_image_blocks")}
        )
    rows = [
        np.genfromtxt(
            root / "eval/per_image.csv", None, delimiter=",", names=True, encoding="utf-8"
        )
        for root in (saved, tmp_path)
    ]
    assert rows[0].dtype.names == rows[1].dtype.names
    assert rows[0].tolist() == rows[1].tolist()


def test_the_statistics_of_format_2_give_its_saved_scores():
    run = toolbox.load_results(FORMATS / "2/eval").run()
    again = run.subset(run.per_image.names).scores
    np.testing.assert_allclose(
        [again[n] for n in run.scores], list(run.scores.values()), rtol=0, atol=1e-12
    )


def test_format_1_can_be_added_to(cli, first):
    rows = (first / "per_image.csv").read_text()
    before = toolbox.load_results(first).run()
    assert cli("eval", *folders(RESIZE), "--name", "New", *SAME_SETTINGS).status == 0
    old, new = toolbox.load_results(first).runs
    assert (old.scores, old.curves, old.notes) == (before.scores, before.curves, before.notes)
    np.testing.assert_equal(old.per_image.scores.as_dict(), before.per_image.scores.as_dict())
    assert rows.splitlines()[1] in (first / "per_image.csv").read_text()
    assert toolbox.compare(old, new, "s_measure").difference == pytest.approx(0, rel=0, abs=1e-12)
    assert cli("report", first).status == 0
    assert "data:image/png" in (first.parent / "report.html").read_text()
    for lacking in (lambda: old.subset(["mixed"]), lambda: toolbox.compare(old, new, "max_f")):
        with pytest.raises(toolbox.InputError, match="evaluate this run again"):
            lacking()


def test_a_run_of_format_1_that_is_evaluated_again_keeps_its_further_scores(cli, first):
    hce = toolbox.load_results(first).run().scores.hce
    assert cli("eval", *folders(RESIZE), *SAME_SETTINGS).status == 0
    run = toolbox.load_results(first).run()
    assert (run.scores.hce, run.subset(["mixed"]).scores.hce) == (hce, 15)


def test_a_score_kept_from_format_1_gets_its_statistics_when_it_is_asked_for(cli, first):
    for metrics in ("mae", "weighted_f"):
        assert cli("eval", *folders(RESIZE), *SAME_SETTINGS, "--metrics", metrics).status == 0
    found = toolbox.load_results(first).run().subset(["mixed"])
    expected = evaluate(RESIZE, images=["mixed"]).run()
    assert found.scores.weighted_f == expected.scores.weighted_f


def test_other_images_are_not_added_to_format_1(cli, first, tmp_path):
    root = shutil.copytree(RESIZE, tmp_path / "fewer")
    (root / "gt/Resize/mixed.png").unlink()
    status, _, err = cli("eval", *folders(root), "--name", "New", *SAME_SETTINGS)
    assert (status, "do not share mixed" in err) == (2, True)


def test_format_1_tells_object_masks_from_edge_masks_by_their_folder(cli, first, tmp_path):
    saved = document(first)
    saved["source"]["mask_folder"] = "GT_Object"
    (first / "results.json").write_text(json.dumps(saved))
    options = ["--gt", "data", "--pred", RESIZE / "pred", "--name", "New", *SAME_SETTINGS]
    for folder, expected in [("GT_Edge", (2, True)), ("GT_Object", (0, False))]:
        shutil.copytree(RESIZE / "gt/Resize", tmp_path / "data/Resize" / folder)
        status, _, err = cli("eval", *options, "--mask-folder", folder)
        assert (status, "in GT_Object and the other in GT_Edge" in err) == expected


def test_rows_of_format_1_from_a_spreadsheet(cli, first):
    expected = toolbox.load_results(first).run().per_image.scores.as_dict()
    rows = first / "per_image.csv"
    rows.write_text("\ufeff" + rows.read_text().replace(",", ";").replace(".", ",") + ";;;\n")
    np.testing.assert_equal(toolbox.load_results(first).run().per_image.scores.as_dict(), expected)
    rows.write_text("".join(rows.read_text().splitlines(keepends=True)[:3]))
    status, _, err = cli("report", first)
    assert (status, "does not have 5 rows" in err) == (0, True)
    status, _, err = cli("eval", *folders(RESIZE), "--name", "New", *SAME_SETTINGS)
    assert (status, "only copy" in err) == (2, True)


def test_fixed_f_of_format_1_keeps_its_number_and_still_merges(tmp_path):
    new = evaluate(RESIZE, protocol="pysodmetrics")
    new.save(tmp_path)
    old = document(tmp_path)
    old["format"], old["runs"][0]["scores"]["fixed_f"] = 1, new.run().scores.fixed_f + 9e-4
    old["source"] = new.source  # Format 1 has absolute paths.
    old["protocol"] = {
        key: old["protocol"][key] for key in document(FORMATS / "1/eval")["protocol"]
    }
    old["runs"][0] = {key: old["runs"][0][key] for key in document(FORMATS / "1/eval")["runs"][0]}
    (tmp_path / "results.json").write_text(json.dumps(old))
    loaded = toolbox.load_results(tmp_path)
    assert loaded.signature == "pysodmetrics"
    assert loaded.run().scores.fixed_f == new.run().scores.fixed_f + 9e-4
    options = {"metrics": "fixed_f", "digits": 9}
    assert toolbox.table([loaded, new], **options) == toolbox.table(new, **options)

    # An evaluation that does not ask for it must not pass the old number off as its own.
    few = evaluate(RESIZE, protocol="pysodmetrics", metrics="mae")
    assert toolbox.table([loaded, few], **options) == toolbox.table(new, **options)
    few.save(tmp_path)
    assert toolbox.load_results(tmp_path).run().scores.fixed_f == new.run().scores.fixed_f
