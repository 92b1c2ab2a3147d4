import logging
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from helpers import DEMO, REPOSITORY
from hypothesis import HealthCheck, settings

import toolbox
from toolbox.cli.main import main

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Saving results notes distant folders in the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as exit:
            status = exit.code
        return Finished(status, *capsys.readouterr())

    yield run
    log = logging.getLogger("toolbox")
    log.handlers, log.propagate = [], True
    log.setLevel(logging.NOTSET)


@pytest.fixture(scope="session")
def real():
    folder = Path(os.environ.get("SOD_TOOLBOX_DATA", REPOSITORY.parent / "shared" / "data"))
    if not (folder / "sod").is_dir():
        pytest.skip(
            "the real data is absent: fetch it with `sod-toolbox parity --real DIR --download` "
            "and set SOD_TOOLBOX_DATA=DIR"
        )
    return folder.resolve()


@pytest.fixture(scope="session")
def demo_results():
    return toolbox.evaluate(gt=DEMO / "gt", pred=DEMO / "pred")


@pytest.fixture(scope="session")
def saved_demo(demo_results, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    demo_results.save(folder)
    return folder


@pytest.fixture(params=["numpy", "torch"])
def backend(request):
    return request.param
