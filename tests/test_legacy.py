import zipfile

import numpy as np
import pytest
from helpers import DEMO
from scipy import io

import toolbox
from toolbox.results.reading import read_results

OCTAVE = DEMO / "expected/codtoolbox"
HEAD = "(Dataset:Gut; Model:Net) "
#: Made-up scores under PraNet's names, and the same under ours.
PRANET = {"Sm": 0.88614, "mae": 0.09222, "meanDic": 0.77135, "meanIoU": 0.6564}
OURS = {"s_measure": 0.88614, "mae": 0.09222, "mean_dice": 0.77135, "mean_iou": 0.6564}
LINE = HEAD + "meanDic:0.771;meanIoU:0.656;wFm:0.667;Sm:0.886;MAE:0.092.\n"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        io.savemat(path, content, appendmat=False)
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def runs(path):
    return [run for results, _ in read_results(path) for run in results.runs]


def table(path):
    return {(run.method, run.dataset): run.scores.as_dict() for run in runs(path)}


@pytest.mark.parametrize(
    "text",
    [
        HEAD + "Smeasure:0.927; wFmeasure:0.810;MAE:0.041.\n",
        "\ufeff\r\n" + HEAD + "MAE:0.041;  WFm:0.810; Sm:0.927.\r\n\r\n",
        HEAD + "\nSm:0.927;\nWeiFm:\n0.810;\nMAE:0.041.",
        HEAD + "Sm:9.27e-01;wFm:8.10E-1;MAE:4.1e-02.\n",
        HEAD + "IoU@0.5:0.7; adpIoU:0.668; Sm:0.927; frames/s:52; wFm:0.810; MAE:0.041\n",
        "(Dataset: Gut, Model: Net)  Sm: 92.7, wFm: 81.0, MAE: 4.1\n",
    ],
)
def test_a_text_file_reads_alike_however_its_script_was_changed(tmp_path, caplog, text):
    (run,) = runs(write(tmp_path / "Gut_result.txt", text))
    assert (run.method, run.dataset) == ("Net", "Gut")
    assert run.scores.as_dict() == {"s_measure": 0.927, "weighted_f": 0.81, "mae": 0.041}
    assert run.scores.digits == {"s_measure": 3, "weighted_f": 3, "mae": 3}
    assert not caplog.text


def test_names_may_hold_brackets_and_records_may_share_a_line(tmp_path):
    text = "(Dataset:A (test); Model:Net (k=3)) Sm:0.8.(Dataset:B; Model:Net(b): x) adpRec/Sen:0.7."
    assert table(write(tmp_path / "result.txt", text)) == {
        ("Net (k=3)", "A (test)"): {"s_measure": 0.8},
        ("Net(b): x", "B"): {"adaptive_recall": 0.7},
    }


@pytest.mark.parametrize(
    "unclear",
    [
        "(Dataset Gut Model Other) maxEm:0.963;Sm:0.700.\n",
        "Other\nmaxEm:0.963;\n",
        "Sm:0.700;maxEm:0.963.\n",
        "(Dataset:Gut; Model:Other)\n",
        "(Dataset:Gut; Model:Other) score:0.5.\n",
        "(Dataset:Gut; Mod",
    ],
)
def test_a_line_that_is_not_understood_is_named_and_joins_no_other(tmp_path, caplog, unclear):
    expected = table(write(tmp_path / "Gut_result.txt", LINE))
    assert table(write(tmp_path / "Gut_result.txt", LINE + unclear)) == expected
    assert f"line 2: {unclear.splitlines()[0]}" in caplog.text


def test_half_a_number_at_the_end_is_no_score(tmp_path, caplog):
    (run,) = runs(write(tmp_path / "Gut_result.txt", HEAD + "Sm:0.886;maxEm:0.9"))
    assert (list(run.scores), "line 1" in caplog.text) == (["s_measure"], True)


def test_every_differing_line_of_one_method_is_shown(tmp_path):
    text = "".join(f"{HEAD}Sm:0.{digit}.\n" for digit in "788")
    assert table(write(tmp_path / "Gut_result.txt", text)) == {
        ("Net (earlier 1)", "Gut"): {"s_measure": 0.7},
        ("Net", "Gut"): {"s_measure": 0.8},
    }


