# SPDX-License-Identifier: GPL-2.0-only
"""What can go wrong, and what the library notes about a decode."""

import errno
from typing import NamedTuple

from . import _native

KINDS = ("note", "damage", "loss")


class Error(Exception):
    """A capture cannot be read. The message is the command's."""

    errno: int | None = None


class UsageError(Error, ValueError):
    """An option is wrong, or does not fit the capture."""


class LossWarning(UserWarning):
    """A part of a capture was lost or is damaged. The rest is decoded."""


class Note(NamedTuple):
    kind: str  # "note", "damage" or "loss"
    cpu: int | None
    lost: int | None  # how many of what the text names
    text: str


def text_of(data: bytes) -> str:
    return data.decode(errors="replace")


def check(code: int, message: bytes | None) -> None:
    if not code:
        return
    kind = UsageError if code == errno.EDOM else Error
    error = kind(text_of(message or b""))
    error.errno = code
    raise error


def list_notes(handle: object) -> list[Note]:
    notes: list[Note] = []
    while note := _native.note(handle, len(notes)):
        kind, cpu, count, text = note
        notes.append(Note(KINDS[kind], cpu if cpu >= 0 else None,
                          count or None, text_of(text)))
    return notes


def only_losses(notes: list[Note]) -> list[Note]:
    return [note for note in notes if note.kind != "note"]
