"""Keeping compiled kernels on disk, where that is possible."""

import contextlib
import zlib
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parents[1]
_SHARED = ("lattice/plan.py", "lattice/scalars.py", "losses/*/scalars.py")


def fingerprint(own: str) -> str:
    """A checksum of the helpers that all kernels share, and of the files that `own` matches."""
    paths = (path for pattern in (own, *_SHARED) for path in sorted(_PACKAGE.glob(pattern)))
    return f"{zlib.crc32(b''.join(map(Path.read_bytes, paths))):08x}"


def keep_on_disk(jitted: Any) -> Any:
    """Numba's `cache=True`, except that a kernel that cannot be kept still compiles and runs."""
    try:
        jitted.enable_caching()
    except RuntimeError:  # no folder can be written to
        return jitted
    cache = jitted._cache
    save = cache.save_overload

    def try_to_save(*compiled: Any) -> None:
        try:
            save(*compiled)
        except OSError:  # the disk is full, and the index may name a file that was not replaced
            with contextlib.suppress(OSError):
                Path(cache._cache_file._index_path).unlink()

    cache.save_overload = try_to_save
    return jitted
