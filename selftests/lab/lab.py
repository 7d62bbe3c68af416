# SPDX-License-Identifier: GPL-2.0-only
"""What the lab's Python scripts share. TMK_BUILD is make's O."""

import csv
import os
import struct
import subprocess
import sys
from pathlib import Path

LAB_DIR = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("TMK_BUILD", LAB_DIR / "../../build")).resolve()
TIDEMARK = BUILD / "tidemark"
PROGRAMS = BUILD / "lab"

# The exit status for a wrong answer. Any other failure is 1.
MISSED = 3

# Types of the marker file's blocks, and of a record.
INFO_BLOCK, RECORDS_BLOCK, SWITCH_RECORD = 1, 3, 1

os.environ["PERF_CONFIG"] = "/dev/null"


def run(*command, stdout=subprocess.PIPE):
    """Returns what the command prints, and exits if it fails."""
    result = subprocess.run([str(word) for word in command], stdout=stdout,
                            stderr=subprocess.PIPE, errors="replace")
    if result.returncode:
        sys.exit(f"{command[0]} failed: {result.stderr}")
    return result.stdout


def read_csv(text):
    return list(csv.DictReader(text.splitlines(keepends=True)))


def tidemark(*arguments):
    """Returns the rows of a decoding command."""
    return read_csv(run(TIDEMARK, *arguments, "--format", "csv"))


def split_arguments():
    """Returns the script's own arguments, and those after "--"."""
    words = sys.argv[1:]
    at = words.index("--") if "--" in words else len(words)
    return words[:at], words[at + 1:]


def raw_buffers(capture):
    """Returns the options for a capture's raw buffers, such as spe.0."""
    options = []
    for path in sorted(capture.glob("*.[0-9]")):
        options += ["--aux", f"{path.name.replace('.', ':')}={path}"]
    if (capture / "aux-config").exists():
        for setting in (capture / "aux-config").read_text().split():
            options += ["--aux-config", setting]
    return options


def marker_blocks(capture, wanted):
    """Yields the CPU and the bytes of each block of the type wanted."""
    data = (capture / "markers").read_bytes()
    at, = struct.unpack_from("<I", data, 12)
    while at < len(data):
        kind, cpu, size = struct.unpack_from("<HHI", data, at)
        at += 8 + size
        if kind == wanted:
            yield cpu, data[at - size:at]


def switch_markers(capture):
    """Yields the CPU, both stamps and both tids of each switch."""
    for cpu, block in marker_blocks(capture, RECORDS_BLOCK):
        at = 0
        while at < len(block):
            kind, size = struct.unpack_from("<HH", block, at)
            if kind == SWITCH_RECORD:
                begin, end, *ids = struct.unpack_from("<2Q4I", block, at + 8)
                yield cpu, begin, end, ids[1::2]
            at += size
