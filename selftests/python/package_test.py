# SPDX-License-Identifier: GPL-2.0-only
"""The package with Python's own library alone."""

import contextlib
import datetime
import io
import os
import shutil
import signal
import subprocess
import sys
import threading
import warnings
from pathlib import Path

import tidemark
from support import (BUILD, DEMO, TABLES, TOP, WHY, Case, command, csv_rows,
                     damaged_copy, example, main, make_host)


class Tables(Case):
    def test_every_value_equals_the_csv(self):
        for path, name, options, arguments in TABLES:
            with self.subTest(name, arguments=arguments):
                table = getattr(tidemark.open(path), name)(**options)
                expected = csv_rows(name, path, arguments)
                self.assertEqual(table.columns, list(expected[0]))
                self.assert_rows(list(table), expected)

    def test_counters_and_wall_time_of_a_stock_recording(self):
        recorded = subprocess.run(
            ["perf", "record", "-qN", "-o", "perf.data", "-k", "monotonic",
             "-c", "200000", "-e", "{task-clock:u,page-faults:u}:S", "--",
             sys.executable, "-c", "sum(range(10**6))"], capture_output=True)
        if recorded.returncode:
            self.skipTest("perf cannot record here")
        now = datetime.datetime.now(datetime.timezone.utc)
        capture = tidemark.open()
        self.assert_rows(list(capture.counters()),
                         csv_rows("counters", "perf.data"))
        self.assert_rows(list(capture.script(["tid", "wall_time"])),
                         csv_rows("script", "perf.data", "-F tid,wall_time"))
        self.assertEqual(capture.host, os.uname().nodename)
        self.assertLess(abs(now - capture.wall_time).total_seconds(), 600)

    def test_filters_of_open_hold_unless_a_table_gives_its_own(self):
        rows = list(tidemark.open(DEMO).script(["tid", "time_ns"]))
        first, other = sorted({row["tid"] for row in rows} - {None})[-2:]
        capture = tidemark.open(DEMO, tid=first)
        self.assertEqual({row["tid"] for row in capture.script()}, {first})
        self.assertEqual({row["tid"] for row in
                          capture.script(tid=[first, other])}, {first, other})

    def test_a_range_of_nanoseconds_is_exact(self):
        capture = tidemark.open(DEMO)
        times = sorted(row["time_ns"] for row in capture.script("time_ns"))
        first, last = times[100], times[200]
        self.assertEqual(
            sorted(row["time_ns"] for row in
                   capture.script("time_ns", time_ns=(first, last))),
            [time for time in times if first <= time <= last])

    def test_a_table_outlives_its_capture_and_reads_twice(self):
        with tidemark.open(DEMO) as capture:
            table = capture.report()
        self.assertEqual(list(table), list(table))
        self.assertEqual(sum(table.summary),
                         sum(row["samples"] for row in table))
        self.assertRaises(tidemark.UsageError, capture.report)

    def test_names_stay_text(self):
        path = make_host(Path(os.fsdecode(b"not \xff utf-8")), "007", 1024,
                         "=1+1:1024:0", "123:2048:0")
        rows = tidemark.open(path).report("symbol", origin=True)
        self.assertEqual([(row["symbol"], row["host"]) for row in rows],
                         [("123", "007"), ("=1+1", "007")])

    def test_the_example_of_the_manual(self):
        os.symlink(DEMO, "tidemark.data")
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(example("Captures and tables").replace("=5", "=1"), {})
        self.assertEqual(
            len(output.getvalue().splitlines()),
            len(csv_rows("report", DEMO,
                         "--by thread,symbol --percent-limit 1")))


