"""Compiled kernels, kept in memory and on disk under the digest of all that they depend on.

numba caches a function beside its source file, so each kernel gets a folder with a tiny one.
"""

import contextlib
import functools
import os
import re
import shutil
import sys
import threading
import types
import warnings
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import platformdirs

from adaptive_bias.engine.block import FAILED
from adaptive_bias.engine.fingerprint import Fingerprinter, digest
from adaptive_bias.engine.records import BLOCK_LAYOUT, Layout

_ENTRY = """\
def {name}(block, rules, t, active, part):
    try:
        return body(blocks_at(block), rules_at(rules), t, active, part)
    except Exception:
        return {failed}
"""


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
    key = f"{Fingerprinter().of(kernel)} {rule.digest}"
    with _LOCK:
        if key not in _LOADED:
            _LOADED[key] = _load(kernel, rule, f"kernel_{digest(key + _toolchain())}")
        return _LOADED[key]


def cache_folder() -> Path | None:
    """The folder of compiled kernels, or None if there is no private, writable one."""
    folder = Path(
        os.environ.get("ADAPTIVE_BIAS_CACHE") or platformdirs.user_cache_dir("adaptive-bias")
    ).absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
    except OSError:
        return None
    # Cache files are pickles: whoever can write them can run code as this user.
    shared = hasattr(os, "getuid") and (status.st_uid != os.getuid() or status.st_mode & 0o022)
    return None if shared or not os.access(folder, os.W_OK) else folder


@functools.cache
def _toolchain() -> str:
    import numba

    here = Path(__file__).parent
    sources = [(here / f"{name}.py").read_text("utf-8") for name in ("intrinsics", "translate")]
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    versions = (sys.version, numba.__version__, np.__version__)
    return repr((versions, sources, settings, _ENTRY, BLOCK_LAYOUT.digest))


def _load(kernel: Any, rule: Layout, name: str) -> Compiled:
    import numba

    if numba.config.DISABLE_JIT:
        return Compiled(failure="NUMBA_DISABLE_JIT is set")
    root = cache_folder()
    if root is not None:
        folder = root / name
        for _ in range(2):
            try:
                return _load_from(folder, kernel, rule)
            except Exception:  # A damaged or unwritable entry: start it again, then do without.
                shutil.rmtree(folder, ignore_errors=True)
    try:
        return _compile(kernel, rule, name, None)
    except Exception as error:  # numba refuses some code with plain Python errors.
        return Compiled(failure=_explain(error))


def _load_from(folder: Path, kernel: Any, rule: Layout) -> Compiled:
    from numba.core.errors import NumbaError, UnsupportedBytecodeError

    source, refusal = folder / "kernel.py", folder / "refusal.txt"
    if refusal.exists() and (reason := refusal.read_text("utf-8")):
        return Compiled(failure=reason)
    folder.mkdir(mode=0o700, exist_ok=True)
    with contextlib.suppress(FileExistsError), source.open("x") as file:
        file.write(_ENTRY.format(name=folder.name, failed=FAILED))
    try:
        return _compile(kernel, rule, folder.name, source)
    except (NumbaError, UnsupportedBytecodeError) as error:
        reason = _explain(error)
        refusal.write_text(reason, "utf-8")
        return Compiled(failure=reason)


def _compile(kernel: Any, rule: Layout, name: str, source: Path | None) -> Compiled:
    import numba

    from adaptive_bias.engine.translate import entry_scope

    module = sys.modules[f"adaptive_bias_{name}"] = types.ModuleType(f"adaptive_bias_{name}")
    vars(module).update(entry_scope(kernel, BLOCK_LAYOUT, rule))
    # The text is ours. The file only tells numba where to keep the machine code.
    exec(compile(_ENTRY.format(name=name, failed=FAILED), source or name, "exec"), vars(module))
    signature = numba.int64(*[numba.int64] * 5)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", numba.NumbaWarning)
        entry = numba.cfunc(signature, cache=source is not None)(getattr(module, name))
    return Compiled(entry.address, owner=entry)


def _explain(error: Exception) -> str:
    """The one line of numba's long report that a rule's author needs."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    for pattern, reason in (
        (r"Untyped global name '(\w+)'", "it uses {!r}, which numba cannot compile"),
        (r"Cannot determine Numba type of <class '[\w.]*Uncompilable", "it uses a Python object"),
        (r"Unknown attribute 'memories'", "it uses history.memory, which holds Python objects"),
        (r"Unknown attribute '(\w+)'", "it uses .{}, which numba cannot compile"),
        (r"Cannot resolve setattr: .*\)\.(\w+) =", "it assigns to .{}"),
        (r"Use of unsupported NumPy function '([\w.]+)'", "numba does not support {}"),
        (r"Use of unsupported opcode \((\w+)\)", "numba does not support the statement {}"),
        (r"intrinsic convert>\) found for signature:\s+>>> convert\((.*)\)", "it returns {}"),
    ):
        if found := re.search(pattern, text):
            return reason.format(*found.groups())
    calls = re.findall(r">>> (.*)", text)
    if calls:
        return f"numba cannot compile {re.sub(r'_[0-9a-f]{32}', '', calls[-1])[:200]}"
    lines = [line.strip() for line in text.splitlines() if not line.startswith("Failed in")]
    return f"numba reports: {next(filter(None, lines), type(error).__name__)[:200]}"
