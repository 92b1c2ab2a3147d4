"""`eval` adds to its folder: nothing is lost, and nothing is scored twice."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from helpers import (
    DEMO,
    MAIN,
    contents,
    demo_pairs,
    evaluate,
    folders,
    run,
    save,
    write_methods,
    write_pairs,
)
from PIL import Image

import toolbox
from toolbox.results import native


@pytest.fixture
def add(cli, tmp_path):
    """`eval` on a tree of the methods A, B and C, into `results`."""
    write_methods(tmp_path, "ABC")
    return lambda *options, root=tmp_path: cli("eval", *folders(root), "--no-plots", *options)


def methods(folder="results"):
    return [run.method for run in toolbox.load_results(folder).runs]


def test_adding_a_method_gives_the_files_of_one_run(cli, tmp_path):
    cli("eval", *folders(DEMO), "--methods", "Noisy,Soft")
    added = cli("eval", *folders(DEMO), "--methods", "Sharp")
    assert added.out == cli("eval", *folders(DEMO), "--out", "once").out
    assert contents(tmp_path / "results") == contents(tmp_path / "once")


def test_the_real_methods_one_by_one(cli, tmp_path, real):
    command = ["eval", *folders(real / "sod"), "--no-plots"]
    cli(*command, "--methods", "Amulet,PiCANet")
    assert "not scored again" in cli(*command).err
    cli(*command, "--out", "once")
    assert contents(tmp_path / "results") == contents(tmp_path / "once")
    assert (tmp_path / "once/statistics.npz").stat().st_size < 900 * 1000


def test_an_unchanged_run_is_not_scored_again(add, tmp_path):
    first = add()
    before = contents(tmp_path / "results")
    os.utime(tmp_path / "pred/A/Set/0001.png", (0, 0))
    again = add()
    assert (again.out, "3 runs" in again.err, "backend" in again.err) == (first.out, True, False)
    assert contents(tmp_path / "results") == before


def test_a_changed_map_of_the_same_size_and_date_replaces_its_run(add, tmp_path):
    levels = demo_pairs()["0001"][0]
    (tmp_path / "pred/B/Set/0001.png").unlink()
    before = save(path := tmp_path / "pred/B/Set/0001.bmp", levels).stat()
    add()
    os.utime(save(path, 255 - levels), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    err = add().err
    assert ("B on Set has changed" in err, "2 runs" in err) == (True, True)
    add("--out", "once")
    assert contents(tmp_path / "results") == contents(tmp_path / "once")


def test_another_version_scores_again_and_keeps_the_further_scores(add, monkeypatch):
    add("--metrics", "default,hce")
    monkeypatch.setattr(toolbox, "__version__", "9.9")
    assert "backend" in add().err
    assert "backend" not in add().err
    assert {(r.version, "hce" in r.scores) for r in toolbox.load_results("results").runs} == {
        ("9.9", True)
    }


def test_further_scores_join_a_run_and_need_the_images_only_if_they_must(add):
    add("--metrics", "mae")
    assert "backend" not in add("--metrics", "fixed_ber").err
    assert "backend" in add("--metrics", "hce").err
    assert "backend" in add("--metrics", "weighted_f").err
    add("--metrics", "mae,fixed_ber,hce,weighted_f", "--out", "once")
    found, expected = (toolbox.load_results(one).run("B") for one in ("results", "once"))
    assert found.scores.as_dict() == expected.scores.as_dict()
    np.testing.assert_equal(found.per_image.scores.as_dict(), expected.per_image.scores.as_dict())
    assert found.subset(["0002"]).scores == expected.subset(["0002"]).scores


def edges(mask):
    return mask ^ np.roll(mask, 1, axis=0)


@pytest.mark.parametrize(
    ("case", "words", "left"),
    [
        ("signature", "pranet", ["C"]),
        ("other masks", "the object differs in 4 of 4 masks", ["C"]),
        ("fewer masks", "do not share 0004", ["C"]),
        ("another folder", "--name", ["A", "B"]),
        ("seg", "segmentation", ["C"]),
        ("foreign", "another program", ["C"]),
    ],
)
def test_what_cannot_be_added_is_refused_before_any_work(add, cli, tmp_path, case, words, left):
    add("--methods", "A,B")
    options, root = ["--methods", "C"], tmp_path
    if case == "signature":
        options += ["--protocol", "pranet"]
    elif case.endswith("masks"):
        root = write_methods(tmp_path / "other", "ABC", count=3 if "fewer" in case else 4)
        for name, (_, mask) in demo_pairs(count=4).items() if "other" in case else []:
            save(root / f"gt/Set/{name}.png", edges(mask))
    elif case == "another folder":
        options, root = ["--methods", "A"], write_methods(tmp_path / "other", "A")
    elif case == "seg":
        meter = toolbox.SegmentationMeter(2)
        meter.update([[0, 1]], [[0, 1]])
        meter.compute().save("results", overwrite=True)
    else:
        (tmp_path / "results/results.json").write_text('{"accuracy": 0.9}')
    before = contents(tmp_path / "results")
    status, _, err = add(*options, root=root)
    assert (status, "backend" in err) == (2, False)
    assert [part for part in (words, "--out", "--overwrite") if part not in err] == []
    assert contents(tmp_path / "results") == before
    assert add(*options, "--overwrite", root=root).status == 0
    assert methods() == left


def test_a_copy_of_the_masks_in_another_format_is_the_same_data_set(add, tmp_path):
    add("--methods", "A")
    for name, (_, mask) in demo_pairs(count=4).items():
        (tmp_path / f"gt/Set/{name}.png").unlink()
        save(tmp_path / f"gt/Set/{name}.bmp", mask // 255)
    assert add("--methods", "B").status == 0
    assert len({run.provenance.masks for run in toolbox.load_results("results").runs}) == 1


def test_fewer_scores_on_converted_masks_keep_weighted_f_and_find_the_new_files(add, tmp_path):
    add()
    weighted = toolbox.load_results("results").run("A").subset(["0001"]).scores.weighted_f
    for mask in list((tmp_path / "gt").rglob("*.png")):
        with Image.open(mask) as image:
            image.save(mask.with_suffix(".bmp"))
        mask.unlink()
    assert add("--metrics", "mae").status == 0
    run = toolbox.load_results("results").run("A")
    assert run.files("0001")[1].endswith("0001.bmp")
    assert run.subset(["0001"]).scores.weighted_f == weighted


def test_masks_that_were_corrected_need_every_run_scored_again(add, tmp_path):
    add()
    save(tmp_path / "gt/Set/0002.png", edges(demo_pairs()["0002"][1]))
    status, _, err = add("--methods", "A")
    assert (status, "1 of 4 masks: 0002" in err) == (2, True)
    status, _, err = add()
    assert (status, err.count("has changed")) == (0, 3)


def test_other_masks_in_the_same_folder_do_not_replace_a_run(cli, tmp_path):
    for name, (_, mask) in demo_pairs(count=3).items():
        save(write_pairs(tmp_path, gt="gt/{}_object.png") / f"gt/{name}_edge.png", edges(mask))
    command = ["eval", "--pred", "pred", "--no-plots", "--gt"]
    assert cli(*command, "gt/{name}_object.png").status == 0
    status, _, err = cli(*command, "gt/{name}_edge.png")
    assert (status, "other masks" in err) == (2, True)


def test_a_mask_without_a_map_still_identifies_the_data_set(add, tmp_path):
    add("--methods", "A")
    (tmp_path / "pred/B/Set/0002.png").unlink()
    assert add("--methods", "B", "--allow-missing").status == 0
    whole, part = (run.provenance for run in toolbox.load_results("results").runs)
    assert (whole.masks == part.masks, whole.scored_masks == part.scored_masks) == (True, False)


def test_checkpoints_get_names_and_come_in_counting_order(cli, tmp_path):
    for epoch in (10, 2, 1):
        write_pairs(tmp_path, pred=f"runs/{epoch}/preds/{{}}.png")
        options = ["--pred", f"runs/{epoch}/preds", "--name", f"epoch_{epoch}", "--no-plots"]
        assert cli("eval", "--gt", "gt", *options).status == 0
    assert methods() == ["epoch_1", "epoch_2", "epoch_10"]


def test_a_pattern_that_names_the_same_maps_is_the_same_run(cli, tmp_path):
    write_pairs(tmp_path, pred="A/{}.png")
    cli("eval", "--gt", "gt", "--pred", "A", "--no-plots")
    status, _, err = cli("eval", "--gt", "gt", "--pred", "A/{name}.png", "--no-plots")
    assert (status, "not scored again" in err, methods()) == (0, True, ["A"])


def test_maps_that_were_moved_are_the_same_run(cli, tmp_path):
    write_pairs(tmp_path, pred="old/A/{}.png")
    cli("eval", "--gt", "gt", "--pred", "old/A", "--no-plots")
    os.rename("old", "new")
    status, _, err = cli("eval", "--gt", "gt", "--pred", "new/A", "--no-plots")
    assert (status, "backend" in err) == (0, False)
    assert toolbox.load_results("results").run().files("0001")[0] == str(
        tmp_path / "new/A/0001.png"
    )


def test_the_table_and_figures_are_current_or_gone(add, cli, tmp_path):
    cli("eval", *folders(tmp_path), "--methods", "A")
    cli("plot", "results", "--out", "results", "--curves", "roc", "--formats", "svg")
    (tmp_path / "results/notes.txt").write_text("mine")
    add("--methods", "A")
    assert {"pr.png", "roc.svg"} < set(os.listdir("results"))
    add("--methods", "B")
    assert set(contents(tmp_path / "results")) == {*native.FILES, "table.md", "notes.txt"}
    assert [line[2] for line in (tmp_path / "results/table.md").read_text().splitlines()[2:4]] == [
        "A",
        "B",
    ]
    evaluate(tmp_path, methods=["C"]).save("results")
    assert set(contents(tmp_path / "results")) == {*native.FILES, "notes.txt"}


def test_save_and_evaluate_protect_earlier_results(add, tmp_path, caplog):
    evaluate(tmp_path, methods=["A"]).save("results")
    with caplog.at_level("INFO", "toolbox"):
        returned = evaluate(tmp_path, methods=["A", "B"], out="results")
    assert "A on Set" in caplog.text.partition("not scored again")[2]
    assert [run.method for run in returned.runs] == methods() == ["A", "B"]
    other, part = evaluate(tmp_path, protocol="pranet"), returned.run("A").subset(["0001"])
    for results in (other, toolbox.Results(returned.protocol, [part])):
        with pytest.raises(toolbox.InputError, match="overwrite"):
            results.save("results")
    other.save("results", overwrite=True)
    assert toolbox.load_results("results").signature == "pranet"


def test_seg_replaces_only_its_own_results(cli, tmp_path):
    labels = {n: (p // 86, g // 255) for n, (p, g) in demo_pairs(count=2).items()}
    shutil.copytree(write_pairs(tmp_path, labels) / "pred", tmp_path / "rival")
    command = ["seg", "--gt", "gt", "--no-plots", "--pred"]
    assert [cli(*command, "pred", "--classes", 3).status for _ in range(2)] == [0, 0]
    cli("eval", *folders(DEMO), "--no-plots", "--out", "saliency")
    for options in (
        ["rival", "--classes", 3],
        ["pred", "--classes", 4],
        ["pred", "--classes", 3, "--out", "saliency"],
    ):
        status, _, err = cli(*command, *options)
        assert (status, "--overwrite" in err, "backend" in err) == (2, True, False)
        assert cli(*command, *options, "--overwrite").status == 0
    assert set(contents(tmp_path / "saliency")) == {"results.json", "table.txt"}


def test_several_evals_at_once_all_land(cli, tmp_path):
    names = [f"m{number}" for number in range(5)]
    command = ["eval", *map(str, folders(write_methods(tmp_path, names))), "--no-plots"]
    started = [
        subprocess.Popen([*MAIN, *command, "--methods", name], stdout=-3, stderr=-3)
        for name in names
    ]
    assert [process.wait(120) for process in started] == [0] * 5
    cli(*command, "--out", "once")
    assert contents(tmp_path / "results") == contents(tmp_path / "once")


FAILING = """
import os, sys
from toolbox.cli import main
from toolbox.results import staging
how, steps = sys.argv.pop(1), int(sys.argv.pop(1))

