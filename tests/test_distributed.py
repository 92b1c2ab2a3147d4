import re
import socket
import sys
from pathlib import Path

import pytest
from helpers import DEMO, MAIN, REPOSITORY, demo_pairs, folders, run, write_pairs


def torchrun(processes, *command):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = ["--nproc-per-node", processes, "--master-addr", "127.0.0.1", "--master-port", port]
    return run(sys.executable, "-m", "torch.distributed.run", *options, *command)


def test_meters_and_evaluate_cover_all_ranks():
    done = torchrun(3, Path(__file__).with_name("ddp_cases.py"))
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("few", [False, True], ids=["demo", "fewer images than ranks"])
def test_torchrun_eval_writes_the_single_processs_bytes(cli, tmp_path, few):
    root = write_pairs(tmp_path, demo_pairs(count=1)) if few else DEMO
    command = ["eval", *folders(root), "--no-plots", "--out"]
    done = torchrun(2, MAIN[1], *command, tmp_path / "many")
    assert done.returncode == 0, done.stderr
    assert done.stdout == cli(*command, "one").out
    for name in ("results.json", "per_image.csv"):
        assert (tmp_path / "many" / name).read_bytes() == (tmp_path / "one" / name).read_bytes()


def test_torchrun_seg_writes_the_single_processs_bytes(cli, tmp_path):
    write_pairs(tmp_path, {n: (p // 86, g // 255) for n, (p, g) in demo_pairs(count=5).items()})
    command = ["seg", *folders(tmp_path), "--classes", 3, "--no-plots", "--out"]
    done = torchrun(2, MAIN[1], *command, tmp_path / "many")
    assert done.returncode == 0, done.stderr
    assert done.stdout == cli(*command, "one").out
    assert (tmp_path / "many/results.json").read_bytes() == (
        tmp_path / "one/results.json"
    ).read_bytes()


def test_a_bad_file_on_another_rank_is_reported_once(tmp_path):
    write_pairs(tmp_path)
    (tmp_path / "pred/0002.png").write_bytes(b"")
    done = torchrun(2, MAIN[1], "eval", *folders(tmp_path), "--out", tmp_path / "out")
    assert done.returncode != 0
    assert done.stderr.count("0002.png") == 1
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("processes", [1, 2])
def test_the_training_example_learns_and_counts_each_image_once(processes):
    example = REPOSITORY / "examples/validate.py"
    done = torchrun(processes, example) if processes > 1 else run(sys.executable, example)
    assert done.returncode == 0, done.stderr
    scores = [float(value) for value in re.findall(r" 21 images, S (\S+)", done.stdout)]
    assert len(scores) == 3
    assert scores[-1] > scores[0]
