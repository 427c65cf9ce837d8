"""Copies of one simulation that run side by side, in the lanes of the CPU's vector registers."""

import ctypes
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_bool, c_size_t, c_uint64, c_void_p
from pathlib import Path

from .compiled import CompiledSimulation


class OneLane:
    """A simulation by itself, with the interface of `Lanes`."""

    count = 1

    def __init__(self, simulation: CompiledSimulation) -> None:
        self._simulation = simulation

    def fill(self) -> None:
        """Gives every lane the simulation's state."""

    @contextmanager
    def visit(self, lane: int) -> Iterator[None]:
        """Makes the simulation stand for a lane. What it does meanwhile is done to that lane."""
        yield

    def count_toggles(self, cycles: int) -> "array[int]":
        """Runs `cycles` cycles, and returns the stored bits that changed in each, lane by lane."""
        return self._simulation.count_toggles(cycles)

    def close(self) -> None:
        """Frees the lanes, but not the simulation."""


class Lanes(OneLane):
    """`count` copies of a simulation. `library` is from `compiled_lanes`, for the same design."""

    def __init__(self, simulation: CompiledSimulation, library: Path, count: int) -> None:
        super().__init__(simulation)
        self.count = count
        self._library = ctypes.CDLL(str(library))
        self._library.lanes_create.restype = c_void_p
        self._handle = c_void_p(self._library.lanes_create(c_size_t(count)))

    def fill(self) -> None:
        for lane in range(self.count):
            self._copy(lane, to_lane=True)

    @contextmanager
    def visit(self, lane: int) -> Iterator[None]:
        lane = range(self.count)[lane]  # the library checks no index
        self._copy(lane, to_lane=False)
        self._simulation.step(0)
        yield
        self._copy(lane, to_lane=True)

    def count_toggles(self, cycles: int) -> "array[int]":
        counts = array("h", [0]) * (self.count * cycles)
        address = c_void_p(counts.buffer_info()[0])
        self._library.lanes_count_toggles(self._handle, c_uint64(cycles), address)
        return counts

    def close(self) -> None:
        handle, self._handle = self._handle, c_void_p()
        if handle:
            self._library.lanes_destroy(handle)

    def _copy(self, lane: int, *, to_lane: bool) -> None:
        clock = self._simulation.state["clk"].now
        self._library.lanes_copy(self._handle, c_size_t(lane), clock, c_bool(to_lane))
