# SPDX-License-Identifier: GPL-2.0-only
"""Spark with two executor processes on loopback."""

import os
import shutil
import signal
import sys
import tempfile
import threading
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession
from support import (DEMO, FLIGHT, Case, csv_rows, damaged_copy, example, main,
                     make_host)

CAPTURES = 1000
KINDS = 10


def executors():
    """Only those that descend from this process."""
    found, parents = [], [os.getpid()]
    for pid in parents:
        for task in Path(f"/proc/{pid}/task").glob("*/children"):
            try:
                children = list(map(int, task.read_text().split()))
                found += [child for child in children
                          if b"CoarseGrainedExecutorBackend"
                          in Path(f"/proc/{child}/cmdline").read_bytes()]
                parents += children
            except OSError:
                pass
    return found


class Spark(Case):
    @classmethod
    def setUpClass(cls):
        home = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        # A worker keeps its logs in Spark's home.
        for each in Path(pyspark.__file__).parent.iterdir():
            (home / each.name).symlink_to(each)
        os.environ.update(SPARK_HOME=str(home), SPARK_SCALA_VERSION="2.13",
                          SPARK_LOCAL_IP="127.0.0.1",
                          PYSPARK_PYTHON=sys.executable)
        cls.spark = SparkSession.builder.config(map={
            "spark.master": "local-cluster[2,1,1024]",
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": False,
            "spark.ui.showConsoleProgress": False,
            "spark.log.level": "OFF",
            "spark.sql.shuffle.partitions": 2,
            "spark.sql.python.filterPushdown.enabled": True,
            "spark.sql.warehouse.dir": str(home / "warehouse"),
            "spark.scheduler.minRegisteredResourcesRatio": 1,
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        }).getOrCreate()
        cls.addClassCleanup(cls.spark.stop)

    def load(self, path, **options):
        return self.spark.read.format("tidemark").options(**options).load(path)

    def make_fleet(self, count):
        """Returns the command's sums. A tenth of the captures are archives."""
        sums = Counter()
        for kind in range(KINDS):
            source = make_host(Path(f"kinds/{kind}"), f"host{kind}", 1024,
                               f"parse:{1024 * (kind + 1)}:0",
                               f"lookup:{1024 * 7 * (kind + 1)}:1024")
            for row in csv_rows("report", source, "--by symbol --origin"):
                sums[row["host"], row["symbol"]] += \
                    row["period"] * count // KINDS
            suffix = ""
            if not kind:
                source = Path(shutil.make_archive(source, "gztar", source))
                suffix = ".tar.gz"
            Path(f"captures/{kind}").mkdir(parents=True)
            for copy in range(count // KINDS):
                os.symlink(self.work / source,
                           f"captures/{kind}/{copy}{suffix}")
        return sums

    def sum_fleet(self, count):
        code = example("Spark").replace("captures/", f"{self.work}/captures/")
        names = {"spark": self.spark}
        exec(code.replace("rows.group", "sums = rows.group")
             .replace(".show()", ".collect()"), names)
        self.assertEqual(names["rows"].rdd.getNumPartitions(), count)
        return {(host, symbol): total for host, symbol, total in names["sums"]}

    def test_a_fleet_sums_up_as_the_command_does(self):
        expected = self.make_fleet(2 * KINDS)
        self.assertEqual(self.sum_fleet(2 * KINDS), expected)
        self.assertEqual(len(executors()), 2)

    def test_so_do_1000_captures_when_an_executor_is_killed(self):
        def kill():
            tracker = self.spark.sparkContext.statusTracker()
            while not done.wait(0.05):
                stages = map(tracker.getStageInfo, tracker.getActiveStageIds())
                if any(stage and CAPTURES // 20 < stage.numCompletedTasks
                       < CAPTURES // 2 for stage in stages):
                    killed.append(executors()[0])
                    os.kill(killed[0], signal.SIGKILL)
                    return

        expected = self.make_fleet(CAPTURES)
        killed, done = [], threading.Event()
        threading.Thread(target=kill).start()
        self.addCleanup(done.set)
        self.assertEqual(self.sum_fleet(CAPTURES), expected)
        self.assertTrue(killed)

    def test_rows_equal_the_csv(self):
        for path, name in ((DEMO, "script"), (FLIGHT, "why")):
            expected = csv_rows(name, path, "--origin")
            rows = self.load(str(path), table=name).collect()
            self.assertIn("wall_time", rows[0].asDict())
            self.assert_rows(
                [{column: int(row[column]) if isinstance(row[column], Decimal)
                  else row[column] for column in expected[0]} for row in rows],
                expected)

    def test_a_dataframe_is_whole_after_a_filter(self):
        expected = csv_rows("script", DEMO)
        rows = self.load(str(DEMO), table="script", fields="cpu")
        self.assertEqual(rows.filter("cpu = 1").count(),
                         sum(row["cpu"] == 1 for row in expected))
        self.assertEqual(rows.count(), len(expected))

    def test_filters_are_pushed_down(self):
        every = csv_rows("script", DEMO)
        middle = every[len(every) // 4]
        tid, cpu, since = middle["tid"], middle["cpu"], middle["time_ns"]
        expected = sum(row["tid"] == tid and row["cpu"] == cpu and
                       row["time_ns"] >= since for row in every)
        rows = self.load(str(DEMO), table="script", pushdown=True).filter(
            f"tid IN ({tid}, 1) AND cpu = {cpu} AND time_ns >= {since}")
        self.assertEqual(len(rows.collect()), expected)
        scan = rows._jdf.queryExecution().executedPlan().collectLeaves().head()
        self.assertEqual(scan.metrics().apply("numOutputRows").value(),
                         expected)

    def test_damage_fails_the_job_by_name_or_is_listed(self):
        shutil.copytree(DEMO, "all/good")
        damaged_copy(Path("all/cut"))
        Path("all/junk").write_text("This is no capture, but is long enough.")
        with self.assertRaisesRegex(Exception, "all/cut: .*cut short"):
            self.load([f"{self.work}/all/{name}"
                       for name in ("good", "cut")]).count()
        rows = self.load(f"{self.work}/all/*", damaged="list").collect()
        self.assertEqual([Path(row.capture).name for row in rows if row.error],
                         ["cut", "junk"])
        self.assertEqual(sum(row.samples for row in rows
                             if row.capture.endswith("good")),
                         len(csv_rows("script", DEMO)))
        notes = self.load(f"{self.work}/all/cut", notes=True).collect()
        self.assertIn("damage", [note.kind for note in notes])


main()
