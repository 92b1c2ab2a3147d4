import json
import os
import re
import shutil
import sys
import venv
import zipfile
from pathlib import Path

import cv2
import numpy
import PIL
import pytest
from helpers import DEMO, REPOSITORY, folders, needs, run

import toolbox

pytestmark = needs("git")

INSTALL_PAGE = REPOSITORY / "docs/install.md"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of its own, so that building leaves nothing in this one."""
    folder = tmp_path_factory.mktemp("source")
    for name in ("toolbox", "reference_results"):
        shutil.copytree(
            REPOSITORY / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(REPOSITORY / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        run(*git, *command, cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, source, check=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_has_every_file_of_the_package(source, wheel):
    files = {p.relative_to(source).as_posix() for p in source.glob("toolbox/**/*") if p.is_file()}
    with zipfile.ZipFile(wheel) as archive:
        assert files - set(archive.namelist()) == set(), "list the package or its data in setup.cfg"


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installation_works_outside_the_checkout(source, wheel, tmp_path, route):
    package = wheel if route == "wheel" else f"git+{source.as_uri()}"
    site = tmp_path / "site"
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--target", site]
    run(sys.executable, "-m", "pip", "install", *options, package, check=True)

    outside = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site)}}
    where = run(sys.executable, "-c", "import toolbox; print(toolbox.__file__)", **outside)
    assert where.stdout.startswith(str(site))
    demo = site / "toolbox/reference_results/demo"
    for command in (["eval", "--root_dir", demo, "--no-plots"], ["report", "results"], ["parity"]):
        done = run(site / "bin/sod-toolbox", *command, **outside)
        assert done.returncode == 0, done.stderr
    assert (site / "toolbox/reference_results/real_data.csv").exists()


@pytest.fixture(scope="module")
def in_bare_environment(wheel, tmp_path_factory):
    """Runs a program of an environment with only NumPy, Pillow and `opencv-python`.

    The toolbox gets there by the manual's command for an existing environment.
    """
    root = tmp_path_factory.mktemp("bare")
    venv.create(root, symlinks=True)
    (site,) = root.glob("lib/*/site-packages")
    for name, module in {"numpy": numpy, "pillow": PIL, "opencv_python": cv2}.items():
        (site / module.__name__).symlink_to(Path(module.__file__).parent)
        (record := site / f"{name}-{module.__version__}.dist-info").mkdir()
        fields = f"Metadata-Version: 2.1\nName: {name}\nVersion: {module.__version__}\n"
        (record / "METADATA").write_text(fields)

    before = {path.name for path in site.iterdir()}
    (options,) = re.findall(r"pip install (--.*) \.$", INSTALL_PAGE.read_text(), re.MULTILINE)
    clean = {"cwd": root, "env": {**os.environ, "PYTHONPATH": ""}}
    pip = [sys.executable, "-m", "pip", "--python", root / "bin/python"]
    run(*pip, "install", *options.split(), "--no-index", wheel, check=True, **clean)
    changed = before ^ {path.name for path in site.iterdir()}
    assert changed == {"toolbox", f"sod_toolbox-{toolbox.__version__}.dist-info"}
    return lambda program, *arguments: run(root / "bin" / program, *arguments, **clean)


BARE_SCRIPT = """
import importlib.util, json, sys
from PIL import Image
import numpy as np
import toolbox
from toolbox import pysodmetrics

assert not any(map(importlib.util.find_spec, ["scipy", "torch", "rich", "threadpoolctl"]))
demo = sys.argv[1]
pair = [np.array(Image.open(f"{demo}/{side}/Blobs/0001.png")) for side in ("pred/Soft", "gt")]
meter, measure = toolbox.SaliencyMeter(), pysodmetrics.WeightedFmeasure()
meter.update(*pair)
measure.step(*pair)
labels = toolbox.SegmentationMeter(2)
labels.update(pair[1] > 0, pair[1] > 0)
assert labels.compute().class_miou == 1
assert toolbox.score(pair[1][::2] - 128.0, pair[1], logits=True).max_f > 0.9
run = toolbox.evaluate(gt=f"{demo}/gt", pred=f"{demo}/pred", workers=2).run("Soft", "Blobs")
first = [meter.compute().weighted_f, toolbox.score(*pair).weighted_f, measure.get_results()["wfm"]]
print(json.dumps([*first, run.scores.per_image.scores.weighted_f[0]]))
"""


def test_numpy_pillow_and_any_opencv_are_enough_for_scoring(in_bare_environment, demo_results):
    done = in_bare_environment("python", "-c", BARE_SCRIPT, DEMO)
    assert (done.returncode, done.stderr) == (0, "")
    expected = demo_results.run("Soft", "Blobs").scores.per_image.scores.weighted_f[0]
    assert json.loads(done.stdout) == pytest.approx([expected] * 4, rel=0, abs=1e-12)


@pytest.mark.parametrize(
    "command",
    [
        ["eval", *folders(DEMO)],
        ["eval", *folders(DEMO), "--no-plots", "--metrics", "hce"],
        ["eval", *folders(DEMO), "--no-plots", "--backend", "torch"],
        ["plot", "SAVED"],
        ["report", "SAVED"],
        ["table", "SAVED", "--format", "xlsx", "--out", "table.xlsx"],
        ["parity"],
    ],
    ids=lambda command: f"{command[0]} {command[-1] if len(command) > 5 else ''}".strip(),
)
def test_anything_else_names_the_package_that_it_lacks(in_bare_environment, saved_demo, command):
    done = in_bare_environment("sod-toolbox", *(saved_demo if a == "SAVED" else a for a in command))
    assert done.returncode != 0
    assert "Traceback" not in done.stderr
    named = re.search(r"pip install ([\w-]+)", done.stderr)
    assert named, done.stderr
    assert f"{named[1].lower()}>=" in (REPOSITORY / "setup.cfg").read_text()
