# SPDX-License-Identifier: GPL-2.0-only
"""Lets pip make a wheel of what "make python" builds.

make does all the building, so pip needs no network for a backend.
"""

import base64
import hashlib
import os
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOP = HERE.parent.parent
PLATFORM = sysconfig.get_platform().replace("-", "_")
TAG = f"cp311-abi3-{PLATFORM}"


def make(*words: str) -> str:
    return subprocess.check_output(
        ["make", "-s", "--no-print-directory", "-C", str(TOP), *words],
        text=True).strip()


def metadata(version: str) -> str:
    project = tomllib.loads((HERE / "pyproject.toml").read_text())["project"]
    lines = ["Metadata-Version: 2.1",
             f"Name: {project['name']}",
             f"Version: {version}",
             f"Summary: {project['description']}",
             f"License: {project['license']}",
             f"Requires-Python: {project['requires-python']}"]
    for extra, needs in project["optional-dependencies"].items():
        lines.append(f"Provides-Extra: {extra}")
        lines += [f'Requires-Dist: {need}; extra == "{extra}"'
                  for need in needs]
    return "\n".join(lines) + "\n"


def record_of(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest())
    return f"{name},sha256={digest.decode().rstrip('=')},{len(data)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: object = None) -> str:
    build = TOP / os.environ.get("TMK_BUILD", "build")
    make(f"-j{os.cpu_count()}", f"O={os.path.relpath(build, TOP)}",
         f"PYTHON={sys.executable}", "python")
    version = make("version")
    info = f"tidemark-{version}.dist-info"
    files = {str(path.relative_to(build / "python")): path.read_bytes()
             for path in sorted((build / "python").rglob("*"))
             if path.is_file() and path.suffix != ".pyc"}
    files[f"{info}/COPYING"] = (TOP / "COPYING").read_bytes()
    files[f"{info}/METADATA"] = metadata(version).encode()
    files[f"{info}/WHEEL"] = ("Wheel-Version: 1.0\nGenerator: tidemark\n"
                              f"Root-Is-Purelib: false\nTag: {TAG}\n").encode()
    record = "".join(record_of(*each) for each in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    name = f"tidemark-{version}-{TAG}.whl"
    with zipfile.ZipFile(Path(wheel_directory) / name, "w",
                         zipfile.ZIP_DEFLATED) as wheel:
        for path, data in files.items():
            wheel.writestr(path, data)
    return name


class UnsupportedOperation(Exception):
    """Tells a build tool to make the wheel without a source archive."""


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("the source is the whole git repository")
