"""The output directory: the stored results, and which other files in it are ours to replace."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ecc_soc.keys.text import decode
from fpmm.files import MEGABYTE, read_bytes, staged

from .codec import read_row, read_settings, typed
from .records import Row, Settings

FORMAT, VERSION = "fpmm-explore", 1
RESULTS, _LOCK = "fpmm-results.json", ".fpmm-results.lock"
_LIMIT = 16 * MEGABYTE


class Store:
    """`rows` are by design name. Every change is on the disk, whole, before its call returns."""

    def __init__(self, directory: Path, settings: Settings) -> None:
        self.path = directory / RESULTS
        self.settings = settings
        self.rows: dict[str, Row] = {}
        self._digests: dict[str, list[str]] = {}
        if os.path.lexists(self.path):
            self._load()

    def add(self, row: Row) -> None:
        self.rows[row.point.name] = row
        self._save()

    def publish(self, name: str, content: bytes) -> Path:
        """Writes `name`, or `name` with a number if that file is not exactly as we left it."""
        first = self.path.with_name(name)
        paths = (first.with_stem(f"{first.stem}-{n}") if n > 1 else first for n in count(1))
        path = next(path for path in paths if self._is_ours(path))
        # Both contents are ours until the new one is in place, in case we are killed between.
        digest = _digest(content)
        self._digests.setdefault(path.name, []).append(digest)
        self._save()
        _write(path, content)
        self._digests[path.name] = [digest]
        self._save()
        return path

    def _is_ours(self, path: Path) -> bool:
        if not os.path.lexists(path):
            return True
        if path.is_symlink() or not path.is_file():
            return False
        try:
            return _digest(read_bytes(path, limit=_LIMIT)) in self._digests.get(path.name, [])
        except ValueError:
            return False

    def _save(self) -> None:
        data = {
            "format": FORMAT,
            "version": VERSION,
            "settings": asdict(self.settings),
            "rows": [asdict(row) for row in self.rows.values()],
            "files": self._digests,
        }
        _write(self.path, json.dumps(data, indent=1).encode() + b"\n")

    def _load(self) -> None:
        try:
            stored = self._parse()
        except (ValueError, RecursionError) as error:
            raise ValueError(
                f"Cannot resume from {self.path}, which is left alone: {error}. "
                "Move it away, or choose another --out"
            ) from error
        old, new = _flat(stored), _flat(self.settings)
        changes = [
            f"{key} {old[key]}, not {new.get(key)}" for key in old if old[key] != new.get(key)
        ]
        if stored != self.settings:
            raise ValueError(
                f"{self.path.parent} holds results for {'; '.join(changes) or 'other tools'}: "
                "choose another --out"
            )

    def _parse(self) -> Settings:
        if not self.path.is_file():
            raise ValueError("it is not a file")
        data = json.loads(decode(read_bytes(self.path, limit=_LIMIT)))
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise ValueError("fpmm explore did not write it")
        if (version := typed("version", data.get("version"), int)) != VERSION:
            raise ValueError(f"its format has version {version}, and this fpmm reads {VERSION}")
        for key in sorted(data.keys() - {"format", "version", "settings", "rows", "files"}):
            raise ValueError(f"{key!r:.40} is unknown")
        settings = read_settings(data.get("settings"))
        for number, item in enumerate(typed("rows", data.get("rows"), list), start=1):
            try:
                row = read_row(item, routed=settings.route)
            except ValueError as error:
                raise ValueError(f"in row {number}, {error}") from error
            if self.rows.setdefault(row.point.name, row) is not row:
                raise ValueError(f"it has two rows for {row.point.name}")
        for name, digests in typed("files", data.get("files"), dict).items():
            self._digests[name] = typed(name, digests, list)
        return settings


@contextmanager
def open_store(directory: Path, settings: Settings) -> Iterator[Store]:
    """Keeps other sweeps out of `directory`. The system frees the lock if we are killed."""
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


def _flat(settings: Settings) -> dict[str, Any]:
    flat = asdict(settings) | settings.tools | {"route": "on" if settings.route else "off"}
    del flat["tools"]
    return flat


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _write(path: Path, content: bytes) -> None:
    with staged(path, mode=0o666) as draft, draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
