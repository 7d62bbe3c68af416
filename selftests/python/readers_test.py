# SPDX-License-Identifier: GPL-2.0-only
"""pyarrow, pandas, Polars and DuckDB, the recipes, and archives."""

import contextlib
import gc
import io
import os
import shutil
import subprocess
import sys
import tarfile
import unittest.mock
import zipfile
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import tidemark
from support import (DEMO, FLIGHT, TABLES, WHY, Case, csv_rows, example, main,
                     make_host)
from tidemark._storage import expand, fetched

# The second table is a raw buffer a thousand times over, which takes minutes.
# The first has the reader do its imports, during which it may drop a Ctrl-C.
INTERRUPTED = """
import os, signal, threading, time, duckdb, polars, pyarrow, tidemark

def interrupt(start):
    while time.process_time() < start + 0.3:
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)

def read(table):
    {read}

signal.signal(signal.SIGINT, signal.default_int_handler)
read(tidemark.open("{demo}").{table}())
table = tidemark.open(aux=[f"spe:{{n}}=raw" for n in range(1000)]).{table}()
threading.Thread(target=interrupt, args=[time.process_time()]).start()
try:
    try:
        read(table)
    except Exception as error:
        print(error)
        time.sleep(0.1)
except KeyboardInterrupt:
    print("interrupted")
print(table._ending is None)
"""


def from_duckdb(table):
    connection = duckdb.connect()
    connection.register("given", table)
    result = connection.sql("SELECT * FROM given")
    return [dict(zip(result.columns, row)) for row in result.fetchall()]


class Readers(Case):
    def check_reader(self, read):
        for path, name, options, arguments in TABLES:
            with self.subTest(name, arguments=arguments):
                table = getattr(tidemark.open(path), name)(**options)
                self.assert_rows(read(table), csv_rows(name, path, arguments))

    def test_pyarrow_has_the_values_of_the_csv(self):
        def read(table):
            result = pa.table(table)
            result.validate(full=True)
            return result.to_pylist()

        self.check_reader(read)

    def test_polars_has_them(self):
        self.check_reader(lambda table: pl.DataFrame(table).to_dicts())

    def test_duckdb_has_them(self):
        self.check_reader(from_duckdb)

    def test_pandas_has_them(self):
        self.check_reader(lambda table: pa.table(table).to_pandas(
            types_mapper=pd.ArrowDtype).to_dict("records"))
        frame = pd.DataFrame.from_arrow(tidemark.open(DEMO).report())
        self.assertEqual(frame.samples.sum(), len(csv_rows("script", DEMO)))

    def test_duckdb_joins_two_tables_of_one_capture(self):
        capture = tidemark.open(DEMO)
        rows, sums = capture.script("tid"), capture.report()
        self.assertEqual(duckdb.sql(
            "SELECT bool_and(n = samples) FROM sums JOIN (SELECT tid, count(*)"
            " AS n FROM rows GROUP BY tid) USING (tid)").fetchall(), [(True,)])
        del rows, sums

    def test_a_batch_is_no_copy_and_outlives_its_capture(self):
        before = pa.total_allocated_bytes()
        with tidemark.open(DEMO) as capture:
            reader = pa.RecordBatchReader.from_stream(capture.script())
            batch = reader.read_next_batch()
        reader.close()
        del reader, capture
        gc.collect()
        self.assertEqual(pa.total_allocated_bytes(), before)
        list(tidemark.open(FLIGHT).script())
        self.assert_rows(batch.to_pylist(),
                         csv_rows("script", DEMO)[:batch.num_rows])

    def test_errors_and_losses_reach_a_reader(self):
        with self.assertRaisesRegex(OSError, "nothing to compare"):
            pa.table(tidemark.open(WHY).compare())
        Path("raw").write_bytes(b"\x2f" * 64)
        with self.assertWarns(tidemark.LossWarning):
            pl.DataFrame(tidemark.open(aux="spe:0=raw").script())
        with self.assertRaisesRegex(OSError, "raw"):
            pa.table(tidemark.open(aux="spe:0=raw", strict=True).script())

    def test_ctrl_c_stops_each_reader(self):
        # A PC, and the end of the record.
        Path("raw").write_bytes((b"\xb0" + bytes(7) + b"\x80\x01") * 10**7)
        for table, read in (
                ("report", "pyarrow.table(table)"),
                ("report", "polars.DataFrame(table)"),
                ("report", "duckdb.from_arrow(table).fetchall()"),
                ("script", "duckdb.from_arrow(table).count('*').fetchall()")):
            with self.subTest(read):
                code = INTERRUPTED.format(demo=DEMO, table=table, read=read)
                output = subprocess.check_output([sys.executable, "-c", code],
                                                 text=True, timeout=120)
                self.assertRegex(output, "(?i)interrupted\nTrue\n$")


