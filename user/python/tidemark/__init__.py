# SPDX-License-Identifier: GPL-2.0-only
"""The tables of the tidemark command, for Python and for Arrow's readers.

    capture = tidemark.open("tidemark.data")
    for row in capture.report(by=["thread", "symbol"]):
        print(row["comm"], row["symbol"], row["percent"])

See tidemark-python(7).
"""

from . import _native
from ._capture import Capture, open
from ._notes import Error, LossWarning, Note, UsageError
from ._table import Summary, Table

__all__ = ["Capture", "Error", "LossWarning", "Note", "Summary", "Table",
           "UsageError", "open"]
__version__: str = _native.version()
