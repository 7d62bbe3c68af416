# SPDX-License-Identifier: GPL-2.0-only
"""Keeps Python and its C modules busy for some seconds of CPU time."""

import difflib
import json
import re
import sys
import time

while time.process_time() < float(sys.argv[1]):
    items = [{"key": str(i), "value": i / 7} for i in range(300)]
    text = json.dumps(items, indent=1)
    sorted(json.loads(text), key=lambda it: re.sub("[0-4]", "x", it["key"]))
    list(difflib.unified_diff(text.split(), text.replace("7", "8").split()))
