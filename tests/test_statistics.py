"""What results keep of each image, and the scores that come from it."""

import dataclasses
import json
import os
import shutil

import numpy as np
import pytest
from helpers import (
    DEMO,
    REFERENCE,
    assert_same,
    contents,
    demo_pairs,
    evaluate,
    folders,
    pairs,
    save,
    write_methods,
    write_pairs,
)
from hypothesis import example, given, strategies

import toolbox
from toolbox.measures.counting import count_at_thresholds
from toolbox.pixels.backends import Backend
from toolbox.pixels.statistics import Stack
from toolbox.results import archive, packing


def saved_and_loaded(results, folder):
    results.save(folder)
    return toolbox.load_results(folder)


@given(
    strategies.lists(pairs(longest=40), min_size=1, max_size=3),
    strategies.sampled_from(list(toolbox.PROTOCOLS.values())),
    strategies.sampled_from([2, 21, 256, 1000]),
    strategies.booleans(),
)
# Two pixels lie on the lowest threshold, and one more below the next.
@example(
    [(np.array([[0, 0, 1, 255]], np.uint8), np.zeros((1, 4), bool))], toolbox.Protocol(), 21, False
)
def test_packing_loses_nothing(some, protocol, thresholds, deep):
    protocol = dataclasses.replace(protocol, thresholds=thresholds)
    stacks = [Stack((p * np.uint16(251) if deep else p)[None], g[None]) for p, g in some]
    before = count_at_thresholds(Backend().statistics(stacks, protocol, True).result(), protocol)
    sums = np.column_stack([before.object_error, before.background_discount])
    after = packing.unpack(packing.pack(before), sums, thresholds)
    np.testing.assert_equal(dataclasses.asdict(after), dataclasses.asdict(before))


@pytest.mark.parametrize("protocol", toolbox.PROTOCOLS)
@pytest.mark.parametrize("root", [REFERENCE / "edge", REFERENCE / "resize"], ids=["edge", "resize"])
def test_a_subset_equals_evaluating_only_those_images(tmp_path, root, protocol):
    copy = shutil.copytree(root, tmp_path / "copy")
    options = {"protocol": protocol, "metrics": "all"}
    whole = saved_and_loaded(evaluate(copy, **options), tmp_path / "out").run()
    shutil.rmtree(copy)
    names = whole.per_image.names[::-2]
    found, expected = whole.subset(names), evaluate(root, images=names, **options).run()
    assert_same(found.scores, expected.scores)
    assert (found.notes, found.per_image.names) == (expected.notes, expected.per_image.names)
    np.testing.assert_equal(found.per_image.scores.as_dict(), expected.per_image.scores.as_dict())
    assert found.provenance.masks == expected.provenance.masks
    assert_same(found.subset(names[:1]).scores, whole.subset([f"{names[0]}.png"]).scores)


def test_a_subset_of_a_video_set_has_its_own_sequences(tmp_path):
    frames = {f"{'abc'[i % 3]}/{i}": pair for i, pair in enumerate(demo_pairs().values())}
    write_pairs(tmp_path, frames, "gt/D/{}.png", "pred/A/D/{}.png")
    names = ["a/0", "a/9", "a/3", "c/2"]
    found = evaluate(tmp_path, metrics="all").run().subset(names)
    expected = evaluate(tmp_path, metrics="all", images=names).run()
    assert_same(found.scores, expected.scores)
    assert found.notes == expected.notes
    assert found.notes["sequences"] == 2


def test_a_subset_names_what_it_lacks(demo_results):
    run = demo_results.runs[0]
    with pytest.raises(toolbox.InputError, match=r"(?s)named like 0001.*0099"):
        run.subset(["0001", "0099"])
    with pytest.raises(toolbox.InputError, match="none of the images"):
        run.subset([])


def test_groups_may_overlap(demo_results):
    run = demo_results.runs[0]
    groups = {"odd": run.per_image.names[::2], "first": run.per_image.names[:5], "none": ["x"]}
    found = run.split(groups, ["max_f", "pooled_mae", "hce"])
    assert list(found) == ["odd", "first"]
    for group, scores in found.items():
        alone = run.subset(groups[group]).scores
        assert scores.as_dict() == {"max_f": alone.max_f, "pooled_mae": alone.pooled_mae}


def test_scores_that_need_only_statistics_can_be_added_later(tmp_path):
    later = ["s_measure", "fixed_ber", "max_kappa", "pooled_fixed_dice", "mse"]
    few = saved_and_loaded(evaluate(write_pairs(tmp_path), metrics="mae"), tmp_path / "out").run()
    found = few.with_scores([*later, "weighted_f", "hce"])
    expected = evaluate(tmp_path, metrics=["mae", *later]).run()
    assert found.scores.as_dict() == expected.scores.as_dict()
    np.testing.assert_array_equal(found.curves.kappa, expected.curves.kappa)
    np.testing.assert_equal(found.per_image.scores.as_dict(), expected.per_image.scores.as_dict())


