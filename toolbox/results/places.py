"""Where a run's images are, written so that it does not say who ran it.

A folder near the results is saved as a relative path, which stays right when the project moves as
a whole. A relative path to a distant folder would spell out its absolute path. Such a folder is
saved as a digest, and only the user's own cache says what that stands for.
"""

import os
from contextlib import suppress
from pathlib import Path

from toolbox.results import digests

ELSEWHERE = "elsewhere:"


def to_saved(path: str, results_folder: Path) -> str:
    if path.startswith(ELSEWHERE):
        return path
    start = Path(os.path.realpath(results_folder))
    home = Path(os.path.expanduser("~"))
    for target in Path(os.path.abspath(path)), Path(os.path.realpath(path)):
        shared = next((one for one in [start, *start.parents] if target.is_relative_to(one)), None)
        if shared and shared != shared.parent and home.name not in target.relative_to(shared).parts:
            return Path(os.path.relpath(target, start)).as_posix()
    token = _token(path)
    with suppress(OSError):  # Then only the report's pictures are missing, and it says so.
        _cache_entry(token).parent.mkdir(parents=True, exist_ok=True)
        _cache_entry(token).write_bytes(os.fsencode(os.path.abspath(path)))
    return token


def from_saved(text: str, results_folder: Path) -> str:
    """The absolute path. A digest that this user's cache lacks stays as it is."""
    if not text.startswith(ELSEWHERE):
        return os.path.normpath(os.path.join(os.path.realpath(results_folder), text))
    with suppress(OSError, ValueError):
        if _token(path := os.fsdecode(_cache_entry(text).read_bytes())) == text:
            return path
    return text


def same_place(first: str, second: str) -> bool:
    return (
        os.path.realpath(first) == os.path.realpath(second)
        or _token(first) == second
        or _token(second) == first
    )


def _token(path: str) -> str:
    return ELSEWHERE + digests.of_values(os.path.abspath(path))


def _cache_entry(token: str) -> Path:
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(cache, "sod-toolbox", "folders", token.removeprefix(ELSEWHERE))
