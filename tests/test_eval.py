import csv
import json
import os
import re
import shutil
import sys

import pytest
from helpers import (
    DEMO,
    MAIN,
    REPOSITORY,
    assert_same,
    contents,
    evaluate,
    folders,
    run,
    write_pairs,
)

import toolbox
from toolbox.cli.options import parser
from toolbox.inputs.layout import LAYOUTS
from toolbox.views.tables import FORMATS, PRESETS


def test_eval_prints_a_table_and_writes_its_files(cli, tmp_path, demo_results):
    status, out, err = cli("eval", *folders(DEMO), "--out", "out")
    assert status == 0
    assert sorted(contents(tmp_path / "out")) == [
        *("f.pdf", "f.png", "per_image.csv", "pr.pdf", "pr.png", "results.json"),
        *("statistics.npz", "table.md"),
    ]
    assert "backend: numpy on cpu" in err
    header = re.split(r"\s\s+", out.splitlines()[0])
    assert header[3:7] == ["MAE↓", "S↑", "weighted F↑", "adaptive F↑"]
    assert not {"F↑", "E↑"} & set(header)

    document = json.loads((tmp_path / "out/results.json").read_text())
    first = document["runs"][0]
    assert (document["format"], document["signature"]) == (2, "codtoolbox")
    assert (first["method"], first["dataset"], first["images"]) == ("Noisy", "Blobs", 12)
    assert first["scores"] == demo_results.runs[0].scores.as_dict()
    assert first["curves"]["threshold"] == sorted(first["curves"]["threshold"])
    assert f"{first['scores']['max_f']:.4f}" in out.splitlines()[1]
    with open("out/per_image.csv") as stream:
        rows = list(csv.DictReader(stream))
    assert (len(rows), list(rows[0])[:4], rows[0]["image"]) == (
        72,
        ["method", "dataset", "image", "mae"],
        "0001",
    )
    assert not {"pooled_mae", "ap"} & set(rows[0])


def test_the_worker_count_changes_no_bit(tmp_path, backend, monkeypatch):
    monkeypatch.setattr("toolbox.jobs.tasks.LEAST_PIXELS", 1)
    for workers in (1, 2, 5):
        evaluate(DEMO, workers=workers, backend=backend).save(tmp_path / str(workers))
    assert contents(tmp_path / "1") == contents(tmp_path / "2") == contents(tmp_path / "5")


def test_maps_too_large_to_share_a_task_give_the_same_bits(monkeypatch, demo_results):
    monkeypatch.setattr("toolbox.jobs.tasks.SHARED_PIXELS", 1)
    for found, expected in zip(evaluate(DEMO).runs, demo_results.runs, strict=True):
        assert_same(found.scores, expected.scores)


def test_flags_reach_the_protocol(cli):
    flags = "--protocol pranet --threshold 0.3 --thresholds 21 --beta2 2 --mask-threshold 9"
    cli(
        "eval",
        *folders(DEMO),
        *flags.split(),
        "--no-normalize",
        "--no-plots",
        "--metrics",
        "mae,hce",
    )
    results = toolbox.load_results("results")
    assert (
        results.signature
        == "pranet|mask_threshold=9|scaling=none|thresholds=21|threshold=0.3|beta2=2.0"
    )
    assert list(results.runs[0].scores) == ["mae", "hce"]


@pytest.mark.parametrize(
    "call",
    [
        ["--root_dir", DEMO, "--methods", "Soft Noisy", "--datasets", "Islands", "--threads", 2],
        ["--gt_dir", DEMO / "gt/Islands", "--pred_dir", DEMO / "pred", "--methods", "Soft,Noisy"],
    ],
)
def test_the_old_tools_calls(cli, call):
    assert cli("eval", *call, "--save_dir", "saved", "--no-plots").status == 0
    runs = toolbox.load_results("saved").runs
    assert [(run.method, run.dataset) for run in runs] == [
        ("Soft", "Islands"),
        ("Noisy", "Islands"),
    ]


def test_an_unknown_method_lists_the_known(cli):
    status, _, err = cli("eval", *folders(DEMO), "--methods", "Sofft")
    assert (status, "'Sofft'" in err, "Sharp" in err) == (2, True, True)


