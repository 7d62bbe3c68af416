# SPDX-License-Identifier: GPL-2.0-only
import os
import warnings
from datetime import datetime, timedelta, timezone
from typing import Any

from . import _native
from ._notes import (Error, LossWarning, Note, UsageError, check, list_notes,
                     only_losses, text_of)
from ._request import Names, Path, Request, check_filters, each_of, joined
from ._table import Table

# The flags of struct tidemark_options.
DEBUGINFOD = 1 << 0
PERF_CLOCK = 1 << 1

EPOCH = datetime.fromtimestamp(0, timezone.utc)


class Teller:
    """Warns of each loss of a capture once."""

    def __init__(self, name: str, strict: bool) -> None:
        self.name = name
        self.strict = strict
        self.told: set[Note] = set()

    def __call__(self, notes: list[Note]) -> None:
        new = [note for note in only_losses(notes) if note not in self.told]
        text = f"{self.name}: " + "; ".join(note.text for note in new)
        if new and self.strict:
            raise Error(text)
        self.told.update(new)
        if new:
            warnings.warn(text, LossWarning, stacklevel=4)


class Capture:
    """An open capture. Each method gives the table of that command.

    Each also takes the filters as keywords, in place of those given to open().
    """

    def __init__(self, path: Path | None, flags: int, options: tuple[Any, ...],
                 strict: bool, filters: dict[str, Any]) -> None:
        self.path = None if path is None else os.fsdecode(path)
        self._flags = flags
        self._options = options
        self._filters = filters
        self._tell = Teller(self.path or "raw buffers", strict)
        self._handles: dict[int, object] | None = {}
        Request.of("script", **filters).start(None)
        handle = self._handle(0)
        host, wall_ns = _native.info(handle)

        self.host: str | None = None if host is None else text_of(host)
        self.wall_time: datetime | None = (
            EPOCH + timedelta(microseconds=wall_ns // 1000) if wall_ns
            else None)
        self.notes: list[Note] = list_notes(handle)
        self.losses: list[Note] = only_losses(self.notes)
        self._tell(self.notes)

    def _handle(self, flags: int) -> object:
        if self._handles is None:
            raise UsageError("the capture is closed")
        if flags not in self._handles:
            handle, code, message = _native.open(
                joined(self.path), self._flags | flags, *self._options)
            check(code, message)
            self._handles[flags] = handle
        return self._handles[flags]

    def close(self) -> None:
        """Its tables stay usable. The last of them closes the files."""
        self._handles = None

    def __enter__(self) -> "Capture":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<tidemark capture {self.path!r}>"

    def _table(self, name: str, filters: dict[str, Any], flags: int = 0,
               **options: Any) -> Table:
        check_filters(filters)
        inherited = dict(self._filters)
        if filters.keys() & {"time", "time_ns"}:
            inherited.update(time=None, time_ns=None)
        request = Request.of(name, **(inherited | filters), **options)
        return Table(self._handle(flags), request, self._tell)

    def script(self, fields: Names = None, *, blocks: bool = False,
               origin: bool = False, **filters: Any) -> Table:
        """Each sample, or each row of instructions, with its thread."""
        return self._table("script", filters, fields=fields, blocks=blocks,
                           origin=origin)

    def report(self, by: Names = None, *, sort: Names = None,
               percent_limit: float = 0, children: bool = False,
               load_latency: bool = False, origin: bool = False,
               **filters: Any) -> Table:
        """The sums by thread, or by other keys."""
        return self._table("report", filters, by=by, sort=sort,
                           percent_limit=percent_limit, children=children,
                           load_latency=load_latency, origin=origin)

    def sched(self, by: Names = None, *, sort: Names = None,
              timeline: bool = False, origin: bool = False,
              **filters: Any) -> Table:
        """What kept each thread from running."""
        return self._table("sched", filters, by=by, sort=sort,
                           timeline=timeline, origin=origin)

    def why(self, *, timeline: bool = False, origin: bool = False,
            **filters: Any) -> Table:
        """The critical path of the trigger's call, or of tid and time."""
        return self._table("why", filters, timeline=timeline, origin=origin)

    def compare(self, **filters: Any) -> Table:
        """How far the kinds of evidence disagree."""
        return self._table("compare", filters)

    def counters(self, by: str | None = None, *, command: bool = False,
                 **filters: Any) -> Table:
        """The counts of events for each thread."""
        return self._table("counters", filters,
                           0 if by == "interval" else PERF_CLOCK, by=by,
                           command=command)


def open(path: Path | None = None, *, aux: Names = None,
         aux_config: Names = None, kallsyms: Path | None = None,
         vmlinux: Path | None = None, symfs: Path | None = None,
         build_id_cache: Path | None = "~/.debug", debuginfod: bool = False,
         ignore: Names = None, jobs: int = 0, min_core_mhz: int = 0,
         strict: bool = False, **filters: Any) -> Capture:
    """Opens a capture directory or a perf.data, with the command's options.

    The filters are pid, tid, comm, cpu, time, time_ns, cgroup, event and
    exact_only.
    """
    check_filters(filters)
    if path is None and aux is None:
        path = "tidemark.data" if os.path.exists("tidemark.data") \
            else "perf.data"
    cache = build_id_cache and os.path.expanduser(build_id_cache)
    options = (each_of(aux), each_of(aux_config), joined(kallsyms),
               joined(vmlinux), joined(symfs), joined(cache), joined(ignore),
               jobs, min_core_mhz)
    return Capture(path, DEBUGINFOD if debuginfod else 0, options, strict,
                   filters)
