"""The bus of a simulated peripheral."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from fpmm.sim import Simulation

from ...registers import COMMAND, WORD_BYTES
from .bus import DeviceError

_ACK_TIMEOUT = 64
_SETTLING_CYCLES = 8  # in which the core drops an access that was withdrawn
_TESTING_CYCLES = 33  # for which the health tests hold each word of noise


class SimulatedBus:
    """A `Bus` on the Wishbone pins of a simulated peripheral. `simulate_bus` makes one.

    Attributes
    ----------
    simulation
        Its `cycles` are those since the start, and its `reset()` resets the peripheral.
    noise : (int) -> int, or None
        The source on the `entropy` port, which is asked for so many random bits. Before each
        command it gives all that the core takes.
    """

    def __init__(
        self, simulation: Simulation, *, noise: Callable[[int], int] | None = None
    ) -> None:
        self.simulation = simulation
        self.noise = noise
        self._is_accessing = False
        # A signal would end Amaranth's simulator for good, and only the main thread gets signals.
        self._runner = None if simulation.compiled else ThreadPoolExecutor(1)

    @property
    def cycles(self) -> int:
        """The clock cycles since the simulation began."""
        return self.simulation.cycles

    def read(self, address: int) -> int:
        """Returns the word at a byte address."""
        return self.access(address, None)

    def write(self, address: int, value: int) -> None:
        """Writes a word at a byte address."""
        self.access(address, value)

    def idle(self, cycles: int) -> None:
        """Advances the simulation by `cycles` clock cycles, with no access on the bus."""
        self._withdraw()
        self._step(cycles, bus__cyc=0, bus__stb=0)

    def access(self, address: int, value: int | None, *, lanes: int = 0b1111) -> int:
        """Makes one classic Wishbone cycle: a write of `value`, or a read if `value` is None."""
        simulation = self.simulation
        self._withdraw()
        self._is_accessing = True
        while address == COMMAND.address and self.noise and simulation.get("entropy__ready"):
            self._step(entropy__valid=1, entropy__payload=self.noise(8 * WORD_BYTES))
            self._step(_TESTING_CYCLES, entropy__valid=0, entropy__payload=0)
        self._step(
            bus__cyc=1,
            bus__stb=1,
            bus__adr=address // WORD_BYTES,
            bus__sel=lanes,
            bus__we=value is not None,
            bus__dat_w=value or 0,
        )
        for _ in range(_ACK_TIMEOUT):
            acknowledged, data = simulation.get("bus__ack"), simulation.get("bus__dat_r")
            self._step()
            if acknowledged:
                self._step(bus__cyc=0, bus__stb=0)
                self._is_accessing = False
                return data
        raise DeviceError(f"The core did not acknowledge an access to {address:#x}")

    def _withdraw(self) -> None:
        """Ends an access that an exception cut short, so that the next does not get its answer."""
        if self._is_accessing:
            quiet = {"entropy__valid": 0, "entropy__payload": 0} if self.noise else {}
            self._step(_SETTLING_CYCLES, bus__cyc=0, bus__stb=0, **quiet)
            self._is_accessing = False

    def _step(self, cycles: int = 1, **inputs: int) -> None:
        if self._runner is None:
            self.simulation.step(cycles, **inputs)
        else:
            self._runner.submit(self.simulation.step, cycles, **inputs).result()
