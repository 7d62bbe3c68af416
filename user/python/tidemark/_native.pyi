# SPDX-License-Identifier: GPL-2.0-only
"""The functions of libtidemark, whose handles are capsules.

Those that can fail also return an errno, or 0, and its message.
"""

from collections.abc import Callable


def version() -> str: ...


def open(path: bytes | None, flags: int, aux: tuple[bytes, ...],
         aux_config: tuple[bytes, ...], kallsyms: bytes | None,
         vmlinux: bytes | None, symfs: bytes | None,
         build_id_cache: bytes | None, ignore: bytes | None, jobs: int,
         min_core_mhz: int, /) -> tuple[object, int, bytes | None]: ...


def info(capture: object, /) -> tuple[bytes | None, int]: ...


def query(capture: object, table: str, flags: int, fields: bytes | None,
          by: bytes | None, sort: bytes | None, percent_limit: float,
          pid: bytes | None, tid: bytes | None, comm: bytes | None,
          cpu: bytes | None, time: bytes | None, cgroup: tuple[bytes, ...],
          event: tuple[bytes, ...], /) -> tuple[object, int, bytes | None]: ...


def note(handle: object, index: int,
         /) -> tuple[int, int, int, bytes] | None: ...


def summary(table: object, /) -> tuple[int, int, int]: ...


def stream(table: object, at_end: Callable[[], object],
           stops_at_interrupt: bool, /) -> object: ...


def schema(stream: object, /) -> object: ...


def columns(schema: object, /) -> list[str]: ...


def next(stream: object, wants_values: bool, /) -> tuple[
    list[list[int | float | str | None]] | None, int, bytes | None]: ...
