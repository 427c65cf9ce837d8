"""Our own translation to C++, against Amaranth's simulator and against CXXRTL."""

import operator
import random
from contextlib import ExitStack, closing

import pytest
from amaranth import Cat, ClockDomain, Module, Mux, ResetSignal, Signal, signed, unsigned
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from ecc_core import PRESETS, curves
from ecc_soc import Accelerator, Peripheral
from ecc_soc.driver.transports.simulated_bus import SimulatedBus
from fpmm.hdl.elaboration import Hierarchy, ports, to_rtlil
from fpmm.sim import build, simulate
from fpmm.sim.cache import compiled_lanes, compiled_model
from fpmm.sim.choose import model_source
from fpmm.sim.compiled import CompiledSimulation
from fpmm.sim.direct import UntranslatableError, translate
from fpmm.sim.interpreted import InterpretedSimulation
from fpmm.sim.lanes import Lanes

WIDTHS = (0, 1, 5, 32, 33, 63, 64, 65, 126, 128, 200)
BINARY = ("add", "sub", "mul", "and_", "or_", "xor", "eq", "ne", "lt", "le", "gt", "ge")


def formulas(a, b, amount):
    yield from (getattr(operator, name)(a, b) for name in BINARY)
    yield from (-a, ~a, a.any(), a.all(), a.xor(), a.bool(), Mux(amount[0], a, b))
    yield from (
        a << amount,
        a >> amount,
        a[:].bit_select(amount, 70),
        a[:].word_select(amount[:3], 9),
    )
    yield Cat(a[::-1], b[1:].replicate(2), 1, a[::2])
    yield a.matches("1" * len(a), ("-0" * len(a))[: len(a)])


class Operators(wiring.Component):
    """Every operator, on each width, signed and unsigned."""

    def __init__(self):
        self._a, self._b, self._amount = Signal(200), Signal(200), Signal(8)
        self._results = [
            result
            for width in WIDTHS
            for cast in (("as_unsigned", "as_signed") if width else ("as_unsigned",))
            for result in formulas(
                getattr(self._a[:width], cast)(), getattr(self._b[:width], cast)(), self._amount
            )
        ]
        results = {
            f"y{n}": Out(len(result)) for n, result in enumerate(self._results) if len(result)
        }
        super().__init__({"a": In(200), "b": In(200), "amount": In(8), **results})

    def elaborate(self, platform):
        m = Module()
        m.d.sync += self._amount.eq(self.amount)
        m.d.comb += [self._a.eq(self.a), self._b.eq(self.b)]
        for n, result in enumerate(self._results):
            if len(result):
                m.d.comb += getattr(self, f"y{n}").eq(result)
        return m


class Stores(wiring.Component):
    """Registers and RAMs of odd shapes, in a part that is mostly idle and so sleeps."""

    def __init__(self):
        outputs = dict.fromkeys(("at_once", "clocked", "transparent", "partly", "cleared"), Out(72))
        super().__init__({"a": In(200), "b": In(200), "amount": In(8), **outputs})

    def elaborate(self, platform):
        m, inner = Module(), Module()
        m.submodules['a "part"'] = inner
        go, word, row = self.amount[5:] == 0, Signal(72), Signal(2)
        with m.If(go):
            m.d.sync += [word.eq(self.a), row.eq(self.amount & 2)]
        inner.submodules.ram = ram = memory.Memory(shape=unsigned(72), depth=3, init=[1 << 71, 5])
        inner.submodules.rom = rom = memory.Memory(shape=signed(7), depth=4, init=[-3, 2, -64])
        write, table = ram.write_port(granularity=24), rom.read_port(domain="comb")
        ports = (
            ram.read_port(domain="comb"),
            ram.read_port(),
            ram.read_port(transparent_for=[write]),
        )
        left = Signal(3, init=2)
        inner.d.comb += [write.addr.eq(row), write.data.eq(word + left), table.addr.eq(left)]
        inner.d.comb += [write.en.eq(word[3:] & left), ports[1].en.eq(word[7] | ResetSignal())]
        inner.d.comb += [port.addr.eq(word[8] << 1) for port in ports]
        m.d.sync += self.at_once.eq(ports[0].data ^ self.b)
        m.d.comb += [self.clocked.eq(ports[1].data), self.transparent.eq(ports[2].data)]
        with inner.If(go):
            inner.d.sync += left.eq(word)
        with inner.Elif(left != 0):
            inner.d.sync += left.eq(left - 1)
        with inner.Switch(left):
            with inner.Case(1, 6):
                inner.d.sync += self.partly[60:70].eq(table.data)
            with inner.Case("-1-"):
                inner.d.sync += self.partly.word_select(word[:3], 9).eq(word)
                inner.d.sync += self.cleared.eq(self.cleared * 3 + word)
        for bit, value in ((0, 7), (1, 0)):
            with inner.If(word[bit] & (left == 3)):
                inner.d.sync += self.cleared.eq(value)
        return m


def operand(rng):
    """Runs of ones and zeros, so that carries travel far."""
    runs = (rng.choice("01") * rng.choice((1, 1, 3, 31, 64, 200)) for _ in range(200))
    return int("".join(runs)[:200], 2)


