"""The manual's walk-through: its own commands, files and LaTeX give a page that fits."""

import re
import shlex

import numpy as np
from helpers import REPOSITORY, demo_pairs, save
from table_cases import compiled, write

SCORED = ["SINet", "Ours", *(f"Net{number}" for number in range(9))]
REPORTED = [f"Rival{letter}" for letter in "ABCDE"]
DATASETS = ["CAMO", "CHAMELEON", "COD10K", "NC4K"]


def blocks(language):
    page = (REPOSITORY / "docs/paper.md").read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)


def draw_folders(root):
    for dataset in DATASETS:
        for name, (levels, mask) in demo_pairs(count=2).items():
            save(root / f"data/{dataset}/GT/{name}.png", mask)
            save(root / f"data/{dataset}/Imgs/{name}.jpg", np.dstack([levels] * 3))
            for shift, method in enumerate(SCORED, 1):
                drawn = mask if method == "Ours" else np.roll(levels, shift, axis=1)
                save(root / f"maps/{method}/{dataset}/{name}.png", drawn)


def test_the_walk_through(cli, tmp_path):
    draw_folders(tmp_path)
    reported, about = (block.strip() for block in blocks("csv"))
    more = [f"{method},{dataset},.8,.8,.7,.05" for method in REPORTED[1:] for dataset in DATASETS]
    write(tmp_path / "reported.csv", reported, *more)
    write(tmp_path / "about.csv", about, *(f"{m},CVPR'24,CNN," for m in SCORED[2:] + REPORTED[1:]))
    for command in "".join(blocks("sh")).splitlines():
        status, _, err = cli(*shlex.split(command)[1:])
        assert status == 0, err

    log, shown = compiled(tmp_path, *blocks("latex"))
    assert "Overfull" not in log
    assert "too large" not in log
    # A scored method is named in the table, in the legend and in the gallery.
    assert [shown.count(method) for method in SCORED + REPORTED] == [3] * 11 + [1] * 5
