"""The constants of weighted F (Margolin et al., CVPR 2014) that all kernels share."""

import numpy as np

#: The 7x7 Gaussian reaches this far along each axis.
FILTER_RADIUS = 3
#: The filter sees only background pixels within this squared distance of the object.
RING_SQUARED = 2 * FILTER_RADIUS**2
#: The nearest object pixel of such a pixel is at most this far away along each axis.
RING_RADIUS = 4
#: In float32 a background pixel's weight is exactly 2 beyond this distance.
REACH = 120

_bell = np.exp(-(np.arange(-FILTER_RADIUS, FILTER_RADIUS + 1) ** 2) / (2 * 5.0**2))
#: One axis of the separable filter, with sigma 5.
GAUSSIAN = _bell / _bell.sum()

_distance = np.sqrt(np.arange(REACH**2 + 2)).astype(np.float32)
_exponent = np.float32(np.log(0.5) / 5) * _distance
# MATLAB rounds every step to float32. NumPy's float32 exp is less exact than a rounded double.
_weight = np.float32(2) - np.exp(_exponent.astype(np.float64)).astype(np.float32)
#: `2 - weight` by squared distance. The first entry, for the object, is 0. So is the last, which
#: stands for every distance beyond the reach.
DISCOUNT = np.where(_distance > 0, 2 - _weight.astype(np.float64), 0)

# The same constants as integers. Integer sums do not depend on order, and MPS has no float64.
#: float32 numbers between 1 and 2 are whole multiples of 2**-23, so this loses nothing.
DISCOUNT_BITS = 23
FIXED_DISCOUNT = np.rint(DISCOUNT * 2**DISCOUNT_BITS).astype(np.int32)
#: The most bits that leave room for 16-bit levels in an int64.
FILTER_BITS = 46
_quadrant = np.outer(GAUSSIAN[FILTER_RADIUS:], GAUSSIAN[FILTER_RADIUS:])
#: The filter by (|row offset|, |column offset|).
FIXED_FILTER = np.rint(_quadrant * 2**FILTER_BITS).astype(np.int64)
#: Sums over an image are kept as a high and a low part, split here, so that neither overflows.
LOW_BITS = 31
