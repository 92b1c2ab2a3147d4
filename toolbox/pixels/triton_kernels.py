"""The torch kernels fused into four Triton kernels, for CUDA. They return the same integers.

Each program takes a tile of one pair, one band of rows high:
1. `_pack` stores each column of the band as a word of bits, and sums the object's coordinates.
2. `_columns` finds, from those words, each pixel's nearest object pixel in its own column.
3. `_rows` counts the levels, then searches sideways, as far as the tile's pixels need.
4. `_filter` smooths the errors, in tiles that hold part of the object.

Sizes are run-time arguments that Triton may not specialise on, so no image size recompiles.
"""

from functools import cache

import torch
import triton
import triton.language as tl
from torch import Tensor

from toolbox.pixels import weights
from toolbox.pixels.arrays import full_scale
from toolbox.pixels.statistics import centroid_cut
from toolbox.pixels.torch_kernels import Canvas

#: The peak of working memory, the canvas included.
BYTES_PER_PIXEL = 14

#: With Triton's default of 4, the two large kernels need so many registers that few warps fit.
WARPS = 8
#: The kernels have no floating-point arithmetic to fuse. Triton 3.9 warns unless it is told.
NO_FUSION = {"enable_fp_fusion": False}

BAND = tl.constexpr(16)
TILE = tl.constexpr(64)
REACH = tl.constexpr(weights.REACH)
#: The vertical offset that stands for "no object within reach". It fits an int8.
FAR = tl.constexpr(weights.REACH + 1)
BANDS_IN_REACH = tl.constexpr(weights.REACH // 16 + 1)
#: A power of two that covers a tile and the reach on both of its sides.
STRIP = tl.constexpr(512)
#: Columns searched on each side between two checks on whether to go on. It divides the reach.
STRIDE = tl.constexpr(weights.RING_RADIUS)
RING_SQUARED = tl.constexpr(weights.RING_SQUARED)
FILTER_RADIUS = tl.constexpr(weights.FILTER_RADIUS)
FILTER_BITS = tl.constexpr(weights.FILTER_BITS)
LOW_BITS = tl.constexpr(weights.LOW_BITS)
LOW_MASK = tl.constexpr(2**weights.LOW_BITS - 1)

# The pointers in this list can be slices, which start at any address.
_kernel = triton.jit(
    do_not_specialize=["height", "width", "pairs", "levels", "masks", "zero_levels", "one_levels"]
)


def sums(canvas: Canvas, centroid: str, weighted: bool) -> Tensor:
    """See `torch_kernels.sums`."""
    levels, masks = canvas.levels, canvas.masks.view(torch.uint8)
    pairs, height, width = levels.shape
    bands, depth = triton.cdiv(height, BAND.value), full_scale(levels) + 1
    grid = (pairs * bands * triton.cdiv(width, TILE.value),)
    discount_table, filter_table = _tables(levels.device)

    words = levels.new_empty((pairs, bands, width), dtype=torch.int32)
    coordinates = levels.new_zeros((3, pairs), dtype=torch.int64)
    _pack[grid](masks, words, coordinates, height, width, pairs, **NO_FUSION)
    cuts = centroid_cut(coordinates[:2], coordinates[2], centroid)

    vertical = torch.empty_like(levels, dtype=torch.int8)
    closest = torch.empty_like(words, dtype=torch.int8)
    spread = torch.empty_like(levels)
    out = levels.new_zeros((pairs, 8 * depth + 4), dtype=torch.int64)
    if weighted:
        _columns[grid](words, vertical, closest, height, width, **NO_FUSION)
    _rows[grid](
        *(levels, masks, canvas.sizes, cuts, canvas.zero_level, canvas.one_level),
        *(vertical, closest, discount_table, spread, out, height, width, pairs, depth, weighted),
        num_warps=WARPS,
        **NO_FUSION,
    )
    if weighted:
        _filter[grid](
            masks, spread, filter_table, out, height, width, depth, num_warps=WARPS, **NO_FUSION
        )
    return out


@cache
def _tables(device: torch.device) -> tuple[Tensor, Tensor]:
    return (
        torch.from_numpy(weights.FIXED_DISCOUNT).to(device),
        torch.from_numpy(weights.FIXED_FILTER).to(device),
    )


@triton.jit
def _tile(
    height: tl.int32, width: tl.int32
) -> tuple[tl.tensor, tl.tensor, tl.tensor, tl.tensor, tl.tensor]:
    """This program's pair and band, its rows and columns, and its pixels' flat offsets."""
    across, bands = tl.cdiv(width, TILE), tl.cdiv(height, BAND)
    program = tl.program_id(0)
    pair, band = program // (across * bands), program // across % bands
    y = band * BAND + tl.arange(0, BAND)[:, None]
    x = program % across * TILE + tl.arange(0, TILE)[None, :]
    return pair, band, y, x, (pair * height + y) * width + x


@_kernel
def _pack(
    masks: tl.tensor,
    words: tl.tensor,
    coordinates: tl.tensor,
    height: tl.int32,
    width: tl.int32,
    pairs: tl.int32,
) -> None:
    pair, band, y, x, pixels = _tile(height, width)
    on = tl.load(masks + pixels, (y < height) & (x < width), 0).to(tl.int32)
    word = tl.sum(on << (y % BAND), 0, keep_dims=True)
    tl.store(words + (pair * tl.cdiv(height, BAND) + band) * width + x, word, x < width)
    area = tl.sum(on)
    if area > 0:
        tl.atomic_add(coordinates + pair, tl.sum((on * y).to(tl.int64)), sem="relaxed")
        tl.atomic_add(coordinates + pairs + pair, tl.sum((on * x).to(tl.int64)), sem="relaxed")
        tl.atomic_add(coordinates + 2 * pairs + pair, area.to(tl.int64), sem="relaxed")


@triton.jit
def _highest_bit(word: tl.tensor) -> tl.tensor:
    """The exponent of the word as a float, which holds 16 bits exactly."""
    return (word.to(tl.float32).to(tl.int32, bitcast=True) >> 23) - 127


@triton.jit
def _lowest_bit(word: tl.tensor) -> tl.tensor:
    return _highest_bit(word & -word)


@_kernel
def _columns(
    words: tl.tensor, vertical: tl.tensor, closest: tl.tensor, height: tl.int32, width: tl.int32
) -> None:
    pair, band, y, x, pixels = _tile(height, width)
    bands = tl.cdiv(height, BAND)
    here = (pair * bands + band) * width + x
    # Per column, because Triton 3.9's interpreter cannot broadcast a comparison of scalars.
    band = band + tl.zeros_like(x)

    # Rows count from the top of this band. Nearer bands come later and overwrite farther ones.
    above = tl.full((1, TILE), -FAR, tl.int32)
    below = tl.full((1, TILE), FAR + BAND, tl.int32)
    for gap in tl.static_range(BANDS_IN_REACH, 0, -1):
        upper = tl.load(words + here - gap * width, (x < width) & (band >= gap), 0)
        lower = tl.load(words + here + gap * width, (x < width) & (band + gap < bands), 0)
        above = tl.where(upper != 0, _highest_bit(upper) - gap * BAND, above)
        below = tl.where(lower != 0, _lowest_bit(lower) + gap * BAND, below)

    row = y % BAND
    word = tl.load(words + here, x < width, 0)
    so_far, still_to_come = word & ((2 << row) - 1), word >> row
    up = row - tl.where(so_far != 0, _highest_bit(so_far), above)
    down = tl.where(still_to_come != 0, _lowest_bit(still_to_come), below - row)
    distance = tl.minimum(tl.minimum(up, down), FAR)
    offset = tl.where(up <= down, -distance, distance)
    tl.store(vertical + pixels, offset.to(tl.int8), (y < height) & (x < width))
    tl.store(closest + here, tl.min(distance, 0, keep_dims=True).to(tl.int8), x < width)


@triton.jit
def _count(
    counts: tl.tensor, group: tl.tensor, level: tl.tensor, inside: tl.tensor, depth: tl.constexpr
) -> None:
    """Most pixels sit at a tile's least or greatest level: those are added in one go."""
    least, greatest = tl.min(tl.where(inside, level, depth)), tl.max(tl.where(inside, level, 0))
    common = inside & ((level == least) | (level == greatest))
    slot = tl.where(common, group * 2 + (level != least).to(tl.int32), 16)
    found = tl.histogram(tl.reshape(slot, (BAND * TILE,)), 32)
    slots = tl.arange(0, 32)
    bins = slots // 2 * depth + tl.where(slots % 2 == 0, least, greatest)
    # Empty slots are added too: Triton 3.8 for ROCm takes any test on `found` for a constant.
    tl.atomic_add(counts + bins, found.to(tl.int64), slots < 16, sem="relaxed")
    ones = tl.full((BAND, TILE), 1, tl.int64)
    tl.atomic_add(counts + group * depth + level, ones, inside & ~common, sem="relaxed")


@triton.jit
def _key(
    vertical: tl.tensor, x: tl.tensor, rows_exist: tl.tensor, width: tl.int32, shift: tl.int32
) -> tl.tensor:
    """(Squared distance, column) of the candidate `shift` columns away, packed to be minimised."""
    exists = rows_exist & (x + shift >= 0) & (x + shift < width)
    offset = tl.load(vertical + shift, exists, FAR).to(tl.int32)
    return (offset * offset + shift * shift) * 256 + (shift + 128)


@triton.jit
def _add_split(total: tl.tensor, values: tl.tensor) -> None:
    tl.atomic_add(total, tl.sum(values >> LOW_BITS), sem="relaxed")
    tl.atomic_add(total + 1, tl.sum(values & LOW_MASK), sem="relaxed")


@_kernel
def _rows(
    levels: tl.tensor,
    masks: tl.tensor,
    sizes: tl.tensor,
    cuts: tl.tensor,
    zero_levels: tl.tensor,
    one_levels: tl.tensor,
    vertical: tl.tensor,
    closest: tl.tensor,
    discount_table: tl.tensor,
    spread: tl.tensor,
    out: tl.tensor,
    height: tl.int32,
    width: tl.int32,
    pairs: tl.int32,
    depth: tl.constexpr,
    weighted: tl.constexpr,
) -> None:
    pair, band, y, x, pixels = _tile(height, width)
    inside = (y < tl.load(sizes + pair)) & (x < tl.load(sizes + pairs + pair))
    level = tl.load(levels + pixels, inside, 0).to(tl.int32)
    on = tl.load(masks + pixels, inside, 0).to(tl.int32)
    lower, right = y >= tl.load(cuts + pair), x >= tl.load(cuts + pairs + pair)
    counts = out + pair.to(tl.int64) * (8 * depth + 4)
    _count(counts, lower.to(tl.int32) * 4 + right.to(tl.int32) * 2 + on, level, inside, depth)

    if weighted:
        # No pixel of the tile is nearer to the object than this.
        left = tl.min(x)
        strip = left - (STRIP - TILE) // 2 + tl.arange(0, STRIP)
        strip_start = closest + (pair * tl.cdiv(height, BAND) + band) * width
        rise = tl.load(strip_start + strip, (strip >= 0) & (strip < width), FAR).to(tl.int32)
        run = tl.maximum(tl.maximum(left - strip, strip - (left + TILE - 1)), 0)
        bound = tl.min(rise * rise + run * run)

        excess = tl.where(inside & (on == 0), level - tl.load(zero_levels + pair).to(tl.int32), 0)
        errors = tl.zeros((BAND, TILE), tl.int32)
        if (bound <= RING_SQUARED) | ((bound <= REACH * REACH) & (tl.max(excess) > 0)):
            best = _key(vertical + pixels, x, y < height, width, 0)
            searched = 0
            needed = RING_SQUARED
            while (searched * searched < needed) & (searched < REACH):
                for step in tl.static_range(1, STRIDE + 1):
                    before = _key(vertical + pixels, x, y < height, width, -(searched + step))
                    after = _key(vertical + pixels, x, y < height, width, searched + step)
                    best = tl.minimum(best, tl.minimum(before, after))
                searched += STRIDE
                needed = tl.max(tl.where(excess > 0, best >> 8, 0))

            squared = best >> 8
            in_reach = (excess > 0) & (squared <= REACH * REACH)
            discount = tl.load(discount_table + squared, in_reach, 0)
            _add_split(counts + 8 * depth + 2, discount.to(tl.int64) * excess)

            seen = inside & (squared <= RING_SQUARED)
            column = pixels + (best & 255) - 128
            nearest = column + tl.load(vertical + column, seen, 0).to(tl.int32) * width
            one_level = tl.load(one_levels + pair).to(tl.int32)
            errors = tl.where(seen, one_level - tl.load(levels + nearest, seen, 0).to(tl.int32), 0)
        tl.store(spread + pixels, errors.to(spread.dtype.element_ty), (y < height) & (x < width))


@_kernel
def _filter(
    masks: tl.tensor,
    spread: tl.tensor,
    filter_table: tl.tensor,
    out: tl.tensor,
    height: tl.int32,
    width: tl.int32,
    depth: tl.constexpr,
) -> None:
    pair, _, y, x, pixels = _tile(height, width)
    on = tl.load(masks + pixels, (y < height) & (x < width), 0) != 0
    own = tl.load(spread + pixels, on, 0).to(tl.int32)
    if tl.max(own) > 0:
        filtered = tl.zeros((BAND, TILE), tl.int64)
        for down in range(-FILTER_RADIUS, FILTER_RADIUS + 1):
            row_exists = (own > 0) & (y + down >= 0) & (y + down < height)
            row = spread + pixels + down * width
            row_weights = filter_table + tl.maximum(down, -down) * (FILTER_RADIUS + 1)
            for across in tl.static_range(FILTER_RADIUS + 1):
                both = tl.load(row + across, row_exists & (x + across < width), 0).to(tl.int32)
                if across > 0:
                    both += tl.load(row - across, row_exists & (x >= across), 0).to(tl.int32)
                filtered += both.to(tl.int64) * tl.load(row_weights + across)
        object_error = tl.minimum(filtered, own.to(tl.int64) << FILTER_BITS)
        _add_split(out + pair.to(tl.int64) * (8 * depth + 4) + 8 * depth, object_error)