def test_each_images_size_and_area_and_the_version_are_kept(saved_demo):
    run = toolbox.load_results(saved_demo).run("Soft", "Blobs")
    masks = {name: mask for name, (_, mask) in demo_pairs().items()}
    assert run.image_sizes() == {n: (*m.shape, (m > 128).sum()) for n, m in masks.items()}
    assert run.version == toolbox.__version__


def test_the_statistics_are_small_hold_no_pickle_and_load_only_when_needed(saved_demo, monkeypatch):
    file = saved_demo / "statistics.npz"
    assert file.stat().st_size < 72 * 1000
    with np.load(file, allow_pickle=False) as arrays:
        assert len([arrays[name] for name in arrays.files]) == 6 * 4
    reads, read = [], archive.read
    monkeypatch.setattr(archive, "read", lambda *a: reads.append(a) or read(*a))
    toolbox.table(saved_demo)
    run = toolbox.load_results(saved_demo).runs[0]
    assert not reads
    assert (len(run.per_image.names), len(reads)) == (12, 1)


def test_damaged_statistics_are_named_when_they_are_needed(cli, tmp_path, saved_demo):
    file = shutil.copytree(saved_demo, tmp_path / "copy") / "statistics.npz"
    file.write_bytes(file.read_bytes()[:5000])
    assert cli("table", "copy").status == 0
    status, _, err = cli("table", "copy", "--metrics", "fixed_ber")
    assert (status, "statistics.npz" in err) == (2, True)
    assert cli("eval", *folders(DEMO), "--out", "copy", "--no-plots", "--overwrite").status == 0
    assert cli("table", "copy", "--metrics", "fixed_ber").status == 0


def test_without_the_statistics_the_rows_come_from_the_csv(tmp_path, saved_demo, demo_results):
    (shutil.copytree(saved_demo, tmp_path / "copy") / "statistics.npz").unlink()
    run = toolbox.load_results(tmp_path / "copy").runs[0]
    np.testing.assert_equal(
        run.per_image.scores.as_dict(), demo_results.runs[0].per_image.scores.as_dict()
    )
    with pytest.raises(toolbox.InputError, match="evaluate this run again"):
        run.subset(["0001"])


def test_rows_saved_again_by_a_spreadsheet_change_nothing(cli, tmp_path):
    write_methods(tmp_path, ["A", "B"])
    command = ["eval", *folders(tmp_path), "--no-plots"]
    cli(*command, "--methods", "A")
    cli("report", "results", "--out", "before.html")
    rows = tmp_path / "results/per_image.csv"
    excel = rows.read_text().replace(",000", ",").replace(",", ";").replace(".", ",")
    rows.write_text("\ufeff" + excel.replace("\n", "\r\n"), newline="")
    assert cli("report", "results", "--out", "after.html").status == 0
    assert (tmp_path / "after.html").read_text() == (tmp_path / "before.html").read_text()
    cli(*command)
    cli(*command, "--out", "fresh")
    assert rows.read_bytes() == (tmp_path / "fresh/per_image.csv").read_bytes()


def test_a_project_that_is_moved_keeps_its_pictures_and_is_not_scored_again(cli, tmp_path):
    old = write_pairs(tmp_path / "before")
    cli("eval", *folders(old), "--out", old / "results", "--name", "A", "--no-plots")
    new = old.rename(tmp_path / "after")
    run = toolbox.load_results(new / "results").run()
    assert run.files("0002") == (str(new / "pred/0002.png"), str(new / "gt/0002.png"))
    assert run.source["gt"] == str(new / "gt")


def test_no_file_says_where_it_was_made(cli, tmp_path, monkeypatch):
    home = tmp_path / "home/alice"
    monkeypatch.setenv("HOME", str(home))
    write_pairs(home / "project")
    for root, out in [(home / "project", "a"), (home / "project", home / "b"), (DEMO, "c")]:
        assert cli("eval", *folders(root), "--out", out).status == 0
        assert cli("report", out, "--out", tmp_path / out).status == 0
        # The pictures are still found.
        assert os.path.exists(toolbox.load_results(out).runs[0].files("0001")[0])
        for name, content in contents(tmp_path / out).items():
            assert [
                w for w in ("alice", str(tmp_path), str(DEMO)) if w.encode() in content
            ] == [], name
    assert json.loads((home / "b/results.json").read_text())["source"]["gt"] == "../project/gt"


def test_a_file_that_changed_or_moved_is_said_to_have(tmp_path):
    run = evaluate(write_pairs(tmp_path)).run()
    save(tmp_path / "pred/0001.png", demo_pairs("Sharp")["0001"][0])
    (tmp_path / "gt/0002.png").unlink()
    with pytest.raises(toolbox.InputError, match=r"^the map 0001\.png has changed"):
        run.files("0001")
    with pytest.raises(toolbox.InputError, match=r"^the mask 0002\.png is no longer"):
        run.files("0002")
    with pytest.raises(toolbox.InputError, match="has no scores for the image nothing"):
        run.files("nothing")
