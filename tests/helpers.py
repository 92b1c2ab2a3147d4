import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies
from PIL import Image

import toolbox

REPOSITORY = Path(__file__).resolve().parents[1]
REFERENCE = REPOSITORY / "reference_results"
DEMO = REFERENCE / "demo"
MAIN = [sys.executable, str(REPOSITORY / "main.py")]
AWKWARD_NAMES = ["U2_Net & 50% <i>#1$", "=1+1", "显著性网络", "_a$b$ [x]*|\\y--"]


def folders(root):
    return ["--gt", root / "gt", "--pred", root / "pred"]


def evaluate(root, **options):
    return toolbox.evaluate(gt=root / "gt", pred=root / "pred", **{"workers": 1, **options})


def run(*command, **options):
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=600, **options
    )


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def demo_pairs(method="Soft", dataset="Blobs", count=12):
    """By name: the map's levels, and the mask as 0/255."""
    return {
        path.stem: (
            np.array(Image.open(DEMO / "pred" / method / dataset / path.name)),
            np.array(Image.open(path)),
        )
        for path in sorted((DEMO / "gt" / dataset).iterdir())[:count]
    }


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, pixels)
    else:
        (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(
            path, **options
        )
    return path


def write_pairs(root, pairs=None, gt="gt/{}.png", pred="pred/{}.png"):
    for name, (levels, mask) in (pairs or demo_pairs(count=3)).items():
        save(root / pred.format(name), levels)
        save(root / gt.format(name), mask)
    return root


def write_methods(root, names, count=4):
    """The demo's maps under other methods' names."""
    for index, name in enumerate(names):
        pairs = demo_pairs(["Soft", "Sharp", "Noisy"][index % 3], count=count)
        write_pairs(root, pairs, "gt/Set/{}.png", f"pred/{name}/Set/{{}}.png")
    return root


def contents(folder):
    """Every file under a folder with its bytes, but for the lock, which holds nothing."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def assert_same(found, expected, tolerance=0.0):
    """Every score and every point of every curve."""
    assert list(found) == list(expected)
    assert list(found.curves) == list(expected.curves)
    assert found.images == expected.images
    ours = {**found, **found.curves}
    for name, value in {**expected, **expected.curves}.items():
        np.testing.assert_allclose(
            ours[name], value, rtol=0, atol=tolerance, equal_nan=False, err_msg=name
        )


@strategies.composite
def pairs(draw, longest=12):
    """Odd shapes, with empty, full and sparse masks, and constant, two-level and noisy maps."""
    shape = draw(strategies.integers(1, longest)), draw(strategies.integers(2, longest))
    random = np.random.default_rng(draw(strategies.integers(0, 2**16)))
    mask = random.random(shape) < draw(strategies.sampled_from([0.3, 0.05, 0.7, 0, 1]))
    palette = random.integers(0, 256, draw(strategies.sampled_from([256, 3, 2, 1])))
    levels = random.choice(palette, shape).astype(np.uint8)
    return (levels.T, mask.T) if draw(strategies.booleans()) else (levels, mask)