@pytest.mark.parametrize(
    ("mat", "text", "line"),
    [
        ("Gut-mat/Net.mat", "Gut_result.txt", LINE),
        ("Gut-mat/Net.mat", "Gut_result-overall.txt", LINE.replace("Net", "2020-CVPR-Net")),
        ("Gut-mat/Net.mat", "Gut_result.txt", LINE + LINE.replace("0.886", "0.700")),
        ("Gut-2-mat/Net.mat", "Gut-2_result.txt", LINE),
        ("Gut-mat/Net_v1.5", "Gut_result.txt", LINE.replace("Net", "Net_v1.5")),
    ],
)
def test_a_folders_mat_and_text_files_are_merged(tmp_path, mat, text, line):
    write(tmp_path / mat, PRANET)
    write(tmp_path / text, line)
    (run,) = runs(tmp_path)
    assert run.scores.as_dict() == OURS | {"weighted_f": 0.667}
    assert run.scores.digits == {"weighted_f": 3}


def test_a_stale_line_adds_nothing_and_a_method_without_a_mat_file_stays(tmp_path, caplog):
    write(tmp_path / "Gut-mat/Net.mat", PRANET)
    write(tmp_path / "Gut_result.txt", LINE.replace("886", "887") + LINE.replace("Net", "Old"))
    found = table(tmp_path)
    assert (found["Net", "Gut"], found["Old", "Gut"]["weighted_f"]) == (OURS, 0.667)
    assert "Net.mat has other scores" in caplog.text


@pytest.mark.parametrize(
    ("saved", "kept"),
    [
        ({"Sm": 0.8, "wFm": 0, "mae": 0.0, "meanFm": 0.7}, {"s_measure", "mean_f"}),
        ({"Sm": 0.8, "wFm": np.nan}, {"s_measure"}),
        ({"Sm": 1.0, "mae": 0.0}, {"s_measure", "mae"}),
        ({"Sm": 0.4, "wFm": 0, "meanFm": 0.001}, {"s_measure", "weighted_f", "mean_f"}),
    ],
)
def test_a_zero_that_was_never_computed_is_no_score(tmp_path, saved, kept):
    mat = write(tmp_path / "Net.mat", saved | {"column_Pr": np.zeros(256)})
    line = HEAD + ";".join(f"{key}:{value:.3f}" for key, value in saved.items()) + ".\n"
    for file in (mat, write(tmp_path / "Gut_result.txt", line)):
        (run,) = runs(file)
        assert (set(run.scores), "precision" in run.curves) == (kept, False)


@pytest.mark.parametrize(
    ("keys", "signature"),
    [
        ("Smeasure WeiFm", "codtoolbox"),
        ("meanDic meanIoU adpEm meanSpe", "pranet"),
        ("meanDic Sm", "pranet"),
        ("meanDic meanSen meanSpe Sm meanEm MAE", "codtoolbox|beta2=1.0"),
        ("meanDic adpEm adpFm Sm", "codtoolbox|beta2=1.0"),
    ],
)
def test_the_scores_in_a_file_suggest_its_protocol(tmp_path, keys, signature):
    write(tmp_path / "Net.mat", dict.fromkeys(keys.split(), 0.5))
    write(tmp_path / "Gut_result.txt", HEAD + "".join(f"{key}:0.5;" for key in keys.split()))
    assert [results.signature for results, _ in read_results(tmp_path)] == [signature] * 2


def test_lines_of_two_scripts_in_one_file_keep_their_own_protocols(tmp_path):
    others = "(Dataset:Gut; Model:Few) Sm:0.8.\n(Dataset:Gut; Model:Cod) Sm:0.8; maxFm:0.7.\n"
    found = runs(write(tmp_path / "Gut_result.txt", LINE + others))
    assert [run.scores.signature for run in found] == ["pranet", "pranet", "codtoolbox"]


def test_a_file_of_only_nan_gets_the_likely_cause(tmp_path):
    with pytest.raises(toolbox.InputError, match=r"Gut_result\.txt holds no value.*find no maps"):
        runs(write(tmp_path / "Gut_result.txt", HEAD + "meanDic:NaN;Sm:NaN.\n"))