class Troubles(Case):
    def test_a_bad_capture_raises_the_message_of_the_command(self):
        Path("junk").write_text("This is no capture, but it is long enough.")
        for path in ("junk", "missing"):
            with self.assertRaises(tidemark.Error) as caught:
                tidemark.open(path)
            self.assertEqual(f"tidemark: {caught.exception}\n",
                             command("report", path).stderr)

    def test_an_error_of_the_decode_raises_too(self):
        with self.assertRaisesRegex(tidemark.Error, "nothing to compare"):
            list(tidemark.open(WHY).compare())

    def test_wrong_options_are_refused_at_once(self):
        capture = tidemark.open(DEMO)
        with self.assertRaisesRegex(ValueError, "no field is called 'nope'"):
            capture.script(["nope"])
        self.assertRaises(tidemark.UsageError, capture.report, tid=[])
        self.assertRaises(tidemark.UsageError, capture.report, event=[])
        self.assertRaises(tidemark.UsageError, tidemark.open, DEMO, cpu="x")
        self.assertRaises(TypeError, capture.report, thread=1)
        self.assertRaises(ValueError, tidemark.open, "a\0b")

    def test_a_loss_warns_once_and_is_there_as_data(self):
        path = damaged_copy(Path("cut"))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            table = tidemark.open(path).report()
            self.assertTrue(list(table))
        self.assertEqual([each.category for each in caught],
                         [tidemark.LossWarning])
        self.assertEqual(caught[0].filename, __file__)
        self.assertEqual([note.kind for note in table.losses], ["damage"])
        self.assertEqual([f"tidemark: {note.text}" for note in table.notes],
                         command("report", path).stderr.splitlines()[:-1])
        self.assertRaises(tidemark.Error, tidemark.open, path, strict=True)

    def test_damage_that_only_the_decode_finds_warns_too(self):
        Path("raw").write_bytes(b"\x2f" * 64)
        table = tidemark.open(aux="spe:0=raw").script()
        with self.assertWarns(tidemark.LossWarning):
            list(table)
        self.assertTrue(table.losses)


class Waiting(Case):
    """A decode waits while it reads the kernel's symbols from a pipe."""

    def held_decode(self, meanwhile):
        def hold():
            with open("symbols", "w") as pipe:
                meanwhile()
                pipe.write((DEMO / "kallsyms").read_text())

        os.mkfifo("symbols")
        thread = threading.Thread(target=hold)
        table = tidemark.open(DEMO, kallsyms="symbols").report()
        thread.start()
        self.addCleanup(thread.join)
        return table

    def test_other_threads_run_during_a_decode(self):
        self.assert_rows(list(self.held_decode(lambda: None)),
                         csv_rows("report", DEMO))

    def test_ctrl_c_stops_a_decode(self):
        signal.signal(signal.SIGINT, signal.default_int_handler)
        table = self.held_decode(lambda: os.kill(os.getpid(), signal.SIGINT))
        self.assertRaises(KeyboardInterrupt, list, table)
        self.assert_rows(list(tidemark.open(DEMO).report()),
                         csv_rows("report", DEMO))


class Installing(Case):
    def test_a_wheel_needs_no_checkout_and_no_network(self):
        pip = [sys.executable, "-m", "pip", "-q"]
        env = {name: value for name, value in os.environ.items()
               if name not in ("PYTHONPATH", "MAKEFLAGS")}
        subprocess.run([*pip, "wheel", "--no-index", TOP / "user/python"],
                       check=True, env=env | {"TMK_BUILD": str(BUILD)})
        subprocess.run([*pip, "install", "--no-index", "--target", "site",
                        "--root-user-action", "ignore",
                        *Path().glob("*.whl")], check=True, env=env)
        shutil.copytree(DEMO, "tidemark.data")
        output = subprocess.check_output(
            [sys.executable, "-c", "import tidemark;"
             "print(len(list(tidemark.open().script())));"
             "print(open('/proc/self/maps').read())"],
            text=True, env=env | {"PYTHONPATH": "site"})
        self.assertEqual(int(output.split()[0]), len(csv_rows("script", DEMO)))
        self.assertIn("site/tidemark/libtidemark.so", output)
        self.assertNotIn(str(TOP), output)
        self.assertTrue(Path("site/tidemark/py.typed").exists())


main()
