"""The field unit's own sequencer, which plays a kernel's words at their exact cycles."""

from dataclasses import dataclass

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from fpmm.cells.ram import Ram
from fpmm.hdl.pipeline import Tally, distributed_ram, register
from fpmm.hdl.secrecy import Secrecy, declare_ram
from fpmm.multipliers.solinas.sums import CONTROLS

from ...isa.encoding import PAGE_REGISTERS, Index
from ...isa.kernels import FIELD_REGISTERS, KERNEL_WORD, QUEUE_WORDS
from ...isa.pipeline import ROM_CYCLES

_REGISTER = range(FIELD_REGISTERS)
_PAGE_BITS = exact_log2(FIELD_REGISTERS // PAGE_REGISTERS)
_IN_FLIGHT = ROM_CYCLES + 3  # the words that still arrive once the queue has asked for no more

CHOICES = data.StructLayout(
    {"holds": 1, "digit": 4, "entry": 4, "last_entry": 4, "page": _PAGE_BITS}
)
"""What RUN takes from the core: its test's result, and the offset of each `Index`."""

ACTION = data.StructLayout(
    {"source": _REGISTER, "controls": CONTROLS, "write": 1, "multiply": 1, "target": _REGISTER}
)
"""A kernel word with its choices made."""

_SECRET = {"source": _REGISTER, "target": _REGISTER, "use": 1}
_FLAGS = ("double", "negate", "first", "write", "multiply")
_PUBLIC = data.StructLayout(
    {**dict.fromkeys(_FLAGS, 1), "wait": KERNEL_WORD["wait"].shape, "no_wait": 1}
)
_QUEUED = data.StructLayout({**_SECRET, **{name: field.shape for name, field in _PUBLIC}})


@dataclass(frozen=True)
class Probes:
    """The signals inside `KernelFetch` that the proofs and the audits read."""

    address: Signal
    arriving: Signal
    level: Signal
    due: Signal
    left: Signal
    push: Signal
    pushed: data.View
    head: data.View
    newest: Signal
    oldest: Signal


class KernelFetch(wiring.Component):
    """Reads a kernel from its ROM, makes its choices, and gives each word at its time.

    Words wait in a queue, so the next kernel can start while this one still has some to give::

        cycle   0       1         4       5        7
                run     address   word    queued   `action`, at the earliest

    Members
    -------
    run : In
        Starts the kernel at `address`, with `choices`. Only while not `fetching`.
    address, choices : In
        Valid with `run`.
    in_flight : In
        An earlier word is still at work, so a late kernel must keep to even cycles.
    fetching : Out
        A kernel is being read from the ROM.
    pending : Out
        A word has yet to be given.
    giving : Out
        `action` holds a word in the next cycle.
    action : Out
        The word of this cycle. Without one, its flags are low.
    """

    run: Signal
    address: Signal
    choices: data.View
    in_flight: Signal
    fetching: Signal
    pending: Signal
    giving: Signal
    action: data.View

    # Set by `elaborate`.
    rom: Ram
    probes: Probes

    def __init__(self, kernels: tuple[int, ...], *, ram: type[Ram], lut_ram: bool) -> None:
        self._kernels = (*kernels, *[0] * (ROM_CYCLES + 1))  # fetching runs past a kernel's end
        self._ram, self._lut_ram = ram, lut_ram
        super().__init__(
            {
                **dict.fromkeys(("run", "in_flight"), In(1)),
                "address": In(range(len(self._kernels))),
                "choices": In(CHOICES),
                **dict.fromkeys(("fetching", "pending", "giving"), Out(1)),
                "action": Out(ACTION),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.rom = self.rom = rom = declare_ram(
            self._ram(width=KERNEL_WORD.size, depth=len(self._kernels), contents=self._kernels),
            Secrecy.PUBLIC,
        )
        word = data.View(KERNEL_WORD, register(m, rom.read_data, "word"))
        address, choices = Signal.like(self.address, name="fetched"), Signal(CHOICES)
        arriving, push, room, due = Signal(ROM_CYCLES), Signal(), Signal(), Signal()
        queued = Tally(m, "queued", most=QUEUE_WORDS, up=push, down=self.giving)
        reads = self.fetching & room
        m.d.comb += [
            rom.read_address.eq(address),
            self.giving.eq(due & queued.any),
            self.pending.eq(self.fetching | push | queued.any),
        ]
        m.d.sync += [
            room.eq(~queued.level[QUEUE_WORDS - _IN_FLIGHT - 1]),
            arriving.eq(Cat(reads, arriving)),
            push.eq(arriving[-1]),
        ]
        with m.If(reads):
            m.d.sync += address.eq(address + 1)
        with m.If(arriving[-1] & word.last):
            m.d.sync += [self.fetching.eq(0), arriving.eq(0)]
        with m.If(self.run):
            m.d.sync += [self.fetching.eq(1), address.eq(self.address), choices.eq(self.choices)]

        newest, oldest = (Signal(range(QUEUE_WORDS), name=name) for name in ("newest", "oldest"))
        pushed = data.View(_QUEUED, _resolve(m, word, choices))
        head = self._queue(m, pushed.as_value(), push, newest, oldest)
        left = Signal(KERNEL_WORD["wait"].shape, reset_less=True)
        m.d.sync += left.eq(Mux(due, Mux(queued.any, head.wait, 1), left - 1))
        with m.If(due):
            m.d.sync += due.eq(Mux(queued.any, head.no_wait, ~self.in_flight))
        with m.Else():
            m.d.sync += due.eq((left == 1) | ~self.in_flight)
        action = Signal(ACTION, reset_less=True)
        m.d.comb += self.action.eq(action)
        m.d.sync += [action[name].eq(head[name]) for name in ("source", "target")]
        m.d.sync += [action[name].eq(head[name] & self.giving) for name in ("write", "multiply")]
        m.d.sync += [action.controls[name].eq(head[name] & self.giving) for name, _ in CONTROLS]
        self.probes = Probes(
            address, arriving, queued.level, due, left, push, pushed, head, newest, oldest
        )
        return m

    def _queue(
        self, m: Module, word: Value, push: Value, newest: Signal, oldest: Signal
    ) -> data.View:
        """Adds the queue's RAM, and returns its oldest word."""
        with m.If(push):
            m.d.sync += newest.eq(newest + 1)
        with m.If(self.giving):
            m.d.sync += oldest.eq(oldest + 1)
        head = distributed_ram(
            m,
            "queue",
            write=push,
            address=newest,
            data=word,
            read=oldest,
            insist=self._lut_ram,
            secrecy=Secrecy.ERASED,
            public_top_bits=_PUBLIC.size,
        )
        return data.View(_QUEUED, head)


def _resolve(m: Module, word: data.View, choices: data.View) -> Value:
    """Returns the word as it is queued, a cycle later."""
    offsets = {
        Index.NONE: 0,
        Index.DIGIT: choices.digit,
        Index.ENTRY: choices.entry,
        Index.REVERSED_ENTRY: choices.last_entry,
    }
    entry = Array(offsets[index] for index in Index)[word.index.as_value()]
    offset = entry | Mux(word.paged, ~choices.page, 0) << exact_log2(PAGE_REGISTERS)
    resolved = Signal(_QUEUED, reset_less=True)
    gate = word.gate.as_value()
    m.d.sync += [resolved[name].eq(word[name]) for name in (*_FLAGS, "wait")]
    m.d.sync += [
        resolved.source.eq(word.source | Mux(word.index_target, 0, offset)),
        resolved.target.eq(word.target | Mux(word.index_target, offset, 0)),
        resolved.use.eq(Mux(choices.holds, gate[0], gate[1])),
        resolved.no_wait.eq(word.wait == 0),
    ]
    return resolved.as_value()
