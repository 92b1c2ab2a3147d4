import csv
import functools
import hashlib
import http.server
import json
import shutil
import threading

import numpy as np
import pytest
from helpers import REFERENCE, evaluate

import toolbox
from toolbox.checks import expected, parity
from toolbox.measures import davis


def test_every_backend_matches_every_bundled_reference(cli):
    status, out, _ = cli("parity")
    assert status == 0, out
    assert "numpy on cpu" in out
    assert "torch on cpu" in out
    assert "MATLAB" not in out
    assert {line.split()[0] for line in out.splitlines()[1:-2]} == {
        *expected.BUNDLED,
        parity.REFERENCE,
    }
    assert {one.name for one in REFERENCE.glob("*/expected/*")} == set(expected.BUNDLED)


def test_every_backend_matches_the_files_that_matlab_saved(cli, real):
    status, out, _ = cli("parity", "--real", real)
    assert status == 0, out
    assert {line.split()[0] for line in out.splitlines()[1:-2]} == {
        "codtoolbox",
        "sal-eval",
        "seg",
        parity.REFERENCE,
    }


@pytest.fixture
def only(monkeypatch, tmp_path):
    """Check one folder of `expected/` on NumPy alone, from a copy that a test may change."""

    def choose(title):
        copy = shutil.copytree(REFERENCE, tmp_path / "reference")
        monkeypatch.setattr(expected, "reference_folder", lambda: copy)
        monkeypatch.setattr(expected, "BUNDLED", {title: expected.BUNDLED[title]})
        monkeypatch.setattr(parity, "has_torch", lambda: False)
        return copy

    return choose


@pytest.mark.parametrize(
    ("file", "keys", "error"),
    [
        ("edge/expected/pysodmetrics/Edge/Case.json", ["images", "perfect", "mae"], 1e-7),
        ("edge/expected/defined/Edge/Case.json", ["images", "full_mask", "si_auc"], 1e-11),
        ("demo/expected/davis/Blobs/Soft.json", ["scores_with_skip_ends", "davis_f_decay"], 1e-11),
        ("demo/expected/deep-shadows/Islands/Sharp.json", ["scores", "pooled_fixed_ber"], 1e-11),
    ],
)
def test_one_wrong_value_fails(cli, only, file, keys, error):
    file = only(file.split("/")[2]) / file
    document = json.loads(file.read_text())
    functools.reduce(dict.get, keys[:-1], document)[keys[-1]] += error
    file.write_text(json.dumps(document))
    status, out, _ = cli("parity")
    (failure,) = [line for line in out.splitlines() if "FAILS" in line]
    assert (status, keys[-1] in failure.split()) == (1, True)


def test_a_wrong_reference_function_fails_against_the_tool_and_the_backend(only, monkeypatch):
    only("medpy")
    monkeypatch.setattr(toolbox.reference, "hd95", toolbox.reference.hd)
    found = parity.check_parity()
    failures = [(one.source, one.score) for one in found.agreements if not one.passes]
    assert (found.passes, failures) == (False, [("medpy", "hd95"), (parity.REFERENCE, "hd95")])


def test_the_bundled_files_name_the_protocols_that_they_are_checked_under():
    files = sorted(REFERENCE.glob("*/expected/*/*/*.json"))
    named = {file: one for file in files if "protocol" in (one := json.loads(file.read_text()))}
    assert len(named) > 50
    for file, document in named.items():
        origin = expected.BUNDLED[file.parents[1].name]
        assert document["protocol"] == origin.protocol
        assert document.get("settings", {}) == ({} if origin.normalize else {"normalize": False})


def test_real_data_that_is_not_there_is_no_pass(cli, tmp_path):
    status, _, err = cli("parity", "--real", tmp_path)
    assert (status, "--download" in err) == (2, True)


def test_further_scores_at_full_size(real, backend):
    options = {"protocol": "pysodmetrics", "metrics": "all", "datasets": ["COD10K"]}
    scores = evaluate(real / "cod", backend=backend, **options).run().scores
    # By BiRefNet's code (commit 25cb930), and for HCE by PySODMetrics 1.6.2.
    assert scores.mba == pytest.approx(0.5897137839894073, rel=0, abs=1e-9)
    assert scores.mean_biou == pytest.approx(0.6160704735294026, rel=0, abs=1e-9)
    assert scores.max_biou == pytest.approx(0.7079511586476227, rel=0, abs=1e-9)
    assert scores.per_image.scores.hce.tolist() == [61, 202, 72]


@pytest.mark.parametrize(
    "tool",
    [
        "pysodmetrics-more",
        "mirrornet",
        "deep-shadows",
        "scikit-learn",
        "birefnet",
        "medpy",
        "relaxed-f",
        "davis",
    ],
)
def test_the_further_tools_scores_on_real_maps(real, tool):
    file = real / "sod-more-scores.json"
    if not file.exists():
        pytest.skip(f"{file.name} is absent; `parity --download` does not fetch it")
    document = json.loads(file.read_text())
    origin, saved = expected.BUNDLED[tool], document["tools"][tool]
    # The stock tool rounds its counts for multi-scale IoU, and gives NaN for a few scores.
    values = saved["scores"] | saved.get("scores_with_exact_counts", {})
    values = {n: document["defined"]["scores"][n] if v is None else v for n, v in values.items()}
    options = {"protocol": origin.protocol, "normalize": origin.normalize, "metrics": list(values)}
    scores = evaluate(real / "sod", methods=[document["method"]], **options).run().scores
    for name, value in values.items():
        tolerance = origin.exceptions.get(name, origin.tolerance)
        found = scores[name]
        if name.endswith("_decay"):
            # The file took SOD's numbered names in text order, where frames go in counting order.
            frames = scores.per_image.scores[name.removesuffix("_decay")]
            found = davis.decay(frames[np.argsort(scores.per_image.names)])
        assert found == pytest.approx(value, rel=0, abs=tolerance), name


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
    monkeypatch.setattr(expected, "reference_folder", lambda: tmp_path)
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
