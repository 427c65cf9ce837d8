"""The cache of compiled simulators. A read-only cache is still used for what it holds."""

import hashlib
import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path

import platformdirs
from filelock import FileLock

from ..support.cleanup import lasting_scratch_directory
from ..support.files import why_unwritable, write_whole
from .build import (
    compile_lanes,
    compile_library,
    compile_model,
    find_compiler,
    native_target,
    recipe,
)
from .direct import FIRST_LINE

_log = logging.getLogger(__name__)


def cache_directory() -> Path:
    """Returns $FPMM_CACHE, or else the user's cache directory."""
    return Path(os.environ.get("FPMM_CACHE") or platformdirs.user_cache_dir("fpmm-ecc")).absolute()


def writable_directory() -> Path:
    """Returns the cache or, if that cannot be written, a directory that lasts as long as this
    process.
    """
    return lasting_scratch_directory() if why_unwritable(cache_directory()) else cache_directory()


def compiled_model(source: Callable[[], str], *, key: str | None = None) -> Path | None:
    """Returns a design's shared library, from the cache or newly compiled.

    None without a compiler.

    `source` returns the design's C++ or RTLIL, under which the library is cached. A `key` that
    identifies the design as surely saves calling `source` the next time.
    """
    if key is not None and (library := _find(key)):
        return library
    library = _compiled(source(), compile_model)
    if library is not None and key is not None:
        _store(key, library.read_bytes)
    return library


def compiled_lanes(source: Callable[[], str], *, key: str | None = None) -> Path | None:
    """Like `compiled_model`, for `Lanes`. It is None for RTLIL too.

    Machines may share a cache, so each kind of CPU has a library of its own.
    """
    if (compiler := find_compiler()) is None:
        return None
    target = native_target(compiler)
    if key is not None and (library := _find(target + key)):
        return library
    if not (model := source()).startswith(FIRST_LINE):
        return None
    return _store(target + (key or model), lambda: compile_lanes(compiler, model))


def compiled_library(path: Path) -> Path | None:
    """Returns a C++ file's shared library, from the cache or newly compiled.

    None without a compiler.
    """
    return _compiled(path.read_text("utf-8"), compile_library)


def _compiled(text: str, build: Callable[[Sequence[str], str], bytes]) -> Path | None:
    if library := _find(text):
        return library
    compiler = find_compiler()
    if compiler is None:
        return None
    if reason := why_unwritable(cache_directory()):
        _log.warning("Cannot cache the simulator in %s: %s", cache_directory(), reason)
    return _store(text, lambda: build(compiler, text))


def _name(key: str) -> str:
    return hashlib.sha256(f"{key}\0{recipe()}".encode()).hexdigest()[:32] + ".so"


def _find(key: str) -> Path | None:
    name = _name(key)
    if _is_whole(library := cache_directory() / name):
        return library
    return library if _is_whole(library := writable_directory() / name) else None


def _store(key: str, make: Callable[[], bytes]) -> Path:
    """Caches the result of `make`, unless another process has done so, and returns its path."""
    library = writable_directory() / _name(key)
    with FileLock(library.with_suffix(".lock")):
        if not _is_whole(library):
            content = make()
            write_whole(library, content, mode=0o777)
            write_whole(library.with_suffix(".sha256"), _checksum(content))
    return library


def _is_whole(library: Path) -> bool:
    """Returns whether a library matches its checksum. Loading a damaged one could crash Python."""
    try:
        return library.with_suffix(".sha256").read_bytes() == _checksum(library.read_bytes())
    except OSError:
        return False


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()
