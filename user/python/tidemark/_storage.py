# SPDX-License-Identifier: GPL-2.0-only
"""Finds captures in any file system of pyarrow, and brings one here."""

import fnmatch
import glob
import lzma
import os
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any
from urllib.parse import quote

import pyarrow
from pyarrow import fs

from ._notes import Error

TARS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst")
BLOCK_SIZE = 1 << 20


def resolve(location: str) -> tuple[Any, str]:
    if "://" in location:
        system, path = fs.FileSystem.from_uri(location)
        return system, path
    return fs.LocalFileSystem(), location


def expand(pattern: str) -> list[str]:
    """As in a shell: a wildcard stays within one part of the path."""
    if "://" not in pattern:
        return sorted(glob.glob(os.path.abspath(os.path.expanduser(pattern))))
    base, mark, query = pattern.partition("?")
    parts = base.rstrip("/").split("/")
    for index, part in enumerate(parts):
        if "*" not in part and "[" not in part:
            continue
        parent = "/".join(parts[:index])
        system, path = resolve(parent + mark + query)
        found = system.get_file_info(
            fs.FileSelector(path, allow_not_found=True))
        names = fnmatch.filter([each.base_name for each in found], part)
        return [match for name in sorted(names) for match in expand_in(
            f"{parent}/{quote(name)}", parts[index + 1:], mark + query)]
    return expand_in(base, [], mark + query)


def expand_in(parent: str, rest: list[str], query: str) -> list[str]:
    if rest:
        return expand("/".join([parent, *rest]) + query)
    system, path = resolve(parent + query)
    exists = system.get_file_info(path).type != fs.FileType.NotFound
    return [parent + query] if exists else []


class Scratch:
    """A folder that gets only regular files, so no path can lead out of it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.room = shutil.disk_usage(folder).free // 2

    def place(self, name: str) -> Path:
        parts = PurePosixPath(name)
        if parts.is_absolute() or ".." in parts.parts:
            raise Error(f"the archive's {name!r} would lie outside its folder")
        return self.folder / parts

    def write(self, name: str, source: IO[bytes]) -> None:
        path = self.place(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            while block := source.read(BLOCK_SIZE):
                self.room -= file.write(block)
                if self.room < 0:
                    raise Error("it would take over half of the free space "
                                f"in {self.folder.parent} (set TMPDIR)")

    def untar(self, source: IO[bytes]) -> None:
        """A capture's symbolic links only serve perf, and are left out."""
        with tarfile.open(fileobj=source, mode="r|*") as archive:
            for member in archive:
                if member.islnk():
                    with self.place(member.linkname).open("rb") as first:
                        self.write(member.name, first)
                elif member.isfile() and (file := archive.extractfile(member)):
                    self.write(member.name, file)
        # A compressed stream has its checksum at the very end.
        while source.read(BLOCK_SIZE):
            pass

    def unzip(self, source: IO[bytes]) -> None:
        with zipfile.ZipFile(source) as archive:
            for member in archive.infolist():
                if not member.is_dir():
                    with archive.open(member) as file:
                        self.write(member.filename, file)

    def copy(self, system: Any, path: str) -> None:
        everything = fs.FileSelector(path, recursive=True)
        for info in system.get_file_info(everything):
            if info.is_file:
                with system.open_input_file(info.path) as file:
                    self.write(os.path.relpath(info.path, path), file)

    def capture(self) -> Path:
        """An archive usually holds the capture's directory, or its parents."""
        path = self.folder
        while path.is_dir():
            names = [name for name in os.listdir(path)
                     if not name.startswith(("._", "__MACOSX"))]
            if len(names) != 1 or names[0] == "markers":
                break
            path /= names[0]
        return path


def fill(scratch: Scratch, system: Any, path: str) -> None:
    if path.endswith(TARS):
        compression = "gzip" if path.endswith(".tgz") else "detect"
        with system.open_input_stream(path, compression) as stream:
            scratch.untar(stream)
    elif path.endswith(".zip"):
        with system.open_input_file(path) as file:
            scratch.unzip(file)
    elif system.get_file_info(path).is_file:
        with system.open_input_file(path) as file:
            scratch.write("perf.data", file)
    else:
        scratch.copy(system, path)


@contextmanager
def fetched(location: str) -> Iterator[str]:
    """Gives a local path of the capture, which may be a copy."""
    system, path = resolve(location)
    if isinstance(system, fs.LocalFileSystem) and \
            not path.endswith((*TARS, ".zip")):
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="tidemark-") as folder:
        scratch = Scratch(Path(folder))
        try:
            fill(scratch, system, path)
        except (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile,
                zlib.error, lzma.LZMAError, pyarrow.ArrowException) as error:
            raise Error(f"cannot unpack it: {error}") from error
        yield str(scratch.capture())
