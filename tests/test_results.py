import json
import os
import shutil

import numpy as np
import pytest
from helpers import (
    AWKWARD_NAMES,
    assert_same,
    evaluate,
    folders,
    write_methods,
    write_pairs,
)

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
        (edited(lambda d: d.update(format=3)), "upgrade"),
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


def test_settings_of_any_number_type_can_be_saved(tmp_path):
    settings = {"mask_threshold": np.int64(100), "thresholds": np.uint8(9), "beta2": np.float32(1)}
    evaluate(write_pairs(tmp_path), skip_empty=np.True_, **settings).save(tmp_path / "out")
    assert (
        toolbox.load_results(tmp_path / "out").signature
        == "codtoolbox|mask_threshold=100|thresholds=9|beta2=1.0|skip_empty=True"
    )


def test_a_method_folder_whose_name_is_not_utf_8(cli, tmp_path):
    write_methods(tmp_path, [os.fsdecode(b"caf\xe9")])
    for _ in range(2):
        status, _, err = cli("eval", *folders(tmp_path), "--no-plots")
    assert (status, "not scored again" in err, cli("report", "results").status) == (0, True, 0)
    run = toolbox.load_results("results").run()
    assert (len(run.per_image.names), os.path.exists(run.files("0001")[0])) == (4, True)


@pytest.mark.parametrize("command", ["table", "plot", "report"])
@pytest.mark.parametrize(
    "spoil",
    [
        edited(lambda d: d.pop("source")),
        edited(lambda d: [run.pop("source") for run in d["runs"]]),
        edited(lambda d: d["runs"][0]["scores"].pop("s_measure")),
    ],
    ids=["no source", "runs without a source", "a missing score"],
)
def test_a_document_that_lacks_something_still_serves(cli, tmp_path, saved_demo, spoil, command):
    file = shutil.copytree(saved_demo, tmp_path / "copy") / "results.json"
    file.write_text(spoil(file.read_text()))
    assert cli(command, "copy").status == 0


@pytest.mark.parametrize("length", [251, 300])
def test_a_very_long_name_gives_a_result_or_a_message(cli, tmp_path, length):
    name = "n" * length
    expected = 0 if length < 256 else 2
    assert cli("eval", *folders(write_pairs(tmp_path)), "--no-plots", "--out", name)[0] == expected
    assert cli("table", name).status == expected
    assert cli("eval", *folders(tmp_path), "--no-plots", "--name", name).status == 0
    status, _, err = cli("export", "results", "--out", "legacy")
    assert (status, "too long" in err) == (expected, bool(expected))


def test_results_without_permission_give_a_message(cli, saved_demo, monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied", str(path))

    # The tests may run as root, whom no file's mode keeps out.
    monkeypatch.setattr("pathlib.Path.read_bytes", refuse)
    status, _, err = cli("table", saved_demo)
    assert (status, "Permission denied" in err, "damaged" in err) == (2, True, False)