def counted(function):
    def step(*arguments):
        global steps
        steps -= 1
        if steps == -1:
            os._exit(9) if how == "kill" else os.kill(os.getpid(), 2)
        return function(*arguments)
    return step

import signal; signal.signal(2, signal.default_int_handler)
staging.write_file, os.replace = counted(staging.write_file), counted(os.replace)
main.run()
"""


@pytest.mark.parametrize("how", ["kill", "Ctrl-C"])
def test_a_failure_at_any_step_leaves_the_old_results_or_the_new(add, tmp_path, how):
    add("--methods", "A,B", "--out", "old")
    save(tmp_path / "pred/A/Set/0001.png", demo_pairs("Noisy")["0001"][0])
    add("--out", "new")
    states, seen = {name: contents(tmp_path / name) for name in ("old", "new")}, []
    command = ["eval", *folders(tmp_path), "--no-plots"]
    for steps in range(10):
        shutil.rmtree("results", ignore_errors=True)
        shutil.copytree("old", "results")
        assert run(sys.executable, "-c", FAILING, how, steps, *command).returncode in (9, 130)
        found = contents(tmp_path / "results")
        (state,) = [
            name for name in states if states[name]["results.json"] == found["results.json"]
        ]
        seen.append(state)
        if how == "Ctrl-C":
            assert found == states[state]
        # A kill may leave views hidden, but none that shows other results.
        assert all(found.get(n) in (None, states[state][n]) for n in ("table.md", "per_image.csv"))
        assert all(len(run.per_image.names) == 4 for run in toolbox.load_results("results").runs)
        add()
        assert contents(tmp_path / "results") == states["new"]
    assert seen == ["old"] * 7 + ["new"] * 3


def test_a_full_disk_leaves_the_folder_as_it_was(add, tmp_path):
    resource = pytest.importorskip("resource")
    add("--methods", "A")
    before = contents(tmp_path / "results")
    room = len(before["results.json"])
    done = run(
        *(*MAIN, "eval", *folders(tmp_path), "--no-plots"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert (done.returncode, "cannot write results/results.json" in done.stderr) == (2, True)
    assert contents(tmp_path / "results") == before


def test_a_score_over_sequences_can_be_asked_for_by_its_saved_name(cli, tmp_path):
    for sequence in ("one", "two"):
        write_pairs(tmp_path, gt=f"gt/{sequence}/{{}}.png", pred=f"pred/{sequence}/{{}}.png")
    options = ["--video", "--metrics", "sequence_davis_jf", "--no-plots"]
    assert cli("eval", *folders(tmp_path), *options).status == 0
    assert list(toolbox.load_results("results").run().scores) == ["davis_jf", "sequence_davis_jf"]
