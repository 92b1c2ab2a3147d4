"""Fetch the real maps, masks and MATLAB results from their authors' repositories."""

import csv
import hashlib
import http.client
import urllib.parse
import urllib.request
from collections.abc import Callable
from pathlib import Path

from toolbox.errors import InputError, counted, listing
from toolbox.jobs import workers
from toolbox.results.writing import check_writable, write_files

GITHUB = "https://raw.githubusercontent.com"
CONNECTIONS, TIMEOUT_SECONDS = 8, 60


def download(
    manifest: Path,
    folder: Path,
    mirror: str = GITHUB,
    progress: Callable[[int, int], None] | None = None,
) -> int:
    """Fetch each listed file that is not there yet, and keep it only if its SHA-256 is right."""
    with manifest.open(encoding="utf-8", newline="") as stream:
        entries = list(csv.DictReader(stream))
    present = [entry for entry in entries if (folder / entry["file"]).exists()]
    paths = {folder / entry["file"]: entry["sha256"] for entry in present}
    if changed := [path for path, digest in paths.items() if _digest(path.read_bytes()) != digest]:
        heading = f"{counted(len(changed), 'file')} differ from the manifest; move them away:"
        raise InputError(listing(heading, changed))
    absent = [entry for entry in entries if folder / entry["file"] not in paths]
    if absent:
        check_writable(folder)

    def fetch(entry: dict[str, str]) -> None:
        path = urllib.parse.quote(f"{entry['repository']}/{entry['commit']}/{entry['path']}")
        url = f"{mirror.rstrip('/')}/{path}"
        try:
            with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
                content = response.read()
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise InputError(f"cannot fetch {url}: {error}. Run again to go on from here") from None
        if _digest(content) != entry["sha256"]:
            raise InputError(f"{url} does not have the manifest's SHA-256; try another --mirror")
        target = folder / entry["file"]
        write_files(target.parent, {target.name: content})

    with workers.run(fetch, absent, CONNECTIONS, fork=False) as fetched:
        for done, _ in enumerate(fetched, 1):
            if progress:
                progress(done, len(absent))
    return len(absent)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
