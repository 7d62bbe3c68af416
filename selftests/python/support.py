# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of the Python package share. They print TAP."""

import calendar
import csv
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent.parent
BUILD = TOP / os.environ.get("TMK_BUILD", "build")
DEMO = TOP / "selftests/lab/demo"
FLIGHT = TOP / "selftests/lab/demo-flight"
WHY = TOP / "selftests/lab/demo-why"

# A capture, a table, its arguments, and the same for the command.
TABLES = [
    (DEMO, "script", {}, ""),
    (DEMO, "script", {"fields": ["tid", "ip", "stack"], "cpu": 0,
                      "origin": True}, "-F tid,ip,stack --cpu 0 --origin"),
    (DEMO, "report", {}, ""),
    (DEMO, "report", {"by": ["thread", "symbol"], "sort": "samples",
                      "load_latency": True},
     "--by thread,symbol --sort samples --load-latency"),
    (DEMO, "compare", {}, ""),
    (FLIGHT, "sched", {}, ""),
    (FLIGHT, "sched", {"by": "cpu"}, "--by cpu"),
    (FLIGHT, "sched", {"timeline": True}, "--timeline"),
    (FLIGHT, "why", {}, ""),
    (WHY, "why", {}, ""),
    (WHY, "why", {"timeline": True}, "--timeline"),
]
TEXTS = re.compile(
    r"(other_)?(comm|cgroup)|source|symbol|confidence|evidence|dso|mode|event|"
    r"operation|event_names|level|handler|stack|host|capture|kind|methods|"
    r"state|irq|story|cause|syscall|per")


def command(*words):
    return subprocess.run([BUILD / "tidemark", *map(str, words)], text=True,
                          capture_output=True)


def value_of(name, text):
    """The type comes from how CSV spells the value, not from the library."""
    if not text:
        return None
    if TEXTS.fullmatch(name):
        return text
    if name == "wall_time":
        whole = calendar.timegm(time.strptime(text[:19], "%Y-%m-%dT%H:%M:%S"))
        return whole * 10**9 + int(text[20:29])
    return float(text) if "." in text else int(text, 0)


def csv_rows(name, capture, arguments=""):
    result = command(name, capture, "--format", "csv", *arguments.split())
    assert result.returncode == 0, result.stderr
    return [{column: value_of(column, text) for column, text in row.items()}
            for row in csv.DictReader(io.StringIO(result.stdout))]


def make_host(path, host, period, *functions):
    """Its program stays in a directory of its own."""
    work = Path(tempfile.mkdtemp(dir=Case.work, prefix="host-"))
    subprocess.run([BUILD / "selftests/python/make-host", host, str(period),
                    *functions], cwd=work, check=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.move(work / "capture", path))


def damaged_copy(path):
    shutil.copytree(DEMO, path)
    os.truncate(path / "markers", (path / "markers").stat().st_size - 20)
    return path


def example(heading):
    """The first Python block under a heading of docs/python.md."""
    text = (TOP / "docs/python.md").read_text().split(f"# {heading}\n")[1]
    return text.split("```python\n")[1].split("```")[0]


class Case(unittest.TestCase):
    """Each test has a directory of its own, which is the current one."""

    def setUp(self):
        Case.work = Path(self.enterContext(tempfile.TemporaryDirectory()))
        os.chdir(self.work)
        self.addCleanup(os.chdir, TOP)

    def assert_rows(self, got, expected):
        self.assertTrue(expected)
        self.assertEqual(len(got), len(expected))
        for ours, theirs in zip(got, expected):
            self.assertEqual(list(ours.items()), list(theirs.items()))
            self.assertEqual(list(map(type, ours.values())),
                             list(map(type, theirs.values())))


class Tap(unittest.TestResult):
    def startTest(self, test):
        super().startTest(test)
        self.before = len(self.errors + self.failures), len(self.skipped)

    def stopTest(self, test):
        failed = len(self.errors + self.failures) > self.before[0]
        status = "not ok" if failed else "ok"
        skip = f" # SKIP {self.skipped[-1][1]}" \
            if len(self.skipped) > self.before[1] else ""
        print(f"{status} {self.testsRun} {test.id().split('.')[-1]}{skip}",
              flush=True)


def main():
    loader, result = unittest.TestLoader(), Tap()
    loader.testNamePatterns = [f"*{word}*" for word in sys.argv[1:]] or None
    print("TAP version 13")
    loader.loadTestsFromModule(sys.modules["__main__"]).run(result)
    for test, text in result.errors + result.failures:
        print("\n".join(f"# {line}" for line in [test, *text.splitlines()]))
    print(f"1..{result.testsRun}")
    sys.exit(not result.wasSuccessful())
