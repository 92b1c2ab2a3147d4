"""Write files so that a failure leaves what was there before, and never over an input."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO, TypeAlias

from toolbox.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]
#: A file's bytes, its text, or a function that streams its text.
Content: TypeAlias = bytes | str | Callable[[TextIO], None]


@contextmanager
def _reporting(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot write {target}: {error.strerror or error}. Make room, or choose another --out"
        ) from error


def check_writable(folder: Path) -> None:
    """Fail now rather than after the work. Nothing is left behind."""
    with _reporting(folder):
        existing = next(one for one in [folder, *folder.absolute().parents] if os.path.lexists(one))
        with tempfile.TemporaryFile(dir=existing) as probe:
            probe.write(b"\0")


def check_not_input(targets: Iterable[Path], inputs: Iterable[PathLike]) -> None:
    taken = {os.path.realpath(one) for one in inputs}
    for target in targets:
        if os.path.realpath(target) in taken:
            raise InputError(f"{target} is an input, and is never written to; choose another --out")


def write_files(folder: Path, files: Mapping[str, Content]) -> None:
    """Replace the named files, but none of them until all have been written in full."""
    drafts: dict[Path, Path] = {}
    try:
        for name, content in files.items():
            target = folder / name
            if target.is_dir():
                raise InputError(f"cannot write {target}: it is a folder. Choose another --out")
            with _reporting(target):
                target.parent.mkdir(parents=True, exist_ok=True)
                drafts[target] = target.with_name(f".{os.urandom(8).hex()}.part")
                _write(drafts[target], content)
        for target, draft in drafts.items():
            with _reporting(target):
                draft.replace(target)
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _write(path: Path, content: Content) -> None:
    if isinstance(content, bytes):
        path.write_bytes(content)
        return
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
        if isinstance(content, str):
            stream.write(content)
        else:
            content(stream)