def test_a_narrow_terminal_gets_the_table_in_blocks(cli, monkeypatch):
    monkeypatch.setattr("toolbox.cli.console.columns", lambda: 70)
    out = cli("eval", *folders(DEMO), "--no-plots").out
    assert max(map(len, out.splitlines())) <= 70
    assert out.count("↑") + out.count("↓") == 10


def test_progress_shows_on_a_terminal_only(tmp_path):
    pytest.importorskip("pty")
    command = [*MAIN, "eval", *map(str, folders(DEMO)), "--no-plots", "--out", str(tmp_path)]
    script = f"import pty; pty.spawn({command!r})"
    environment = {**os.environ, "TERM": "xterm"}
    assert "/72" in run(sys.executable, "-c", script, input="", env=environment).stdout
    assert "/72" not in run(*command).stderr


def test_without_torch_all_else_works_and_asking_says_how(tmp_path):
    script = f"""
import sys
sys.modules["torch"] = None
import toolbox
from toolbox.cli.main import main
assert toolbox.score([[0, 255]], [[0, 1]]).mae == 0
call = ["eval", "--root_dir", {str(DEMO)!r}, "--no-plots", "--out", {str(tmp_path)!r}]
assert main(call) == 0
sys.exit(main([*call, "--backend", "torch"]))
"""
    done = run(sys.executable, "-c", script)
    assert (done.returncode, "pip install torch" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy"}),
        (["eval", "--root_dir", DEMO, "--no-plots"], {"torch", "matplotlib", "scipy", "skimage"}),
    ],
)
def test_start_up_imports_only_what_it_needs(tmp_path, arguments, unwanted):
    done = run(sys.executable, "-X", "importtime", MAIN[1], *arguments, cwd=tmp_path)
    imported = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
    assert (done.returncode, "argparse" in imported, imported & unwanted) == (0, True, set())


def test_no_input_is_touched(cli, tmp_path):

    root = shutil.copytree(REPOSITORY / "reference_results/resize", tmp_path / "resize")
    before = {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in root.rglob("*")
    }
    assert cli("eval", *folders(root)).status == 0
    assert before == {
        p: (p.stat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in root.rglob("*")
    }


def test_out_never_overwrites_an_input(cli, tmp_path):
    write_pairs(tmp_path)
    (tmp_path / "link").symlink_to("pred")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/table.md").write_text("0001\n")
    for options in (
        ["--out", "gt"],
        ["--out", "link"],
        ["--out", "out", "--images", "out/table.md"],
    ):
        status, _, err = cli("eval", *folders(tmp_path), "--no-plots", *options)
        assert (status, "is an input" in err) == (2, True)
    cli("eval", *folders(tmp_path), "--no-plots")
    assert cli("plot", "results", "--out", "pred").status == 2
    assert cli("report", "results", "--out", "results/results.json").status == 2
    assert (len(os.listdir("pred")), len(os.listdir("gt")), os.listdir("out")) == (
        3,
        3,
        ["table.md"],
    )


def test_out_never_overwrites_the_target_of_a_linked_map(cli, tmp_path):
    original = (write_pairs(tmp_path) / "pred/0001.png").rename(tmp_path / "f.png").read_bytes()
    (tmp_path / "pred/0001.png").symlink_to("../f.png")
    assert cli("eval", *folders(tmp_path), "--out", ".").status == 2
    assert (tmp_path / "f.png").read_bytes() == original


def test_the_parser_offers_every_layout_preset_and_format():
    """It repeats their names, to keep NumPy out of `--help`."""
    (commands,) = parser()._subparsers._group_actions
    offered = {
        a.dest: list(a.choices or ())
        for name in ("eval", "table")
        for a in commands.choices[name]._actions
    }
    assert [offered[name] for name in ("layout", "preset", "format")] == [
        list(LAYOUTS),
        list(PRESETS),
        list(FORMATS),
    ]


def test_every_export_exists():
    assert all(getattr(toolbox, name) is not None for name in dir(toolbox))
    typed = re.findall(r"import (\w+) as \1", (REPOSITORY / "toolbox/__init__.py").read_text())
    assert sorted(typed) == sorted(toolbox.__all__)
