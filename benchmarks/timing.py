"""Clocks, and the environment that PySODMetrics lives in."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
MAIN = [sys.executable, HERE.parent / "main.py"]

# A small process in between, because a child's peak memory starts at its parent's.
_LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], capture_output=True, text=True)
seconds = time.perf_counter() - start
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
peak /= 2**20 if sys.platform == "darwin" else 2**10
print(json.dumps([done.returncode, done.stderr, seconds, peak, done.stdout]))
"""


class Timing(NamedTuple):
    seconds: float
    #: Of the largest process.
    megabytes: float
    output: str


def process(
    command: Sequence[object], repeats: int = 3, prepare: Callable[[], object] = lambda: None
) -> Timing:
    """The median run of a whole process. `prepare` runs before each, and is not timed."""
    runs = []
    for _ in range(repeats):
        prepare()
        launch = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
        status, errors, *measured = json.loads(subprocess.check_output(launch))
        if status:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{errors}")
        runs.append(Timing(*measured))
    return sorted(runs)[len(runs) // 2]


def call(function: Callable[[], object], repeats: int = 3) -> float:
    """The median seconds of a call, after one to warm up."""
    function()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def peer(environment: Path) -> list[object]:
    """The command that runs `peer.py`. PySODMetrics pins old libraries, so it gets its own."""
    python = environment / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    tools = ["pysodmetrics==1.6.2", "medpy==0.5.2"]
    subprocess.run([python, "-m", "pip", "install", "-q", *tools], check=True)
    return [python, HERE / "peer.py"]


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """As Markdown, row by row as they are measured."""
    print(f"\n| {' | '.join(header)} |\n|:--|{'--:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
