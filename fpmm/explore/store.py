"""A sweep's directory: its stored results, and the CSV and plots that a sweep may overwrite."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..support.files import MEGABYTE, read_bytes, write_whole
from .codec import Results, decode, encode
from .records import Row, Settings

RESULTS, _LOCK = "fpmm-results.json", ".fpmm-results.lock"
_LIMIT = 16 * MEGABYTE


class Store:
    """The results in a directory. Every change is on the disk, whole, before its call returns.

    `rows` are by the design's name. Results for other `settings` are a `ValueError`.
    """

    def __init__(self, directory: Path, settings: Settings) -> None:
        self.path = directory / RESULTS
        self._results = _load(self.path) if os.path.lexists(self.path) else Results(settings)
        self.settings, self.rows = settings, self._results.rows
        self.unknown_multipliers = sorted(
            {row["point"]["multiplier"] for row in self._results.unknown_rows}
        )
        old, new = _in_words(self._results.settings), _in_words(settings)
        if changes := [f"{key} {old[key]}, not {new[key]}" for key in old if old[key] != new[key]]:
            raise ValueError(
                f"{directory} holds results for {'; '.join(changes)}: choose another directory"
            )

    def add(self, row: Row) -> None:
        """Stores a row, replacing any earlier row for the same design."""
        self.rows[row.point.name] = row
        self._save()

    def publish(self, name: str, content: bytes) -> Path:
        """Writes the file `name`, and returns its path.

        If the user has made or edited that file, the name gets a number.
        """
        first = self.path.with_name(name)
        paths = (first.with_stem(f"{first.stem}-{n}") if n > 1 else first for n in count(1))
        path = next(path for path in paths if self._is_ours(path))
        # Both contents are ours until the new one is in place, in case we are killed between.
        digest = _digest(content)
        self._results.files.setdefault(path.name, []).append(digest)
        self._save()
        write_whole(path, content)
        self._results.files[path.name] = [digest]
        self._save()
        return path

    def _is_ours(self, path: Path) -> bool:
        if not os.path.lexists(path):
            return True
        if path.is_symlink() or not path.is_file():
            return False
        try:
            return _digest(read_bytes(path, limit=_LIMIT)) in self._results.files.get(path.name, [])
        except ValueError:
            return False

    def _save(self) -> None:
        write_whole(self.path, encode(self._results))


@contextmanager
def open_store(directory: Path, settings: Settings) -> Iterator[Store]:
    """Yields the directory's store, under a lock that keeps other sweeps out.

    The system frees the lock if this process is killed.
    """
    lock = FileLock(directory / _LOCK, timeout=0)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise ValueError(f"Another fpmm explore is using {directory}") from error
    except OSError as error:
        raise ValueError(f"Cannot use {directory} as a directory: {error.strerror}") from error
    try:
        yield Store(directory, settings)
    finally:
        lock.release()


def was_routed(directory: Path) -> bool | None:
    """Returns whether the sweep in `directory` is a routed one, or None if there is no sweep."""
    path = directory / RESULTS
    return _load(path).settings.route if os.path.lexists(path) else None


def _load(path: Path) -> Results:
    try:
        if not path.is_file():
            raise ValueError("it is not a file")
        return decode(read_bytes(path, limit=_LIMIT))
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"Cannot resume from {path}, which is left alone: {error}. "
            "Move it away, or choose another directory"
        ) from error


def _in_words(settings: Settings) -> dict[str, Any]:
    return asdict(settings) | {"route": "on" if settings.route else "off"}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
