"""The cycles and stalls of a scalar multiplication, and the simulator's own speed."""

import random
import sys
import time
from collections import Counter
from contextlib import closing, suppress
from typing import Any

from ecc_core import Configuration, curves
from ecc_core.gateware.field_unit.fetch import ACTION
from ecc_core.gateware.interlock import STALLS
from ecc_core.isa.encoding import INSTRUCTION, Op
from ecc_soc import Accelerator, DeviceError, Peripheral, simulate
from ecc_soc.driver.transports.simulated_bus import SimulatedBus
from ecc_soc.simulation import open_simulation
from ecc_soc.verify.audit.harness.session import core_signal
from fpmm.sim.compiled import CompiledSimulation
from fpmm.sim.interpreted import InterpretedSimulation

CURVES = ("P-256", "brainpoolP256r1", "P-384", "P-521")
_INTERPRETED_CYCLES = 3000


def usual_curve(configuration: Configuration) -> curves.Curve:
    """Returns the Weierstrass curve on which a core is measured: its own, or else P-256."""
    own = configuration.fixed_curve
    return own if isinstance(own, curves.Curve) else curves.P256


def count_cycles(configuration: Configuration) -> dict[str, Any]:
    """Returns the cycles of k·P and of loading, by curve. A key exchange checks the results."""
    rng = random.Random(0)
    cycles, setup_cycles = {}, {}
    with simulate(configuration) as device:
        wanted = dict.fromkeys((*map(curves.by_name, CURVES), usual_curve(configuration)))
        for curve in filter(device.takes, wanted):
            keys = [rng.randrange(1, curve.n) for _ in range(2)]
            points = [device.multiply(curve, key) for key in keys]
            ends = {
                (device.multiply(curve, key, point), device.cycles)
                for key, point in zip(keys, reversed(points), strict=True)
            }
            if len(ends) != 1:
                raise DeviceError(f"The two ends of a key exchange on {curve.name} differ")
            cycles[curve.name], setup_cycles[curve.name] = device.cycles, device.setup_cycles
    return {"cycles": cycles, "setup_cycles": setup_cycles}


class _WatchingBus(SimulatedBus):
    """A bus that counts the core's products and stalls in every cycle of a command."""

    def __init__(self, simulation: CompiledSimulation, *, has_field_unit: bool) -> None:
        super().__init__(simulation)
        self.counts: Counter[str] = Counter()
        names = ("sequencer busy", "sequencer issue", "sequencer instruction", "stalled_for")
        self._watched = [core_signal(simulation, name) for name in names]
        self._action = (
            core_signal(simulation, "field_unit fetch action") if has_field_unit else None
        )

    def write(self, address: int, value: int) -> None:
        super().write(address, value)
        busy, issue, instruction, stalls = self._watched
        while busy.read():
            self.simulation.step()
            if reasons := stalls.read():
                self.counts[list(STALLS)[(reasons & -reasons).bit_length() - 1]] += 1
            if self._action:
                self.counts["products"] += ACTION.from_bits(self._action.read())["multiply"]
            elif issue.read() and INSTRUCTION.from_bits(instruction.read())["op"] is Op.MULTIPLY:
                self.counts["products"] += 1


def profile(configuration: Configuration) -> dict[str, Any]:
    """Returns the products, utilisation and stalls of k·P on `usual_curve`.

    A cycle with several reasons to stall counts for the first reason.
    """
    if configuration.has_drbg:  # its core does not start when the host writes a command
        return {}
    with closing(open_simulation(configuration)) as simulation:
        if not isinstance(simulation, CompiledSimulation):
            return {}
        bus = _WatchingBus(simulation, has_field_unit=configuration.fixed_curve is not None)
        device, curve = Accelerator(bus), usual_curve(configuration)
        device.load_curve(curve)
        bus.counts.clear()
        device.multiply(curve, curve.n // 3)
    machine, products = configuration.machine, bus.counts["products"]
    busy = products * machine.timing.interval / max(1, machine.multipliers)
    return {
        "products": products,
        "utilisation": round(busy / device.cycles, 3),
        "stalls": {reason: bus.counts[reason] for reason in STALLS},
    }


def simulator_speed() -> dict[str, Any]:
    """Returns the cycles a second of both simulators, on the default core during a command."""
    with closing(open_simulation("default")) as simulation:
        device = Accelerator(SimulatedBus(simulation))
        started = time.perf_counter()
        device.multiply(curves.P521, 3)
        speed = simulation.cycles / (time.perf_counter() - started)
    memory = _peak_megabytes()

    class Enough(Exception):
        pass

    class BriefBus(SimulatedBus):
        def idle(self, cycles: int) -> None:
            super().idle(cycles)
            if self.simulation.cycles > _INTERPRETED_CYCLES:
                raise Enough

    slow = InterpretedSimulation(Peripheral())
    slow.step()
    started = time.perf_counter()
    with suppress(Enough):
        Accelerator(BriefBus(slow)).load_curve(curves.P521)
    slow_speed = slow.cycles / (time.perf_counter() - started)
    return {
        "compiled": simulation.compiled,
        "cycles_per_second": round(speed),
        "amaranth_cycles_per_second": round(slow_speed),
        "speedup": round(speed / slow_speed),
        "peak_memory_mb": memory,
    }


def _peak_megabytes() -> int | None:
    """Returns the peak memory of this process or of its C++ compiler, whichever is larger."""
    if sys.platform == "win32":
        return None
    import resource

    whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    peak = max(resource.getrusage(who).ru_maxrss for who in whose)
    return peak >> (20 if sys.platform == "darwin" else 10)
