import hashlib
import http.server
import threading

import pytest

from toolbox import InputError
from toolbox.checks import download

CONTENT = b"a mask"


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    """Fetch one file from a local server that first gives the listed answers.

    The answer "cut" ends in the middle of the file. `fetch.asked` lists the requested paths.
    """
    manifest = tmp_path / "manifest.csv"
    digest = hashlib.sha256(CONTENT).hexdigest()
    manifest.write_text(f"file,repository,commit,path,sha256\nmask.png,a/b,c,d.png,{digest}\n")
    monkeypatch.setattr(download, "RETRY", download.RETRY.new(backoff_factor=0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    answers = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            run.asked.append(self.path)
            answer = answers.pop(0) if answers else 200
            self.send_response(200 if answer == "cut" else answer)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write(CONTENT[:2] if answer == "cut" else CONTENT)

    def run(*first):
        answers.extend(first)
        download.download(manifest, tmp_path / "data", run.address)
        return (tmp_path / "data/mask.png").read_bytes()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        run.address, run.asked = f"http://127.0.0.1:{server.server_port}", []
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield run
        server.shutdown()
        thread.join()


def test_a_busy_or_failing_server_is_asked_again(fetch):
    assert (fetch(429, 500, 503, "cut"), len(fetch.asked)) == (CONTENT, 5)


@pytest.mark.parametrize(("status", "requests"), [(404, 1), (502, 8)])
def test_asking_again_has_an_end(fetch, tmp_path, status, requests):
    with pytest.raises(InputError, match=rf"d\.png: the server answers {status}"):
        fetch(*[status] * 20)
    assert (len(fetch.asked), (tmp_path / "data/mask.png").exists()) == (requests, False)


def test_the_environments_proxy_is_used(fetch, monkeypatch):
    monkeypatch.setenv("http_proxy", fetch.address)
    monkeypatch.setenv("no_proxy", "")
    # A proxy is sent the whole address, where a server is sent only the path.
    assert (fetch(), fetch.asked) == (CONTENT, [f"{fetch.address}/a/b/c/d.png"])
