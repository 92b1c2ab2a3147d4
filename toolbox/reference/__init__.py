"""Each score as its paper states it, pixel by pixel, in plain NumPy and SciPy.

This package is for reading and for checking. It shares no code with the rest of the toolbox,
which is far faster and must give the same numbers. Where a paper and its authors' MATLAB code
differ, it follows the code, as the protocol `codtoolbox` does.

A function is named after its score, and takes two arrays of one height and width:

- `p`, the map, as floats in [0, 1]. `stretch(levels / 255)` prepares an 8-bit image.
- `g`, the mask, as booleans. `levels > 128` prepares an 8-bit image.

It returns the value of that one image. A `pooled_` score is the score of the same name on the
pixels of all images together.

>>> import numpy as np
>>> from toolbox import reference
>>> p, g = np.array([[0, 0.25], [0.75, 1]]), np.array([[False, False], [True, True]])
>>> reference.mae(p, g), reference.max_f(p, g), reference.dice(p >= 0.9, g)
(0.125, 1.0, 0.6666666666666666)
"""

from toolbox.reference.binary import *  # noqa: F403
from toolbox.reference.further import *  # noqa: F403
from toolbox.reference.grey import *  # noqa: F403
from toolbox.reference.thresholded import *  # noqa: F403
