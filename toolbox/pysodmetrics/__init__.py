"""PySODMetrics' five usual classes, with the calls, results and numbers of its version 1.6.2.

An evaluation script needs one changed line: `from toolbox import pysodmetrics as py_sod_metrics`.

>>> import numpy as np
>>> mask = np.array([[0, 0, 255, 255]] * 4, np.uint8)
>>> measure = MAE()
>>> measure.step(pred=np.array([[0, 51, 204, 255]] * 4, np.uint8), gt=mask)
>>> float(measure.get_results()["mae"])
0.1

Maps of 8-bit levels go through the meter's kernels and queue. PySODMetrics does not round other
maps, so their MAE, S and weighted F come from `toolbox.reference`, which is exact but slower.
"""

from toolbox.pysodmetrics.classes import MAE, Emeasure, Fmeasure, Smeasure, WeightedFmeasure

__all__ = ["MAE", "Emeasure", "Fmeasure", "Smeasure", "WeightedFmeasure"]
