"""Interrupts, dead workers, full disks and unusual ways to be run."""

import os
import signal
import subprocess
import sys
import threading
import time
import traceback

import numpy as np
import psutil
import pytest
from helpers import DEMO, MAIN, assert_same, contents, evaluate, folders, run, save

import toolbox
from toolbox.jobs import resources, workers

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these use Linux's processes")

SPAWNING = "import multiprocessing; multiprocessing.set_start_method('spawn'); "
SPAWNED = [sys.executable, "-c", SPAWNING + "from toolbox.cli.main import run; run()"]
IN_THREADS = [
    *SPAWNED[:2],
    "import toolbox.jobs.evaluation as e; e.SPAWN_SECONDS = 1e9; " + SPAWNED[2],
]


@pytest.fixture(scope="module")
def long_job(tmp_path_factory):
    """Far more work than any of these tests waits for."""
    root = tmp_path_factory.mktemp("long")
    random = np.random.default_rng(0)
    for side in ("gt", "pred"):
        noise = save(root / f"{side}.png", random.integers(0, 256, (1000, 1000), np.uint8))
        (root / side).mkdir()
        for number in range(4000):
            (root / side / f"{number}.png").symlink_to(noise)
    return root


@pytest.fixture
def start(long_job, tmp_path):
    started = []

    def begin(command=MAIN):
        arguments = [*command, "eval", *map(str, folders(long_job)), "--workers", "2"]
        process = psutil.Popen(
            arguments,
            cwd=tmp_path,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            # A shell starts its background jobs, and so perhaps these tests, deaf to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        started.append(process)
        assert any("backend" in line for line in iter(process.stderr.readline, ""))
        while command is not IN_THREADS and len(process.children()) < 2 + (command is SPAWNED):
            time.sleep(0.01)
        time.sleep(0.2)
        # Spawning also starts Python's resource tracker, which ends by itself, after its parent.
        children = process.children()
        return process, [one for one in children if "resource_tracker" not in one.cmdline()[-1]]

    yield begin
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("command", [MAIN, SPAWNED, IN_THREADS], ids=["fork", "spawn", "threads"])
def test_ctrl_c_stops_at_once_and_leaves_nothing(start, tmp_path, command):
    process, children = start(command)
    os.killpg(process.pid, signal.SIGINT)
    _, err = process.communicate(timeout=2)
    assert (process.returncode, err) == (130, "interrupted\n")
    assert all(map(gone, children))
    assert not os.listdir(tmp_path)


def test_a_killed_worker_is_an_error(start, tmp_path):
    process, children = start()
    children[0].kill()
    _, err = process.communicate(timeout=30)
    assert (process.returncode, "worker process died" in err, "Traceback" in err) == (
        3,
        True,
        False,
    )
    assert all(map(gone, children))
    assert not os.listdir(tmp_path)


def test_workers_end_with_a_killed_parent(start):
    process, _ = start()
    process.kill()
    # The pipe closes only once every worker that inherited it has ended.
    assert process.communicate(timeout=30)[1] == ""


@pytest.mark.parametrize("fork", [True, False])
def test_a_workers_exception_arrives_with_its_traceback(fork):
    with (
        pytest.raises(ZeroDivisionError) as raised,
        workers.run(lambda n: 1 / n, range(-5, 5), 2, fork=fork) as results,
    ):
        list(results)
    assert threading.active_count() == 1
    assert "in <lambda>" in "".join(traceback.format_exception(raised.value))


def test_spawned_workers_give_the_same_bytes(cli, tmp_path):
    eager = "import toolbox.jobs.evaluation as e; e.SPAWN_SECONDS = 0; "
    command = ["eval", *folders(DEMO), "--no-plots", "--workers", 2, "--out"]
    done = run(*SPAWNED[:2], eager + SPAWNED[2], *command, "spawned", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, cli(*command, "here").out)
    assert contents(tmp_path / "spawned") == contents(tmp_path / "here")


def test_a_missing_package_is_named(cli, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "filelock", None)
    status, _, err = cli("eval", *folders(DEMO))
    assert (status, "pip install filelock" in err, "backend" in err) == (2, True, False)


@pytest.mark.parametrize("out", ["file/results", "file", "/proc/results"])
def test_an_unwritable_out_is_found_before_the_work(cli, tmp_path, out):
    (tmp_path / "file").touch()
    status, _, err = cli("eval", *folders(DEMO), "--out", out)
    assert (status, f"cannot write {out}" in err, "backend" in err) == (2, True, False)


@pytest.mark.parametrize("prelude", ["", SPAWNING], ids=["fork", "spawn"])
def test_a_script_without_a_main_guard(tmp_path, prelude, demo_results):
    call = f"toolbox.evaluate(gt={str(DEMO / 'gt')!r}, pred={str(DEMO / 'pred')!r}, workers=2)"
    (tmp_path / "script.py").write_text(
        f"{prelude}import toolbox\nprint({call}.runs[0].scores.mae)\n"
    )
    done = run(sys.executable, tmp_path / "script.py")
    assert (done.stdout, done.stderr) == (f"{demo_results.runs[0].scores.mae}\n", "")


def test_beside_other_threads_and_an_event_loop_as_in_a_notebook(demo_results):
    import asyncio

    async def cell():
        await asyncio.to_thread(time.sleep, 0)
        assert not workers.can_fork()
        return evaluate(DEMO, workers=2)

    assert_same(asyncio.run(cell()).runs[0].scores, demo_results.runs[0].scores)


@pytest.mark.parametrize("redirection", ["| true", ">&-", "2>&-", "2>&1 | true", ">&- 2>&- <&-"])
def test_output_piped_or_closed_and_no_display(tmp_path, redirection):
    environment = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "PYTHONUNBUFFERED")}
    environment |= {"MPLBACKEND": "TkAgg", "LC_ALL": "C", "PYTHONUTF8": "0"}
    command = [*MAIN, "eval", *folders(DEMO)]
    script = f'set -o pipefail; "$@" {redirection}'
    done = run("bash", "-c", script, "-", *command, cwd=tmp_path, env=environment)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False)
    assert len(toolbox.load_results(tmp_path / "results").runs) == 6
    assert (tmp_path / "results/pr.png").exists()


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/memory.max": "max"}, 64),
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "250000 100000"}, 3),
        ("0::/", {"memory.max": str(2**31)}, 5),
        (
            "3:cpu,cpuacct:/x",
            {"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"},
            4,
        ),
        ("3:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
        ("4:memory:/x", {"memory/x/memory.limit_in_bytes": "1000"}, 1),
    ],
)
def test_the_default_worker_count_respects_limits(tmp_path, monkeypatch, groups, files, expected):
    for name, content in {"groups": groups, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    monkeypatch.setattr(resources, "CGROUPS", tmp_path)
    monkeypatch.setattr(resources, "OWN_CGROUPS", tmp_path / "groups")
    monkeypatch.setattr(resources, "MEMORY_INFO", tmp_path / "absent")
    monkeypatch.setattr(os, "sysconf", lambda name: 2**20)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    assert resources.worker_count(None, 300 * 2**20) == expected
    assert resources.worker_count(7) == 7
