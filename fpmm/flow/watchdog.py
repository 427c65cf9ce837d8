"""Reads nextpnr's log as it grows, to stop a run that would never end."""

import math
import re
import time
from pathlib import Path

MOST_SILENCE = 300
"""The seconds for which the log may stand still."""

# The annealer ends by itself, and the router's passes are counted. On a full LFE5U-85F the lines
# of both can be minutes apart.
_SLOW_LINE, _SLOW_PATIENCE = re.compile(r"at iteration #|\d+ \|"), 8

# The static placer goes on until few block RAMs overlap, which for some designs is never. Its
# steps are counted, and not its time, so that a seed gives the same result on every machine.
_LAST_STEP = "iter=3000 steplen="
# Its legaliser may also search for ever, even on a part that is nearly empty.
_LEGALISING, _LEAST_CELLS, _FULL_CELLS = re.compile(r"Strict legalising (\d+)"), 5_000, 50_000
_MOST_PASSES = 12  # of the router over all arcs; a full chip that can be routed takes about two
_LEFT = re.compile(r"^Info: +\d+ \|[ \d]+\|[ \d]+\| +(\d+)\|", re.MULTILINE)
_ARCS = re.compile(r"Routing (\d+) arcs")
_ROUTED = re.compile(r"^Info: +(\d+) \|", re.MULTILINE)
_USE = re.compile(r"^Info:\s+(\w+): +(\d+)/ *(\d+) +(\d+)%$", re.MULTILINE)


class Watchdog:
    """Watches one run of nextpnr, whose log it empties first."""

    def __init__(self, log: Path) -> None:
        log.write_bytes(b"")
        self._log, self._size, self._text, self._is_congested = log, 0, "", False
        self._grew = self._gained = self._looked = time.monotonic()
        self._least_left = math.inf  # of the arcs that the router has yet to route

    def should_stop(self) -> bool:
        """Reads the log, and returns whether the run `is_unsettled` or has a `failure`."""
        self._looked = time.monotonic()
        if (size := self._log.stat().st_size) != self._size:
            self._size, self._grew = size, self._looked
            self._text = self._log.read_text("utf-8", errors="replace")
            self._is_congested = self._router_passes() > _MOST_PASSES
            left = min(map(int, _LEFT.findall(self._text[-1000:])), default=math.inf)
            if left < self._least_left or left == math.inf:
                self._least_left, self._gained = left, self._looked
        return self.is_unsettled or self.failure is not None

    @property
    def is_unsettled(self) -> bool:
        """The static placer has taken all the steps that it may, or is stuck in its legaliser."""
        cells = _LEGALISING.match(self._last_line)
        share = min(1, max(int(cells[1]), _LEAST_CELLS) / _FULL_CELLS) if cells else math.inf
        return _LAST_STEP in self._text or self._looked - self._grew > share * MOST_SILENCE

    @property
    def failure(self) -> str | None:
        """Why the design cannot be placed or routed, if that is so."""
        if not self._text:  # YoWASP may still be compiling the tool
            return None
        last = self._last_line
        most = MOST_SILENCE * (_SLOW_PATIENCE if _SLOW_LINE.match(last) else 1)
        is_routing = _LEFT.match(f"Info: {last}")
        if self._is_congested:
            reason = f"cannot be routed: wires still collide after {_MOST_PASSES} passes"
        elif is_routing and self._looked - self._gained > most:
            reason = f"cannot be routed: {self._least_left} arcs have had no room for {most} s"
        elif self._looked - self._grew > most:
            reason = f"cannot be placed: nextpnr has been stuck for {most} s at {last!r}"
        else:
            return None
        return f"The design {reason}. {self._fullest()}Choose fewer cores, or a larger part"

    @property
    def _last_line(self) -> str:
        return "".join(self._text[-1000:].splitlines()[-1:]).removeprefix("Info:").strip()

    def _router_passes(self) -> float:
        arcs = _ARCS.search(self._text)
        routed = _ROUTED.findall(self._text[-1000:])
        return int(routed[-1]) / max(int(arcs[1]), 10_000) if arcs and routed else 0

    def _fullest(self) -> str:
        uses = sorted(set(_USE.findall(self._text)), key=lambda use: (-int(use[3]), use[0]))[:3]
        named = ", ".join(f"{used} of {most} {kind}" for kind, used, most, _ in uses)
        return f"It takes {named}. " if uses else ""
