"""Write files so that a failure leaves what was there before, and never over an input."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from toolbox.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]
#: A file's bytes, its text, or a function that streams its bytes.
Content: TypeAlias = bytes | str | Callable[[BinaryIO], None]


@contextmanager
def reporting(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot write {target}: {error.strerror or error}. Make room, or choose another --out"
        ) from error


def check_writable(folder: Path) -> None:
    """Fail now rather than after the work. Nothing is left behind."""
    with reporting(folder):
        with suppress(FileNotFoundError):
            folder.stat()  # A name that is too long shows here.
        existing = next(one for one in [folder, *folder.absolute().parents] if os.path.lexists(one))
        with tempfile.TemporaryFile(dir=existing) as probe:
            probe.write(b"\0")


def check_not_input(targets: Iterable[Path], inputs: Iterable[PathLike]) -> None:
    taken = {os.path.realpath(one) for one in inputs}
    for target in targets:
        if os.path.realpath(target) in taken:
            raise InputError(f"{target} is an input, and is never written to; choose another --out")


def check_not_folder(target: Path) -> None:
    if os.path.isdir(target):
        raise InputError(f"cannot write {target}: it is a folder. Choose another --out")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder, and wait until no other process or thread is changing it."""
    from filelock import FileLock

    lock = FileLock(folder / ".sod-toolbox.lock")
    with reporting(folder):
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def write_files(folder: Path, files: Mapping[str, Content]) -> None:
    """Replace the named files, but none of them until all have been written in full."""
    drafts: dict[Path, Path] = {}
    try:
        for name, content in files.items():
            target = folder / name
            check_not_folder(target)
            with reporting(target):
                target.parent.mkdir(parents=True, exist_ok=True)
                drafts[target] = target.with_name(f".{os.urandom(8).hex()}.part")
                write_file(drafts[target], content)
        for target, draft in drafts.items():
            with reporting(target):
                draft.replace(target)
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def write_file(path: Path, content: Content) -> None:
    with path.open("wb") as stream:
        if callable(content):
            content(stream)
        else:
            stream.write(
                content.encode(errors="backslashreplace") if isinstance(content, str) else content
            )
