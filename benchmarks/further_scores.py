"""Each group of further scores beside its own tool, and how its cost grows on noisy maps."""

import json
import time
from typing import NamedTuple

import cv2
import numpy as np
from bench import USUAL, Bench, load
from scenes import draw_map, draw_mask
from timing import HERE, print_table, process

import toolbox
from toolbox.measures.registry import SCORES

Pairs = list[tuple[np.ndarray, np.ndarray]]
LARGE = (1500, 2000)


class Group(NamedTuple):
    title: str
    #: The function of peer_scores.py, and the score whose value it gives.
    peer: str
    checked: str
    metrics: list[str]
    #: How many small pairs the tool gets.
    pairs: int = 60


def of_families(*families: str) -> list[str]:
    return [name for name, score in SCORES.items() if score.family in families]


COUNTS = ["precision", "recall", "f", "dice", "iou", "specificity", "accuracy", "kappa", "ber"]
GROUPS = [
    Group("From the counts, all together", "counts", "fixed_ber", of_families(*COUNTS, "fpr")),
    Group("`hd`, `hd95`, `assd` together", "distances", "hd95", ["hd", "hd95", "assd"]),
    Group(
        "Size-invariant, together",
        "size_invariant",
        "si_mean_f",
        ["si_mae", "si_mean_f", "si_max_f", "si_auc"],
    ),
    Group("Multi-scale IoU, together", "multiscale", "mean_msiou", of_families("msiou"), pairs=2),
    Group("Context-measure", "context", "context_measure", ["context_measure"]),
    Group("`davis_jf`", "davis", "davis_jf", ["davis_jf"]),
]


def drawn(shapes: list[tuple[int, int]], noisy: bool = False) -> Pairs:
    masks = [draw_mask(seed, shape) for seed, shape in enumerate(shapes)]
    random = np.random.default_rng(0)
    return [
        (
            random.integers(0, 256, mask.shape, np.uint8) if noisy else draw_map(seed, mask),
            mask * np.uint8(255),
        )
        for seed, mask in enumerate(masks)
    ]


def seconds_per_pair(metrics: list[str], pairs: Pairs) -> float:
    """Through the meter, with a mask for each map, so that no preparation is shared."""
    times = []
    for _ in range(3):
        start = time.process_time()
        meter = toolbox.SaliencyMeter("pysodmetrics", metrics=metrics)
        for pair in pairs:
            meter.update(*pair)
        meter.compute()
        times.append(time.process_time() - start)
    return sorted(times)[1] / len(pairs)


def beside_tool(bench: Bench, group: Group, pairs: Pairs) -> str:
    pairs, file = pairs[: group.pairs], bench.work / "pairs.npz"
    np.savez(file, *(image for pair in pairs for image in pair))
    command = [bench.peer()[0], HERE / "peer_scores.py", group.peer, file]
    theirs, value = json.loads(process(command, repeats=1).output)
    ours = seconds_per_pair(group.metrics, pairs)
    found = toolbox.score(*pairs[0], protocol="pysodmetrics", metrics=group.checked)
    # Both sides did the same work. The tool's multi-scale IoU holds its counts in float16.
    np.testing.assert_allclose(found[group.checked], value, rtol=0, atol=5e-4)
    return f"{1e3 * ours:.2f} ms against {1e3 * theirs:,.1f}, {theirs / ours:.1f}×"


def further_scores(bench: Bench) -> None:
    cv2.setNumThreads(1)
    samples = {"drawn, about 400×300": drawn(USUAL * 15), "noisy maps": drawn(USUAL * 3, True)}
    samples["3 megapixels"] = drawn([LARGE])
    if bench.real:
        # MedPy refuses a map that is empty at the fixed threshold, as a constant one can be.
        real = [pair for pair in load(bench.real / "sod")[-300:] if np.ptp(pair[0])]
        samples = {"SOD": real} | samples
    rows = (
        [group.title, *(beside_tool(bench, group, pairs) for pairs in samples.values())]
        for group in GROUPS
    )
    print_table(["Per pair, one core, against the tool", *samples], rows)

    shapes = [(540, 960), (1080, 1920), (2160, 3840)]
    noisy = [drawn([shape], noisy=True) for shape in shapes]
    timed = {group.title: group.metrics for group in GROUPS} | {"`bde`": ["bde"]}
    rows = (
        [title, *(f"{1e9 * seconds_per_pair(names, one) / one[0][0].size:.1f} ns" for one in noisy)]
        for title, names in timed.items()
    )
    print_table(["Per pixel of a noisy map", *(f"{w}×{h}" for h, w in shapes)], rows)
