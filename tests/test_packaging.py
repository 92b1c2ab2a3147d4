import os
import shutil
import sys

import pytest
from helpers import REPOSITORY, needs, run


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


@needs("git")
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installation_works_outside_the_checkout(source, tmp_path, route):
    package = f"git+{source.as_uri()}"
    if route == "wheel":
        run(
            sys.executable,
            "-m",
            "build",
            "--no-isolation",
            "--outdir",
            tmp_path,
            source,
            check=True,
        )
        (package,) = tmp_path.glob("*.whl")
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
