"""A name for the source that kernels are compiled from, to key the copies kept on disk."""

import zlib
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_SHARED = ("lattice/plan.py", "lattice/scalars.py", "losses/*/scalars.py")


def fingerprint(own: str) -> str:
    """A checksum of the helpers that all kernels share, and of the files that `own` matches."""
    paths = (path for pattern in (own, *_SHARED) for path in sorted(_PACKAGE.glob(pattern)))
    return f"{zlib.crc32(b''.join(map(Path.read_bytes, paths))):08x}"