def test_a_whole_workspace_with_fewer_thresholds_is_read(tmp_path):
    rest = {"Smeasure": [0.7, 0.9], "MAE": [0.1, 0.2], "s": 3, "model": "Net", "column_Sen": 0.5}
    (run,) = runs(write(tmp_path / "Net.mat", PRANET | rest | {"column_E": np.linspace(1, 0, 21)}))
    assert (run.scores.as_dict(), run.scores.signature) == (OURS, "pranet|thresholds=21")
    np.testing.assert_allclose(run.curves.e, run.curves.threshold, rtol=0, atol=1e-15)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("Moths_eval.txt", "+--------+----------+\n| Method | Smeasure |\n| Net | 0.811 |\n"),
        ("Clips_result.txt", "(Clips Dataset) Smeasure:0.811;maxF:0.790;MAE:0.041\n"),
        ("scores.npy", b"\x93NUMPY\1\0\xff\xfe"),
        ("results.json", '{"Net": {"Smeasure": 0.811}}'),
        ("result.csv", "Method,Sm\nNet,0.811\n"),
        ("result.xlsx", b"PK\3\4"),
        ("Net.mat", {"scores": [0.811, 0.041]}),
    ],
)
def test_another_tools_format_gets_the_way_forward(tmp_path, name, content):
    file = write(tmp_path / name, content)
    for path in (file, tmp_path) if name != "result.csv" else [file]:
        with pytest.raises(toolbox.InputError, match=r"(?i)format is not read.*evaluate the maps"):
            read_results(path)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM", r"version 7\.3 MAT-file.*'-v7'"),
        (b"# Created by Octave 9.2.0", r"Octave's text format.*'-v7'"),
        (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        (b"PK\3\4", "zip archive; unpack it"),
    ],
)
def test_a_file_that_cannot_be_read_is_called_what_it_is(tmp_path, start, message):
    with pytest.raises(toolbox.InputError, match=rf"Net\.mat is .*{message}"):
        read_results(write(tmp_path / "Gut-mat/Net.mat", start + bytes(400)).parent)


def test_a_folder_names_what_may_hide_a_method(tmp_path, caplog):
    write(tmp_path / "Gut_result.txt", LINE)
    write(tmp_path / "Skin_result.txt", "")
    write(tmp_path / "images.txt", "0001\n")
    zipfile.ZipFile(tmp_path / "Rivals.zip", "w").close()
    write(tmp_path / "ours/results.json", "{}")
    assert list(table(tmp_path)) == [("Net", "Gut")]
    assert "results.json is not read with the folder" in caplog.text
    named = [name in caplog.text for name in ("Rivals.zip", "Skin_result.txt is empty", "images")]
    assert named == [True, True, False]


@pytest.mark.parametrize("sources", [["."], ["Gut-mat", "Gut_result.txt"]])
def test_a_table_shows_the_score_that_only_the_text_has(cli, tmp_path, sources):
    write(tmp_path / "Gut-mat/Net.mat", PRANET)
    write(tmp_path / "Gut_result.txt", LINE)
    out = cli("table", *sources, "--metrics", "weighted_f,s_measure", "--format", "csv").out
    assert out.splitlines()[1].startswith("Net,0.667,0.886")


@pytest.mark.parametrize("fault", ["cut", "empty", "text", "foreign", "short curve", "percent"])
def test_a_bad_mat_file_is_named(cli, tmp_path, fault):
    good, bad = OCTAVE / "Blobs-mat/Soft.mat", tmp_path / "bad.mat"
    contents = {"cut": good.read_bytes()[:900], "empty": b"", "text": b"hello" * 50}
    if fault in contents:
        bad.write_bytes(contents[fault])
    elif fault == "percent":
        io.savemat(bad, {"Sm": 88.6})
    else:
        io.savemat(
            bad, {"x": 1} if fault == "foreign" else {"adpFm": 1, "adpEm": 1, "column_F": [1, 2]}
        )
    for command in (
        ["table"],
        ["crosscheck", "--gt", DEMO / "gt", "--pred", DEMO / "pred", "--against"],
    ):
        status, _, err = cli(*command, bad)
        assert (status, "bad.mat" in err) == (2, True)


def test_a_mat_file_with_rows_missing_from_one_variable_is_refused(tmp_path):
    saved = io.loadmat(DEMO / "expected/sal-eval/Blobs/Soft.mat")
    variables = {name: value for name, value in saved.items() if not name.startswith("__")}
    io.savemat(tmp_path / "bad.mat", variables | {"MAE_image": variables["MAE_image"].ravel()[1:]})
    with pytest.raises(toolbox.InputError, match=r"bad\.mat.*number of images"):
        toolbox.table(tmp_path / "bad.mat")
