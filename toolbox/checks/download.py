"""Fetch the real maps, masks and MATLAB results from their authors' repositories."""

import csv
import hashlib
import urllib.parse
import urllib.request
from collections.abc import Callable
from pathlib import Path

import urllib3

from toolbox.errors import InputError, counted, listing
from toolbox.jobs import workers
from toolbox.results.writing import check_writable, write_files

GITHUB = "https://raw.githubusercontent.com"
CONNECTIONS, TIMEOUT_SECONDS = 8, 60
#: Among so many requests, some meet "too many requests" or a server's error. The waits double
#: from one second, unless the server says how long to wait.
RETRY = urllib3.Retry(
    total=7,
    connect=2,
    backoff_factor=0.5,
    status_forcelist=[429, *range(500, 600)],
    raise_on_status=False,
)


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
        content = _get(connections, url)
        if _digest(content) != entry["sha256"]:
            raise InputError(f"{url} does not have the manifest's SHA-256; try another --mirror")
        target = folder / entry["file"]
        write_files(target.parent, {target.name: content})

    with (
        _connect(mirror) as connections,
        workers.run(fetch, absent, CONNECTIONS, fork=False) as fetched,
    ):
        for done, _ in enumerate(fetched, 1):
            if progress:
                progress(done, len(absent))
    return len(absent)


def _connect(mirror: str) -> urllib3.PoolManager:
    """Through the proxy that the environment names for that address, if there is one."""
    address = urllib.parse.urlsplit(mirror)
    if address.scheme not in ("http", "https"):
        raise InputError(f"--mirror must start with http:// or https://, not {mirror}")
    proxy = urllib.request.getproxies().get(address.scheme)
    if not proxy or urllib.request.proxy_bypass(address.netloc):
        return urllib3.PoolManager(maxsize=CONNECTIONS)
    url = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
    login = urllib3.make_headers(proxy_basic_auth=url.auth and urllib.parse.unquote(url.auth))
    return urllib3.ProxyManager(url.url, proxy_headers=login, maxsize=CONNECTIONS)


def _get(connections: urllib3.PoolManager, url: str) -> bytes:
    try:
        response = connections.request("GET", url, retries=RETRY, timeout=TIMEOUT_SECONDS)
    except urllib3.exceptions.HTTPError as error:
        cause = getattr(error, "reason", error)
    else:
        if response.status == 200:
            return response.data
        cause = f"the server answers {response.status} {response.reason}"
    raise InputError(f"cannot fetch {url}: {cause}. Run again to go on from here")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
