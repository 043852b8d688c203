"""Compiled kernels, kept in memory and on disk under the digest of all that they depend on.

numba's own cache would go stale when a helper is edited, and costs a second of imports to read.
"""

import contextlib
import functools
import gc
import hashlib
import importlib.util
import json
import os
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import platformdirs

from adaptive_bias.engine.fingerprint import Fingerprinter, digest
from adaptive_bias.engine.records import BLOCK_LAYOUT, Layout

_COMPILER_MODULES = (
    "compiler",
    "inlining",
    "intrinsics",
    "objects",
    "records",
    "structs",
    "translate",
)


@attrs.frozen
class Compiled:
    """A kernel's address, or why it has none."""

    address: int = 0
    failure: str | None = None
    owner: object = None


_LOADED: dict[str, Compiled] = {}
_LOCK = threading.Lock()


def compiled(kernel: Any, rule: Layout) -> Compiled:
    """Load or compile a kernel for rules that have this layout."""
    if os.environ.get("NUMBA_DISABLE_JIT", "0") != "0":
        return Compiled(failure="NUMBA_DISABLE_JIT is set")
    key = f"{Fingerprinter().of(kernel)} {rule.digest}"
    with _LOCK:
        if key not in _LOADED:
            folder = cache_folder()
            path = folder and folder / f"{digest(key + _toolchain())}.kernel"
            _LOADED[key] = (path and _read(path)) or _compile(kernel, rule, path)
        return _LOADED[key]


def cache_folder() -> Path | None:
    """The folder of compiled kernels, or None if there is no private one."""
    folder = Path(
        os.environ.get("ADAPTIVE_BIAS_CACHE") or platformdirs.user_cache_dir("adaptive-bias")
    )
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
    except OSError:
        return None
    # Whoever can write these files can run code as this user.
    shared = hasattr(os, "getuid") and (status.st_uid != os.getuid() or status.st_mode & 0o022)
    return None if shared else folder


@functools.cache
def _toolchain() -> str:
    import llvmlite

    from adaptive_bias.engine.objects import processor

    numba = importlib.util.find_spec("numba")
    assert numba is not None
    assert numba.origin is not None
    here = Path(__file__).parent
    # numba's version is read from its file, since importing it is what the cache is there to avoid.
    files = [Path(numba.origin).with_name("_version.py")]
    files += [here / f"{name}.py" for name in _COMPILER_MODULES]
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    versions = (sys.version, sys.platform, llvmlite.__version__, np.__version__, processor())
    sources = [file.read_bytes() for file in files]
    return digest(repr((versions, sources, settings, BLOCK_LAYOUT.digest)))


def _checksum(path: Path, body: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + body).hexdigest().encode()


def _read(path: Path) -> Compiled | None:
    """An entry is a checksum line, a JSON line and machine code. A damaged one is a miss."""
    from adaptive_bias.engine.objects import ObjectFile, load

    with contextlib.suppress(OSError):
        checksum, _, body = path.read_bytes().partition(b"\n")
        if checksum == _checksum(path, body):
            line, _, code = body.partition(b"\n")
            header = json.loads(line)
            if "failure" in header:
                return Compiled(failure=header["failure"])
            address, owner = load(ObjectFile(code, header["entry"], tuple(header["imports"])))
            return Compiled(address, owner=owner)
    return None


def _write(path: Path, header: dict[str, object], code: bytes = b"") -> None:
    """Writers need no lock: each renames a whole file into place. Failing only costs time."""
    body = json.dumps(header).encode() + b"\n" + code
    with contextlib.suppress(OSError):
        with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".part", delete=False) as file:
            file.write(_checksum(path, body) + b"\n" + body)
        os.replace(file.name, path)


@contextlib.contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """numba makes so many objects that collecting as it goes takes a tenth of a compile."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _compile(kernel: Any, rule: Layout, path: Path | None) -> Compiled:
    from adaptive_bias.engine.compiler import NotCompilable, compile_kernel
    from adaptive_bias.engine.objects import object_from

    try:
        with _no_garbage_collection():
            function = compile_kernel(kernel, rule)
    except NotCompilable as refusal:
        if path and refusal.lasting:
            _write(path, {"failure": str(refusal)})
        return Compiled(failure=str(refusal))
    if path and (file := object_from(function.inspect_llvm(), function.native_name)):
        _write(path, {"entry": file.entry, "imports": file.imports}, file.code)
    return Compiled(function.address, owner=function)
