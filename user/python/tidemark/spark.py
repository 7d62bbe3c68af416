# SPDX-License-Identifier: GPL-2.0-only
"""A data source for Spark 4, with a partition for each capture.

    spark.read.format("tidemark").option("by", "symbol").load("captures/*")
"""

import json
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa
from pyspark.sql import datasource as ds
from pyspark.sql.pandas.types import from_arrow_schema

from . import Capture, Error, LossWarning, Note, Table, UsageError, open
from ._request import FLAGS, Request
from ._storage import expand, fetched

TABLES = ("script", "report", "sched", "why", "compare", "counters")
OF_CAPTURE = ("kallsyms", "vmlinux", "symfs", "build_id_cache", "debuginfod",
              "ignore", "jobs", "min_core_mhz", "strict")
OF_TABLE = ("fields", "by", "sort", "percent_limit", "pid", "tid", "comm",
            "cpu", "time", "cgroup", "event", *FLAGS)
SWITCHES = ("debuginfod", "strict", "notes", "pushdown", *FLAGS)
NUMBERS = {"jobs": int, "min_core_mhz": int, "percent_limit": float}
CHOICES = {"table": TABLES, "damaged": ("fail", "list")}

WALL_TIME = pa.timestamp("us", "UTC")
NOTES = pa.schema([("kind", pa.string()), ("cpu", pa.int64()),
                   ("lost", pa.int64()), ("text", pa.string())])
# The kernel's limit on a tid, and so on a CPU.
MAX_ID = 2**31 - 1


def parse(name: str, text: str) -> Any:
    choices = ("true", "false") if name in SWITCHES else CHOICES.get(name)
    if choices and text.lower() not in choices:
        raise UsageError(f"{name} takes {'|'.join(choices)}, not {text!r}")
    if name in SWITCHES:
        return text.lower() == "true"
    if name not in (*OF_CAPTURE, *OF_TABLE, *CHOICES):
        raise UsageError(f"there is no option called {name!r}")
    return text.lower() if choices else NUMBERS.get(name, str)(text)


def for_spark(kind: Any) -> Any:
    """Spark has neither unsigned numbers nor nanoseconds."""
    if kind == pa.uint64():
        return pa.decimal128(20)
    return WALL_TIME if pa.types.is_timestamp(kind) else kind


class Plan:
    """What to read of each capture."""

    def __init__(self, given: Mapping[str, str]) -> None:
        options = {name: parse(name, text) for name, text in given.items()
                   if name not in ("path", "paths")}
        self.patterns: list[str] = json.loads(given.get("paths", "[]"))
        self.patterns += [given["path"]] if "path" in given else []
        self.table: str = options.pop("table", "report")
        self.lists_damage = options.pop("damaged", "fail") == "list"
        self.gives_notes: bool = options.pop("notes", False)
        self.pushes_filters: bool = options.pop("pushdown", False)
        self.of_capture: dict[str, Any] = {"jobs": 1} | {
            name: options.pop(name) for name in OF_CAPTURE if name in options}
        options.pop("origin", None)
        self.of_table = options
        if self.table == "script":
            names = options.get("fields") or ",".join(self.columns().names)
            options["fields"] = f"{names},wall_time"

    def columns(self) -> Any:
        request = Request.of(self.table, **self.of_table)
        return pa.schema(Table(None, request, lambda notes: None))

    def schema(self) -> Any:
        own = NOTES if self.gives_notes else self.columns()
        fields = {field.name: for_spark(field.type) for field in own}
        fields |= {"host": pa.string(), "capture": pa.string(),
                   "wall_time": WALL_TIME}
        fields |= {"error": pa.string()} if self.lists_damage else {}
        return pa.schema(fields)