@pytest.mark.parametrize(("make", "cycles"), [(Operators, 60), (Stores, 600)])
def test_every_output_is_that_of_amaranths_simulator(make, cycles):
    assert ("if (!asleep" in translate(Hierarchy(make()).netlist())) == (make is Stores)
    rng, names = random.Random(0), [name for name, _ in ports(make(), Out)]
    with closing(simulate(make)) as ours, closing(InterpretedSimulation(make())) as theirs:
        for _ in range(cycles):
            a = operand(rng)
            b = rng.choice((operand(rng), a, a ^ 1 << rng.randrange(200)))
            inputs = {"a": a, "b": b, "amount": rng.getrandbits(rng.choice((3, 8, 8)))}
            if make is Stores:
                inputs |= {"a": rng.getrandbits(200), "rst": rng.random() < 0.02}
            steps = rng.choice((1, 2, 12)) if make is Stores else 1
            for simulation in (ours, theirs):
                simulation.step(steps, **inputs)
            assert {n: ours.get(n) for n in names} == {n: theirs.get(n) for n in names}


class Registered(wiring.Component):
    """Another design with a register on each output, where the lanes can be seen to differ."""

    def __init__(self, inner):
        self._inner = inner
        super().__init__(inner.signature)

    def elaborate(self, platform):
        m = Module()
        m.submodules.inner = inner = self._inner
        for name, _ in ports(inner, In):
            m.d.comb += getattr(inner, name).eq(getattr(self, name))
        for name, _ in ports(inner, Out):
            m.d.sync += getattr(self, name).eq(getattr(inner, name))
        return m


@pytest.mark.parametrize(
    ("make", "rounds", "flags"),
    [
        (Stores, 100, ()),
        (Stores, 100, ("-mno-avx512f",)),
        (Stores, 100, ("-mno-avx2",)),
        (Operators, 10, ()),
    ],
)
def test_each_lane_does_what_one_simulation_does(make, rounds, flags, monkeypatch):
    """The flags take x86's wider vectors away, and five lanes fill no vector exactly."""
    if build._NATIVE_FLAGS:
        monkeypatch.setattr(build, "_NATIVE_FLAGS", (*build._NATIVE_FLAGS, *flags))
    library, rng = compiled_lanes(lambda: model_source(Registered(make()))), random.Random(0)
    with ExitStack() as stack:
        window = stack.enter_context(closing(simulate(lambda: Registered(make()))))
        alone = [stack.enter_context(closing(CompiledSimulation(window.library))) for _ in range(5)]
        lanes = stack.enter_context(closing(Lanes(window, library, len(alone))))
        lanes.fill()
        for _ in range(rounds):
            for lane, simulation in enumerate(alone):
                inputs = {"a": operand(rng), "b": operand(rng), "rst": rng.random() < 0.02}
                inputs["amount"] = rng.getrandbits(rng.choice((3, 8)))
                inputs["a"] ^= rng.getrandbits(12)
                with lanes.visit(lane):
                    assert window.snapshot() == simulation.snapshot()
                    window.step(0, **inputs)
                simulation.step(0, **inputs)
            cycles = rng.choice((1, 2, 12))
            wanted = [count for simulation in alone for count in simulation.count_toggles(cycles)]
            assert lanes.count_toggles(cycles).tolist() == wanted


class Odd(wiring.Component):
    x: In(8)
    y: Out(8)

    def __init__(self, oddity):
        super().__init__()
        self._oddity = oddity

    def elaborate(self, platform):
        m, own = Module(), Signal(8)
        m.d.sync += self.y.eq(own)
        if self._oddity == "division":
            m.d.comb += own.eq(self.x // 3)
        elif self._oddity == "loop":
            m.d.comb += own.eq(Cat(self.x[0], own[:7]) & self.x)
        else:
            m.domains.sync = ClockDomain(async_reset=True)
            m.d.comb += own.eq(self.x)
        return m


@pytest.mark.parametrize("oddity", ["division", "loop", "reset"])
def test_what_is_not_translated_is_refused(oddity):
    with pytest.raises(UntranslatableError):
        translate(Hierarchy(Odd(oddity)).netlist())
    assert compiled_lanes(lambda: model_source(Odd(oddity))) is None


def test_cxxrtl_takes_it_and_records_it(tmp_path):
    with closing(simulate(lambda: Odd("division"), vcd=tmp_path / "run.vcd")) as simulation:
        simulation.step(x=100)
        assert (simulation.compiled, simulation.get("y")) == (True, 33)
    lines = (tmp_path / "run.vcd").read_text().splitlines()
    (code,) = (line.split()[3] for line in lines if line.endswith(" y $end"))
    assert lines.index(f"b00000000 {code}") < lines.index("#5") < lines.index(f"b00100001 {code}")


@pytest.mark.sweep
@pytest.mark.parametrize("preset", ["fast", "hardened"])
def test_a_whole_core_toggles_as_in_cxxrtl(preset):
    def make():
        return Peripheral(PRESETS[preset])

    class Counting(SimulatedBus):
        def idle(self, cycles):
            self.simulation.step(0, bus__cyc=0, bus__stb=0)
            toggles[-1] += self.simulation.count_toggles(cycles)

    toggles, points = [], []
    for simulation in (
        simulate(make),
        CompiledSimulation(compiled_model(lambda: to_rtlil(make()))),
    ):
        toggles.append([])
        with closing(simulation), pytest.MonkeyPatch.context() as patch:
            patch.setattr("secrets.randbits", random.Random(0).getrandbits)
            points.append(
                Accelerator(Counting(simulation)).ecdh(curves.P256, 7, curves.P256.generator)
            )
    assert points[0] == points[1]
    assert toggles[0] == toggles[1]
