"""The software that a result's bits depend on."""

import functools
import hashlib
import sys
from collections.abc import Mapping
from pathlib import Path

from adaptive_bias.version import __version__


@functools.cache
def this_build() -> dict[str, str]:
    """Versions by name. The library's covers its source, since two checkouts can share a number."""
    from importlib.metadata import version

    package, source = Path(__file__).parents[1], hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
        source.update((package / name).read_bytes().replace(b"\r\n", b"\n"))
    return {
        "adaptive_bias": f"{__version__}+{source.hexdigest()[:8]}",
        "python": f"{sys.version_info.major}.{sys.version_info.minor}",
        **{name: version(name) for name in ("numpy", "numba", "scipy")},
    }


def mismatch(other: Mapping[str, str]) -> tuple[str, str] | None:
    """What another build has and what this one has instead, if they differ."""
    own = this_build()
    if not (names := [name for name in own if other.get(name) != own[name]]):
        return None
    theirs, ours = (", ".join(f"{n} {build.get(n)}" for n in names) for build in (other, own))
    return theirs, ours
