"""Where the NumPy kernels spend their time, on each kind of scene."""

import cv2
import numpy as np
from bench import Bench, Rows, load
from scenes import draw_map, draw_mask
from timing import call, print_table

import toolbox
from toolbox.pixels import numpy_kernels
from toolbox.pixels.statistics import Stack

#: The number of images, their shape, the kind of mask and the kind of map.
SCENES = {
    "400×300": (40, (300, 400), "blob", "sharp"),
    "400×300, hazy maps": (40, (300, 400), "blob", "soft"),
    "400×300, thin masks": (40, (300, 400), "thin", "sharp"),
    "400×300, noisy masks": (40, (300, 400), "noisy", "sharp"),
    "64×64": (200, (64, 64), "blob", "sharp"),
    "3 megapixels": (4, (1500, 2000), "blob", "sharp"),
}


def suite(bench: Bench) -> None:
    cv2.setNumThreads(1)

    def row(name: str, stacks: list[Stack]) -> list[str]:
        pairs, protocol = sum(len(stack.maps) for stack in stacks), toolbox.Protocol()
        counting = call(lambda: numpy_kernels.statistics(stacks, protocol, weighted=False))
        both = call(lambda: numpy_kernels.statistics(stacks, protocol, weighted=True))
        return [name, *(f"{1e3 * one / pairs:.2f} ms" for one in (counting, both - counting))]

    def rows() -> Rows:
        if bench.real:
            # The pairs come method by method, so every 300th has the same mask.
            pairs = [(levels, mask[None] > 128) for levels, mask in load(bench.real / "sod")]
            yield row("SOD, one method", [Stack(levels[None], mask) for levels, mask in pairs])
            shared = (zip(*pairs[image::300], strict=True) for image in range(300))
            yield row("SOD, 3 methods", [Stack(np.stack(maps), masks[0]) for maps, masks in shared])
        for name, (count, shape, mask_kind, map_kind) in SCENES.items():
            masks = enumerate(draw_mask(seed, shape, mask_kind) for seed in range(count))
            stacks = [Stack(draw_map(seed, g, map_kind)[None], g[None]) for seed, g in masks]
            yield row(name, stacks)

    print_table(["NumPy kernels, per pair, one core", "Counting", "Weighted F's sums"], rows())