class Reader(ds.DataSourceReader):
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.schema = plan.schema()

    def partitions(self) -> list[Any]:
        locations: list[str] = []
        for pattern in self.plan.patterns or [""]:
            found = expand(pattern) if pattern else []
            if not found:
                raise UsageError(f"no capture matches {pattern!r}")
            locations += found
        return [ds.InputPartition(each) for each in dict.fromkeys(locations)]

    def complete(self, batch: Any, constants: dict[str, Any]) -> Any:
        def column(field: Any) -> Any:
            if field.name in batch.schema.names:
                return batch[field.name].cast(field.type, safe=False)
            return pa.repeat(pa.scalar(constants.get(field.name), field.type),
                             batch.num_rows)

        return pa.record_batch(list(map(column, self.schema)),
                               schema=self.schema)

    def batches(self, capture: Capture) -> Iterator[Any]:
        def refuse_damage(notes: list[Note]) -> None:
            damage = [note.text for note in notes if note.kind == "damage"]
            if damage and not self.plan.gives_notes:
                raise Error("; ".join(damage))

        if not self.plan.lists_damage:
            refuse_damage(capture.notes)
        table = getattr(capture, self.plan.table)(**self.plan.of_table)
        if self.plan.gives_notes:
            yield pa.RecordBatch.from_pylist(
                [note._asdict() for note in table.notes], NOTES)
        else:
            yield from pa.RecordBatchReader.from_stream(table)
        refuse_damage(table.notes)

    def read(self, partition: Any) -> Iterator[Any]:
        location: str = partition.value
        constants: dict[str, Any] = {"capture": location}
        warnings.simplefilter("always", LossWarning)
        try:
            with fetched(location) as path, \
                    open(path, **self.plan.of_capture) as capture:
                constants |= {"host": capture.host,
                              "wall_time": capture.wall_time}
                for batch in self.batches(capture):
                    yield self.complete(batch, constants)
        except (Error, OSError, pa.ArrowException) as error:
            if not self.plan.lists_damage:
                raise Error(f"{location}: {error}") from None
            yield self.complete(pa.record_batch({"error": [str(error)]}),
                                constants)


def ranges_of(condition: Any, most: int) -> list[tuple[int, int]] | None:
    """The values that can pass, or None if it is no simple comparison."""
    if isinstance(condition, ds.In):
        values = condition.value
    else:
        values = [getattr(condition, "value", None)]
    if not all(type(value) is int for value in values):
        return None
    if isinstance(condition, (ds.In, ds.EqualTo, ds.EqualNullSafe)):
        return [(value, value) for value in values]
    if isinstance(condition, (ds.GreaterThan, ds.GreaterThanOrEqual)):
        return [(values[0], most)]
    if isinstance(condition, (ds.LessThan, ds.LessThanOrEqual)):
        return [(0, values[0])]
    return None


class FilteringReader(Reader):
    def pushable(self) -> dict[str, str]:
        """The option for each column whose filter changes no other value.

        A report's percent, and a stack of PT or ETM, depend on other rows.
        """
        options = self.plan.of_table
        if self.plan.table == "script" and not self.plan.gives_notes and \
                "stack" not in options["fields"].split(","):
            return {"tid": "tid", "cpu": "cpu", "time_ns": "time"}
        return {}

    def pushFilters(self, filters: list[Any]) -> Iterable[Any]:
        """Spark still checks each, so the ranges need only be wide enough."""
        for column, option in self.pushable().items():
            most = 2**63 if option == "time" else MAX_ID
            ranges = [(0, most)]
            for each in filters:
                if getattr(each, "attribute", None) == (column,):
                    ranges = [(max(a, c), min(b, d)) for a, b in ranges
                              for c, d in ranges_of(each, most) or [(0, most)]
                              if max(a, c) <= min(b, d)]
            if not ranges or ranges == [(0, most)] or \
                    option in self.plan.of_table:
                continue
            if option == "time":
                last = max(ranges)[1]
                self.plan.of_table["time_ns"] = (
                    min(ranges)[0], last if last < most else None)
            else:
                self.plan.of_table[option] = [f"{a}-{b}" for a, b in ranges]
        return filters


class TidemarkDataSource(ds.DataSource):
    @classmethod
    def name(cls) -> str:
        return "tidemark"

    def schema(self) -> Any:
        return from_arrow_schema(Plan(self.options).schema())

    def reader(self, schema: Any) -> Reader:
        # Spark 4.1.2 keeps a pushed filter for later queries on the same
        # DataFrame, which then miss rows. So the user has to ask for it.
        plan = Plan(self.options)
        return FilteringReader(plan) if plan.pushes_filters else Reader(plan)
