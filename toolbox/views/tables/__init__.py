"""The paper's table.

`building` makes one `model` of it from collected runs, and `layout` turns that into lines and
columns. Each format has a writer of its own.
"""

from toolbox.views.tables.building import Options, build
from toolbox.views.tables.cells import cell_of
from toolbox.views.tables.choosing import PRESETS, column_for, columns, heading, with_named_scores
from toolbox.views.tables.model import Table
from toolbox.views.tables.output import FORMATS, table

__all__ = [
    "FORMATS",
    "PRESETS",
    "Options",
    "Table",
    "build",
    "cell_of",
    "column_for",
    "columns",
    "heading",
    "table",
    "with_named_scores",
]