class Recipes(Case):
    def run_example(self, heading):
        names = {}
        with contextlib.redirect_stdout(io.StringIO()):
            exec(example(heading), names)
        return names

    def test_the_plot(self):
        os.symlink(DEMO, "tidemark.data")
        counts = self.run_example("What each thread ran, over time")["counts"]
        self.assertEqual(counts.sum().sum(),
                         len(csv_rows("script", DEMO, "--exact-only")))
        self.assertEqual(Path("threads.png").read_bytes()[1:4], b"PNG")

    def test_misses_that_grew(self):
        """By raw counts of samples, parse would seem to have grown most."""
        def host(path, period, lookup_misses):
            make_host(Path("captures", path), path, period,
                      "parse:8192000:4096000",
                      f"lookup:8192000:{lookup_misses}")

        host("v1/a", 4096, 409600)
        host("v1/b", 8192, 409600)
        for name in "abc":
            host(f"v2/{name}", 1024 if name == "a" else 2048, 1638400)
        grown = self.run_example(
            "Functions whose cache misses grew between two releases")["grown"]
        self.assertEqual(grown.fetchall(), [("lookup", 25, 100)])

    def test_commonest_causes(self):
        Path("flights").mkdir()
        sources = [FLIGHT, FLIGHT, WHY]
        for number, source in enumerate(sources):
            os.symlink(source, f"flights/{number}")
        causes = self.run_example(
            "The commonest causes of slow calls")["causes"]
        self.assertEqual(
            causes.select("cause", "comm", "other_comm", "calls").rows(),
            [("cpu-wait", "worker", "hog", 2), ("running", "holder", None, 1)])


class Archives(Case):
    def samples_in(self, location):
        with fetched(str(location)) as path:
            count = sum(tidemark.open(path).report().summary)
        self.assertTrue(Path(path) == DEMO or not Path(path).exists())
        return count

    def test_each_kind_of_archive(self):
        expected = len(csv_rows("script", DEMO))
        names = [shutil.make_archive("nested", kind, DEMO.parent, DEMO.name)
                 for kind in ("zip", "tar", "gztar", "bztar", "xztar")]
        names.append(shutil.make_archive("flat", "zip", DEMO))
        for name in ("by-tar.tar.zst", "by-tar.tgz"):
            subprocess.run(["tar", "caf", name, "-C", DEMO, "."], check=True)
            names.append(name)
        for name in names:
            self.assertEqual(self.samples_in(name), expected, name)

    def test_another_file_system(self):
        system = pa.fs.SubTreeFileSystem(str(DEMO.parent),
                                         pa.fs.LocalFileSystem())
        with unittest.mock.patch(
                "tidemark._storage.resolve",
                lambda url: (system, url.removeprefix("remote://bucket")
                             .lstrip("/"))):
            self.assertEqual(expand("remote://bucket/d*o"),
                             ["remote://bucket/demo"])
            for path in ("demo", "demo/perf.data"):
                self.assertEqual(self.samples_in(f"remote://bucket/{path}"),
                                 len(csv_rows("script", DEMO)))

    def test_wildcards_in_a_url(self):
        for path in ("a 1/x.zip", "a 1/y.txt", "b/x.zip"):
            Path(path).parent.mkdir(exist_ok=True)
            Path(path).touch()
        top = self.work.as_uri()
        self.assertEqual(expand(f"{top}/*/*.zip"),
                         [f"{top}/a%201/x.zip", f"{top}/b/x.zip"])
        self.assertEqual(expand(f"{top}/*/y.txt"), [f"{top}/a%201/y.txt"])

    def test_nothing_lands_outside_the_scratch_folder(self):
        def tar(*members):
            with tarfile.open("bad.tar", "w") as archive:
                for name, kind, target in members:
                    member = tarfile.TarInfo(name)
                    member.type, member.linkname = kind, target
                    archive.addfile(member, io.BytesIO())
            return "bad.tar"

        def zip_file(name):
            with zipfile.ZipFile("bad.zip", "w") as archive:
                archive.writestr(name, "")
            return "bad.zip"

        outside = self.work / "outside"
        Path("scratch").mkdir()
        Path("secret").write_text("kept")
        self.enterContext(unittest.mock.patch("tempfile.tempdir",
                                              str(self.work / "scratch")))
        for make in (
                lambda: tar(("../../outside", tarfile.REGTYPE, "")),
                lambda: tar((str(outside), tarfile.REGTYPE, "")),
                lambda: tar(("up", tarfile.SYMTYPE, str(self.work)),
                            ("up/outside", tarfile.REGTYPE, "")),
                lambda: tar(("x", tarfile.LNKTYPE, "../../secret"),
                            ("x", tarfile.REGTYPE, "")),
                lambda: zip_file("../../outside")):
            self.assertRaises(tidemark.Error, self.samples_in, make())
            self.assertFalse(outside.exists())
            self.assertEqual(Path("secret").read_text(), "kept")
            self.assertEqual(os.listdir("scratch"), [])

    def test_an_archive_that_is_cut_short(self):
        for kind in ("zip", "tar", "gztar", "xztar"):
            name = shutil.make_archive("cut", kind, DEMO)
            os.truncate(name, os.path.getsize(name) // 2)
            with self.assertRaisesRegex(tidemark.Error, "cannot unpack"):
                self.samples_in(name)


main()
