"""The simulation of the RISC-V system, which boots an image through its UART."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Literal

from amaranth import Fragment, Module, Signal
from amaranth.lib import fifo, stream, wiring
from amaranth.lib.wiring import In, Out

from ecc_core.config.configuration import Configuration
from ecc_core.config.presets import resolve
from fpmm.flow.tools import ToolError
from fpmm.sim.cache import compiled_model
from fpmm.sim.choose import model_source
from fpmm.sim.compiled import CompiledSimulation
from fpmm.sim.verilog_reader import inline

from ..gateware.soc_library import AsyncSerial
from ..serial.gateware.line import MIN_DIVISOR
from ..simulation import cache_key
from . import cpu, layout
from .images import frame
from .key import BootKey
from .system import System

DEFAULT_MAX_CYCLES = 50_000_000
_BYTE_CYCLES = 10 * MIN_DIVISOR
_QUEUED_BYTES = 64
_STRIDE = _BYTE_CYCLES * _QUEUED_BYTES // 4  # too few cycles to fill or empty a queue


@dataclass(frozen=True)
class Boot:
    """The result of a simulated boot. Cycles count from the reset, before the image arrives."""

    booted: bool
    ended: Literal["ebreak", "fault", "refused", "max-cycles"]
    cycles: int
    boot_cycles: int | None
    """The cycles until the program's first instruction."""
    output: bytes


class _Bench(wiring.Component):
    """The system, with a terminal on its UART, and a clock count that stops at `limit`."""

    keys: stream.Interface
    screen: stream.Interface
    limit: Signal
    min_version: Signal
    cycles: Signal
    boot_cycles: Signal
    booted: Signal
    halted: Signal
    faulted: Signal

    def __init__(self, core: str | Configuration) -> None:
        self._system = System(core, clock_hz=MIN_DIVISOR * layout.BAUD, public_key=None)
        super().__init__(
            {
                "keys": In(stream.Signature(8)),
                "screen": Out(stream.Signature(8)),
                "limit": In(64),
                "min_version": In(32),
                **dict.fromkeys(("cycles", "boot_cycles"), Out(64)),
                **dict.fromkeys(("booted", "halted", "faulted"), Out(1)),
            }
        )

    def elaborate(self, platform: object) -> Any:
        m = Module()
        m.submodules.system = system = self._system
        m.submodules.terminal = terminal = AsyncSerial(divisor=MIN_DIVISOR)
        typed: Any = fifo.SyncFIFO(width=8, depth=_QUEUED_BYTES)
        shown: Any = fifo.SyncFIFO(width=8, depth=_QUEUED_BYTES)
        m.submodules.typed, m.submodules.shown = typed, shown
        wiring.connect(m, wiring.flipped(self.keys), typed.w_stream)
        wiring.connect(m, shown.r_stream, wiring.flipped(self.screen))
        running = (self.cycles != self.limit) & ~self.halted
        m.d.comb += [
            terminal.tx.data.eq(typed.r_data),
            terminal.tx.ack.eq(typed.r_rdy),
            typed.r_en.eq(terminal.tx.rdy),
            system.rx.eq(terminal.tx.o),
            system.min_version.eq(self.min_version),
            terminal.rx.i.eq(system.tx),
            terminal.rx.ack.eq(1),
            shown.w_data.eq(terminal.rx.data),
            shown.w_en.eq(terminal.rx.rdy & (running | self.halted)),
        ]
        with m.If(running):
            m.d.sync += [
                self.cycles.eq(self.cycles + 1),
                self.booted.eq(system.booted),
                self.halted.eq(system.halted),
                self.faulted.eq(system.faulted),
            ]
            with m.If(~self.booted):
                m.d.sync += self.boot_cycles.eq(self.cycles)
        fragment = Fragment.get(m, None)
        inline(fragment, "picorv32", cpu.verilog())
        return fragment


def _open(core: str | Configuration) -> CompiledSimulation:
    """Returns the system's simulation. Its ROM is blank, so one model serves every key."""
    key = cache_key(resolve(core))
    library = compiled_model(
        lambda: model_source(_Bench(core)), key=key and f"system {key} {cpu.verilog()}"
    )
    if library is None:
        raise ToolError("Simulating the RISC-V system needs a C++ compiler, such as g++")
    return CompiledSimulation(library)


def simulate_frame(
    key: BootKey,
    sent: bytes,
    *,
    core: str | Configuration = "default",
    max_cycles: int = DEFAULT_MAX_CYCLES,
    show: Callable[[bytes], object] = lambda output: None,
    min_version: int = 0,
) -> Boot:
    """Simulates the system from reset, and sends it the bytes `sent` after the ROM's greeting.

    `min_version` is the value on the system's port of that name.
    """
    if not 0 < max_cycles < 1 << 64:
        raise ValueError(f"The limit on cycles must be positive, not {max_cycles!r}")
    key.check_core(core)
    rom, output = key.rom(sha2=resolve(core).has_sha2), bytearray()
    with closing(_open(core)) as simulation:
        for row, word in enumerate(rom):
            simulation.state["system rom mem"].write(word, row)
        simulation.step(4, rst=1, limit=max_cycles, min_version=min_version)
        simulation.step(0, rst=0)
        unsent, over = list(reversed(sent)), False
        while not over:
            over = simulation.get("halted") or simulation.get("cycles") == max_cycles
            simulation.step(_STRIDE)  # after the end, this lets the last byte arrive
            while unsent and b"\n" in output and simulation.get("keys__ready"):
                simulation.step(keys__valid=1, keys__payload=unsent.pop())
            simulation.step(0, keys__valid=0)
            start = len(output)
            while simulation.get("screen__valid"):
                output.append(simulation.get("screen__payload"))
                simulation.step(screen__ready=1)
            simulation.step(0, screen__ready=0)
            if len(output) > start:
                show(bytes(output[start:]))
        return _summary(simulation, bytes(output))


def _summary(simulation: CompiledSimulation, output: bytes) -> Boot:
    booted = bool(simulation.get("booted"))
    if not simulation.get("halted"):
        ended = "max-cycles"
    elif simulation.get("faulted"):
        ended = "fault"
    else:
        ended = "ebreak" if booted else "refused"
    boot_cycles = simulation.get("boot_cycles") if booted else None
    return Boot(booted, ended, simulation.get("cycles"), boot_cycles, output)


def boot(
    key: BootKey,
    image: bytes,
    signature: bytes,
    *,
    core: str | Configuration = "default",
    max_cycles: int = DEFAULT_MAX_CYCLES,
    show: Callable[[bytes], object] = lambda output: None,
) -> Boot:
    """Simulates the boot of a signed image, until the CPU halts or for `max_cycles`.

    `show` gets the UART's output as it comes.
    """
    sent = frame(image, signature)
    return simulate_frame(key, sent, core=core, max_cycles=max_cycles, show=show)
