"""Scores of a binary map `b` against the mask `g`. Both are boolean arrays of one shape."""

import numpy as np
from numpy.typing import NDArray

Map = NDArray[np.float64]
Binary = NDArray[np.bool_]

#: MATLAB's `eps`, which the authors' code adds to denominators.
EPS = 2.0**-52


def ratio(part: float, whole: float) -> float:
    """`part / whole`, where 0 / 0 is 0."""
    return part / whole if whole else 0.0


def check(p: Map | Binary, g: Binary) -> None:
    """Refuse a map `p` or a mask `g` on which the formulas would silently give a wrong value."""
    if g.dtype != bool:
        raise ValueError(f"the mask must be boolean, not {g.dtype}; give `mask > 128`")
    if p.shape != g.shape:
        raise ValueError(f"the map has the shape {p.shape}, but the mask has {g.shape}")
    if p.dtype != bool and not -1e-4 < p.min() <= p.max() < 1 + 1e-4:
        raise ValueError("the map must lie in [0, 1]; give `reference.stretch(levels / 255)`")


def four_counts(b: Binary, g: Binary) -> tuple[int, int, int, int]:
    """The pixels that are true positive, false positive, false negative and true negative."""
    check(b, g)
    tp = int(np.count_nonzero(b & g))
    fp, fn = int(np.count_nonzero(b)) - tp, int(np.count_nonzero(g)) - tp
    return tp, fp, fn, g.size - tp - fp - fn


def precision(b: Binary, g: Binary) -> float:
    """The share of the binary map `b` that lies on the mask `g`."""
    tp, fp, _, _ = four_counts(b, g)
    return ratio(tp, tp + fp)


def recall(b: Binary, g: Binary) -> float:
    """The share of the mask `g` that the binary map `b` covers. Also called sensitivity."""
    tp, _, fn, _ = four_counts(b, g)
    return ratio(tp, tp + fn)


def specificity(b: Binary, g: Binary) -> float:
    """The share of the background of the mask `g` that the binary map `b` leaves out."""
    _, fp, _, tn = four_counts(b, g)
    return ratio(tn, tn + fp)


def fpr(b: Binary, g: Binary) -> float:
    """The false positive rate of the binary map `b` against the mask `g`."""
    _, fp, _, tn = four_counts(b, g)
    return ratio(fp, tn + fp)


def fnr(b: Binary, g: Binary) -> float:
    """The false negative rate of the binary map `b` against the mask `g`."""
    tp, _, fn, _ = four_counts(b, g)
    return ratio(fn, tp + fn)


def accuracy(b: Binary, g: Binary) -> float:
    """The share of pixels on which the binary map `b` agrees with the mask `g`."""
    tp, _, _, tn = four_counts(b, g)
    return (tp + tn) / g.size


def dice(b: Binary, g: Binary) -> float:
    """The Dice coefficient (Dice, Ecology 1945) of the binary map `b` and the mask `g`."""
    tp, fp, fn, _ = four_counts(b, g)
    return ratio(2 * tp, 2 * tp + fp + fn)


def iou(b: Binary, g: Binary) -> float:
    """The intersection over the union of the binary map `b` and the mask `g`."""
    tp, fp, fn, _ = four_counts(b, g)
    return ratio(tp, tp + fp + fn)


def ber(b: Binary, g: Binary) -> float:
    """The balanced error rate (Vicente et al., ECCV 2016) of the binary map `b` on the mask `g`."""
    return 1 - (recall(b, g) + specificity(b, g)) / 2


def kappa(b: Binary, g: Binary) -> float:
    """Cohen's kappa (1960): how far the binary map `b` and the mask `g` agree beyond chance."""
    tp, fp, fn, tn = four_counts(b, g)
    chance = ((tp + fp) * (tp + fn) + (tn + fn) * (tn + fp)) / g.size**2
    return ratio(accuracy(b, g) - chance, 1 - chance)


def harmonic_mean(precision: float, recall: float, beta2: float = 0.3) -> float:
    """F from a `precision` and a `recall`. `beta2` is β², the weight of recall."""
    return ratio((1 + beta2) * precision * recall, beta2 * precision + recall)


def f_measure(b: Binary, g: Binary, beta2: float = 0.3) -> float:
    """F (Achanta et al., CVPR 2009) of the binary map `b` on the mask `g`. `beta2` is β²."""
    return harmonic_mean(precision(b, g), recall(b, g), beta2)


def e_measure(b: Binary, g: Binary) -> float:
    """Enhanced alignment (Fan et al., IJCAI 2018) of the binary map `b` with the mask `g`.

    The authors' code divides by one pixel too few, so a perfect map scores a little over 1.
    """
    check(b, g)
    if not g.any():
        phi = 1.0 - b
    elif g.all():
        phi = 1.0 * b
    else:
        bias_b, bias_g = b - b.mean(), g - g.mean()
        xi = 2 * bias_b * bias_g / (bias_b**2 + bias_g**2 + EPS)
        phi = (1 + xi) ** 2 / 4
    return float(phi.sum() / (g.size - 1 + EPS))
