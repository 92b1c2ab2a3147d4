"""The CPUs and memory that this process may really use: in a container, not the machine's."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from toolbox.errors import InputError

CGROUPS, OWN_CGROUPS, MEMORY_INFO = (
    Path("/sys/fs/cgroup"),
    Path("/proc/self/cgroup"),
    Path("/proc/meminfo"),
)
#: What a worker needs before it has seen an image.
WORKER_BYTES = 100 * 2**20


def worker_count(asked: int | None, task_bytes: int = 0) -> int:
    """As asked, or else one per CPU as far as the memory goes. torchrun's processes share both."""
    if asked is not None:
        if asked < 0:
            raise InputError(f"the number of workers cannot be negative, as {asked} is")
        return max(asked, 1)
    affordable = min(allowed_cpus(), allowed_memory() / (WORKER_BYTES + task_bytes))
    return max(1, int(affordable / int(os.environ.get("LOCAL_WORLD_SIZE", 1))))


def allowed_cpus() -> int:
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for folder in _control_groups("cpu"):
        quota = _numbers(folder / "cpu.max") or (
            _numbers(folder / "cpu.cfs_quota_us") + _numbers(folder / "cpu.cfs_period_us")
        )
        # Without a limit the quota is "max" or -1, and only the period is a plain number.
        if len(quota) == 2:
            cpus = min(cpus, math.ceil(quota[0] / quota[1]))
    return cpus


def allowed_memory() -> float:
    limits = [math.inf]
    with suppress(AttributeError, ValueError):  # Windows has no sysconf.
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    limits += [
        int(line.split()[1]) * 1024 for line in _lines(MEMORY_INFO) if "MemAvailable" in line
    ]
    for folder in _control_groups("memory"):
        limits += _numbers(folder / "memory.max") + _numbers(folder / "memory.limit_in_bytes")
    return min(limits)


def _control_groups(controller: str) -> Iterator[Path]:
    """This process's control groups and all above them, in version 2 or version 1."""
    for line in _lines(OWN_CGROUPS):
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            root = CGROUPS / controller if controllers else CGROUPS
            yield from (root / level for level in [own, *own.parents])


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text().splitlines()
    except OSError:
        return []


def _numbers(path: Path) -> list[int]:
    return [int(word) for line in _lines(path) for word in line.split() if word.isdigit()]
