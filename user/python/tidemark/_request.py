# SPDX-License-Identifier: GPL-2.0-only
"""From Python's values to the text that the command's options take."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from . import _native
from ._notes import UsageError, check

Names = str | Iterable[str] | None
Path = str | bytes | os.PathLike[str]

# In the order of their bits in tidemark.h.
FLAGS = ("exact_only", "origin", "blocks", "children", "load_latency",
         "timeline", "command")
FILTERS = ("pid", "tid", "comm", "cpu", "time", "time_ns", "cgroup", "event",
           "exact_only")


def each_of(value: Any) -> tuple[bytes, ...]:
    if value is None:
        return ()
    if isinstance(value, (str, bytes)) or not isinstance(value, Iterable):
        value = [value]
    return tuple(os.fsencode(each if isinstance(each, (bytes, os.PathLike))
                             else str(each)) for each in value)


def joined(value: Any) -> bytes | None:
    return None if value is None else b",".join(each_of(value))


def repeated(name: str, value: Any) -> tuple[bytes, ...]:
    items = each_of(value)
    if value is not None and not items:
        raise UsageError(f"the list for {name} is empty")
    return items


def seconds(bound: Any, scale: int) -> str:
    """Through Decimal, since a float cannot hold a long uptime's ns."""
    return "" if bound is None else f"{Decimal(str(bound)).scaleb(scale):.9f}"


def time_range(options: dict[str, Any]) -> bytes | None:
    time, time_ns = options.get("time"), options.get("time_ns")
    if time is not None and time_ns is not None:
        raise UsageError("give time or time_ns, not both")
    if time_ns is not None:
        return joined([seconds(bound, -9) for bound in time_ns])
    if time is None or isinstance(time, str):
        return joined(time)
    return joined([seconds(bound, 0) for bound in time])


def check_filters(filters: dict[str, Any]) -> None:
    for name in filters:
        if name not in FILTERS:
            raise TypeError(f"there is no option called {name!r}")


@dataclass(frozen=True)
class Request:
    """The arguments of _native.query(), after the capture."""

    table: str
    arguments: tuple[Any, ...] = field(repr=False)

    @classmethod
    def of(cls, table: str, **options: Any) -> "Request":
        get = options.get
        flags = sum(1 << bit for bit, name in enumerate(FLAGS) if get(name))
        return cls(table, (
            flags, joined(get("fields")), joined(get("by")),
            joined(get("sort")), get("percent_limit") or 0,
            joined(get("pid")), joined(get("tid")), joined(get("comm")),
            joined(get("cpu")), time_range(options),
            repeated("cgroup", get("cgroup")),
            repeated("event", get("event"))))

    def start(self, capture: object) -> object:
        table, code, message = _native.query(capture, self.table,
                                             *self.arguments)
        check(code, message)
        return table
