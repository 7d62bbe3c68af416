# SPDX-License-Identifier: GPL-2.0-only
import signal
from collections.abc import Callable, Iterator
from typing import NamedTuple

from . import _native
from ._notes import Note, check, list_notes, only_losses
from ._request import Request

Value = int | float | str | None


class Summary(NamedTuple):
    """How many samples, or rows of instructions, had each confidence."""

    exact: int
    ambiguous: int
    unknown: int


def stops_at_interrupt() -> bool:
    return signal.getsignal(signal.SIGINT) is signal.default_int_handler


class Table:
    """The rows of one request. Each reading of it decodes the capture anew.

    Iterate over it for dicts, or give it to a library that reads Arrow.
    """

    def __init__(self, capture: object, request: Request,
                 tell: Callable[[list[Note]], None]) -> None:
        self._capture = capture
        self._request = request
        self._tell = tell
        self._ending: tuple[list[Note], Summary] | None = None
        self.columns: list[str] = _native.columns(self.__arrow_c_schema__())

    def __repr__(self) -> str:
        return f"<tidemark {self._request.table}: {', '.join(self.columns)}>"

    def _end(self, table: object) -> None:
        self._ending = list_notes(table), Summary(*_native.summary(table))
        self._tell(self._ending[0])

    def __arrow_c_schema__(self) -> object:
        table = self._request.start(self._capture)
        return _native.schema(_native.stream(table, lambda: None, False))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        table = self._request.start(self._capture)
        return _native.stream(table, lambda: self._end(table),
                              stops_at_interrupt())

    def _batches(self, wants_values: bool) -> Iterator[list[list[Value]]]:
        table = self._request.start(self._capture)
        stream = _native.stream(table, lambda: None, stops_at_interrupt())
        while True:
            columns, code, message = _native.next(stream, wants_values)
            check(code, message)
            if columns is None:
                break
            yield columns
        self._end(table)

    def __iter__(self) -> Iterator[dict[str, Value]]:
        for columns in self._batches(True):
            for values in zip(*columns):
                yield dict(zip(self.columns, values))

    def _ended(self) -> tuple[list[Note], Summary]:
        if self._ending is None:
            for _ in self._batches(False):
                pass
        assert self._ending is not None
        return self._ending

    @property
    def notes(self) -> list[Note]:
        """All that the command prints beside the rows.

        This and the next two decode the capture, unless a reading has ended.
        """
        return list(self._ended()[0])

    @property
    def losses(self) -> list[Note]:
        """The notes that tell of loss or damage."""
        return only_losses(self.notes)

    @property
    def summary(self) -> Summary:
        return self._ended()[1]
