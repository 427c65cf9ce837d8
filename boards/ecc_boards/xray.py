"""Makes a 7 series bitstream from nextpnr's FASM, with Project X-Ray's database and packer.

X-Ray's own step from FASM to frames, `fasm2frames`, is not in Debian's package, so it is done here.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fpmm.flow.tools import ToolError, run

_PACKER = "xc7frames2bit"
_DATABASES = ("/usr/share/prjxray/database", "/usr/share/nextpnr/prjxray-db")
_VARIABLES = ("DB_DIR", "PRJXRAY_DB_DIR")  # the second is openXC7's
_WORD_BITS, _FRAME_WORDS = 32, 101
_BUSES = {"CLB_IO_CLK": "db", "BLOCK_RAM": "block_ram.db"}  # and how their files' names end
_LINE = re.compile(r"(\w+)\.([\w.]+)(?:\[(?:\d+:)?(\d+)\])?(?:\s*=\s*\d+'b([01]+))?")
_FEATURE = re.compile(r"\w+\.([\w.]+)(?:\[(\d+)\])?")

_Feature = tuple[str, int]
"""A feature's name within its tile, and the index of one of its bits."""


def find_part(part: str) -> Path:
    """Returns a part's folder in the database. Raises `ToolError` without that or the packer."""
    advice = "Install Debian's packages prjxray and prjxray-database, or the openXC7 toolchain"
    if not shutil.which(_PACKER):
        raise ToolError(f"A bitstream needs Project X-Ray's {_PACKER} on the path. {advice}")
    for root in [os.environ[name] for name in _VARIABLES if os.environ.get(name)] or _DATABASES:
        for folder in sorted(Path(root).absolute().glob("*")):
            if (folder / part / "part.yaml").is_file():
                return folder / part
    raise ToolError(
        f"Project X-Ray's database for {part} was not found. {advice}, and set "
        f"{_VARIABLES[0]} if the folder that holds artix7 is not {_DATABASES[0]}"
    )


def pack(fasm: str, part: Path, directory: Path, name: str) -> None:
    """Writes the bitstream `name` in `directory`. `part` is from `find_part`."""
    lines = (
        f"0x{address:08X} " + ",".join(f"0x{word:08X}" for word in words) + "\n"
        for address, words in sorted(frames(fasm, part).items())
    )
    (directory / "top.frames").write_text("".join(lines))
    options = ["--part_file", str(part / "part.yaml"), "--part_name", part.name]
    run(_PACKER, [_PACKER, *options, "--frm_file", "top.frames", "--output_file", name], directory)
    if not (directory / name).is_file():
        raise ToolError(f"{_PACKER} wrote no bitstream")


def frames(fasm: str, part: Path) -> dict[int, list[int]]:
    """Returns the words of each configuration frame, by its address.

    Raises `ToolError` for a feature that the database lacks, or two that disagree on a bit.
    """
    database, required = _Database(part), part / "required_features.fasm"
    bits: dict[tuple[int, int], bool] = {}
    for line in (fasm + "\n" + (required.read_text() if required.exists() else "")).splitlines():
        for tile, feature in _features(line.partition("#")[0].strip()):
            for place, is_set in database.bits(tile, feature):
                if bits.setdefault(place, is_set) != is_set:
                    raise ToolError(f"nextpnr's FASM contradicts itself at {tile}.{feature[0]}")
    words = {address: [0] * _FRAME_WORDS for address in database.frame_addresses()}
    for (address, bit), is_set in bits.items():
        words[address][bit // _WORD_BITS] |= is_set << bit % _WORD_BITS
    return words


def _features(line: str) -> Iterator[tuple[str, _Feature]]:
    """Yields the tile and the feature for each bit that a line of FASM sets."""
    if not line:
        return
    if not (found := _LINE.fullmatch(line)):
        raise ToolError(f"nextpnr's FASM has a line that cannot be read: {line!r:.80}")
    tile, name, lowest, digits = found.groups()
    if "STEPDOWN" in name:  # which the whole bank would need
        raise ToolError("A bitstream with pins below 2.5 V needs Vivado")
    for index, digit in enumerate(reversed(digits or "1"), start=int(lowest or 0)):
        if digit == "1":
            yield tile, (name, index)


class _Database:
    """The tiles of one part, and the configuration bits of their features."""

    def __init__(self, part: Path) -> None:
        self._folder = part.parent
        die = re.sub(r"(xc7[a-z]\d+t?).*", r"\1", part.name)
        # Some parts are one die under two names.
        devices = (self._folder / "mapping" / "devices.yaml").read_text()
        fabric = re.search(rf'"?{die}"?:\s+fabric: "?(\w+)', devices)
        grid = self._folder / (fabric[1] if fabric else die) / "tilegrid.json"
        self._tiles: dict[str, Any] = json.loads(grid.read_bytes())
        self._kinds: dict[str, dict[_Feature, tuple[str, list[str]]]] = {}

    def frame_addresses(self) -> set[int]:
        spans = {
            (int(span["baseaddr"], 16), span["frames"])
            for tile in self._tiles.values()
            for span in tile["bits"].values()
        }
        return {first + index for first, count in spans for index in range(count)}

    def bits(self, name: str, feature: _Feature) -> Iterator[tuple[tuple[int, int], bool]]:
        """Yields the frame and the place of each bit of a tile's feature, and its value."""
        tile = self._tiles.get(name, {"type": "", "bits": {}})
        # The tile at a column's end is half of another kind, whose features it has.
        alias = next((span["alias"] for span in tile["bits"].values() if "alias" in span), {})
        known = self._kind(tile["type"]).get(feature) or self._kind(alias.get("type", "")).get(
            feature
        )
        if known is None:
            raise ToolError(f"Project X-Ray's database has no feature {name}.{feature[0]}")
        bus, entries = known
        for entry in entries:
            span = tile["bits"][bus]
            frame, bit = map(int, entry.lstrip("!").split("_"))
            bit += (span["offset"] - alias.get("start_offset", 0)) * _WORD_BITS
            if 0 <= bit < _FRAME_WORDS * _WORD_BITS:
                yield (int(span["baseaddr"], 16) + frame, bit), not entry.startswith("!")

    def _kind(self, kind: str) -> dict[_Feature, tuple[str, list[str]]]:
        """Returns the bus and the bits of each feature of a kind of tile. A fixed wire has none."""
        if kind not in self._kinds:
            self._kinds[kind] = features = {}
            files = [(bus, f"segbits_{kind.lower()}.{end}") for bus, end in _BUSES.items()]
            for bus, file in (*files, ("", f"ppips_{kind.lower()}.db")):
                path = self._folder / file
                for line in path.read_text().splitlines() if path.exists() else ():
                    if found := _FEATURE.match(line):
                        entries = line.split()[1:] if bus else []
                        features[found[1], int(found[2] or 0)] = bus, entries
        return self._kinds[kind]
