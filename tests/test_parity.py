import csv
import functools
import hashlib
import http.server
import json
import shutil
import threading

import pytest
from helpers import REFERENCE, evaluate

from toolbox.checks import parity


def test_every_backend_matches_every_bundled_reference(cli):
    status, out, _ = cli("parity")
    assert status == 0, out
    assert "numpy on cpu" in out
    assert "torch on cpu" in out
    assert "MATLAB" not in out
    assert {line.split()[0] for line in out.splitlines()[1:-2]} == set(parity.BUNDLED)


def test_every_backend_matches_the_files_that_matlab_saved(cli, real):
    status, out, _ = cli("parity", "--real", real)
    assert status == 0, out
    assert {line.split()[0] for line in out.splitlines()[1:-2]} == {"codtoolbox", "sal-eval", "seg"}


def test_one_wrong_value_of_one_image_fails(cli, tmp_path, monkeypatch):
    copy = shutil.copytree(REFERENCE, tmp_path / "reference")
    file = copy / "edge/expected/pysodmetrics/Edge/Case.json"
    document = json.loads(file.read_text())
    document["images"]["perfect"]["mae"] += 1e-7
    file.write_text(json.dumps(document))
    monkeypatch.setattr(parity, "reference_folder", lambda: copy)
    monkeypatch.setattr(parity, "has_torch", lambda: False)
    status, out, _ = cli("parity")
    assert status == 1
    assert [line.split()[2] for line in out.splitlines() if "FAILS" in line] == ["mae"]


def test_real_data_that_is_not_there_is_no_pass(cli, tmp_path):
    status, _, err = cli("parity", "--real", tmp_path)
    assert (status, "--download" in err) == (2, True)


def test_further_scores_at_full_size(real, backend):
    options = {"protocol": "pysodmetrics", "metrics": "all", "datasets": ["COD10K"]}
    scores = evaluate(real / "cod", backend=backend, **options).run().scores
    assert scores.mba == pytest.approx(0.5897137839894073, rel=0, abs=1e-9)
    assert scores.mean_biou == pytest.approx(0.6160704735294026, rel=0, abs=1e-9)
    assert scores.max_biou == pytest.approx(0.7079511586476227, rel=0, abs=1e-9)
    assert scores.per_image.scores.hce.tolist() == [61, 202, 72]


def test_the_manifest_lists_the_real_data(real):
    with (REFERENCE / "real_data.csv").open() as stream:
        listed = {row["file"]: row["sha256"] for row in csv.DictReader(stream)}
    files = [path for path in real.glob("*/**/*") if path.is_file()]
    found = {
        f.relative_to(real).as_posix(): hashlib.sha256(f.read_bytes()).hexdigest() for f in files
    }
    assert listed == found


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A local server that holds the resize cases as if they were real data, and its manifest."""
    served, rows = tmp_path / "served", [["file", "repository", "commit", "path", "sha256"]]
    for path in (REFERENCE / "resize").rglob("*.[pm][na][gt]"):
        file = path.relative_to(REFERENCE).as_posix().replace("expected/codtoolbox", "matlab")
        target = served / "owner/name/abc/their folder" / file
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target)
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        rows.append([file, "owner/name", "abc", f"their folder/{file}", digest])
    (tmp_path / "real_data.csv").write_text("\n".join(map(",".join, rows)))
    monkeypatch.setattr(parity, "reference_folder", lambda: tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
        thread.join()


def test_download_fetches_once_and_then_checks(cli, mirror):
    command = ["parity", "--real", "data", "--download", "--mirror", mirror]
    status, out, err = cli(*command)
    assert (status, "fetched 11 files" in err, "within tolerance" in out) == (0, True, True)
    assert "fetched 0 files" in cli(*command).err


@pytest.mark.parametrize(("content", "message"), [(b"other", "SHA-256"), (None, "404")])
def test_download_keeps_no_wrong_file(cli, mirror, tmp_path, content, message):
    victim = next((tmp_path / "served").rglob("Case.mat"))
    victim.write_bytes(content) if content else victim.unlink()
    status, _, err = cli("parity", "--real", "data", "--download", "--mirror", mirror)
    assert (status, message in err, "Case.mat" in err) == (2, True, True)
    assert not list((tmp_path / "data").rglob("Case.mat"))
