"""The choices that make one core differ from another, and the named sets of them."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial

from fpmm import FPMM, IDDMM, Multiplier, PEChain, RectangularFPMM
from fpmm.arguments import check_integer
from fpmm.cells import Mac, Portable
from fpmm.interface import unbuilt
from fpmm.words import count_words

from . import programs
from .abi import MAX_BITS, MAX_MODULUS_BITS, MIN_BITS, Command
from .compiler import Program
from .isa import HEADROOM_BITS, MAX_MULTIPLIERS, Machine, Microcode
from .programs.kummer import kummer_commands

_TUNED_BITS = 256
_CALL_HIDING_LATENCY = 80  # a quicker product ends too soon to hide a call, so the ROM repeats code
_log = logging.getLogger(__name__)


def single_slot_fpmm(register_bits: int, cell: type[Mac]) -> Multiplier:
    """Point formulas have little parallelism, so latency counts for more than slots do."""
    return FPMM(
        bits=register_bits - 2, min_bits=2, slots=1, small=True, backpressure=False, cell=cell
    )


def f44(register_bits: int, cell: type[Mac]) -> Multiplier:
    """The paper's F44D, for registers of four words: the fast version, with four slots."""
    return FPMM(bits=register_bits - 2, slots=4, backpressure=False, cell=cell)


def rectangular_fpmm(register_bits: int, cell: type[Mac]) -> Multiplier:
    return RectangularFPMM(bits=register_bits - 2, min_bits=2, backpressure=False, cell=cell)


def short_chain(register_bits: int, cell: type[Mac]) -> Multiplier:
    """Six 16×16 DSP blocks, and no distributed RAM: the iCE40 has none."""
    bits = register_bits - 2
    return PEChain(bits=bits, min_bits=2, elements=3, word_bits=16, backpressure=False, cell=cell)


def paper_chain(register_bits: int, cell: type[Mac]) -> Multiplier:
    """Ten 17×17 DSP blocks, as in Öksüzoğlu and Savaş's exponentiation circuit."""
    bits = register_bits - 2
    return PEChain(bits=bits, min_bits=2, elements=5, word_bits=17, backpressure=False, cell=cell)


def iddmm32(register_bits: int, cell: type[Mac]) -> Multiplier:
    return IDDMM(bits=register_bits, min_bits=2, word_bits=32, backpressure=False, cell=cell)


def iddmm64(register_bits: int, cell: type[Mac]) -> Multiplier:
    return IDDMM(bits=register_bits, min_bits=2, word_bits=64, backpressure=False, cell=cell)


@dataclass(frozen=True, kw_only=True)
class Configuration:
    """A core's parameters.

    Attributes
    ----------
    max_bits : int
        The widest p or n, up to 1024, or 4096 with a `program` of your own. Every smaller size is
        chosen at run time.
    multipliers : int
        How many work side by side, from 1 to 4.
    method : str
        `window`, `add-always`, or `double-and-add`, **whose time reveals the key**. A core's
        microcode has only its own method.
    window_bits : int
        The scalar bits for each point addition of the `window` method, from 2 to 5.
    compact : bool
        For small FPGAs with no distributed RAM: it packs the registers, at a cost in clock
        rate, and keeps the adder's bias in block RAM.
    multiplier : (register_bits, cell) -> Multiplier
        Makes a Montgomery multiplier without backpressure, for numbers of `register_bits` bits.
    fast_ecdsa : bool
        With the `window` method: a fixed-base table, and a verification with shared doublings.
    curve25519 : bool
        X25519 and Ed25519, if `max_bits` allows them.
    hardened : bool
        Blinds every use of a secret, and runs two copies of the peripheral that must agree. It
        needs the `window` method, and has no fixed-base table and no Curve25519.
    program : (Program) -> None
        Defines commands of your own, in place of all the elliptic-curve ones.
    headroom_bits : int
        How much wider than the size a register is, from 2 to 32. With h bits, values may reach
        2^(h − 1)·p. Only a `program` of your own can do with fewer than the default.
    """

    max_bits: int = 521
    multipliers: int = 2
    method: str = "window"
    window_bits: int = 5
    compact: bool = False
    multiplier: Callable[[int, type[Mac]], Multiplier] = single_slot_fpmm
    fast_ecdsa: bool = True
    curve25519: bool = True
    hardened: bool = False
    program: Callable[[Program], None] | None = None
    headroom_bits: int = HEADROOM_BITS

    def __post_init__(self) -> None:
        most = MAX_BITS if self.program is None else MAX_MODULUS_BITS
        check_integer("Maximum bits", self.max_bits, MIN_BITS, most)
        check_integer("Multipliers", self.multipliers, 1, MAX_MULTIPLIERS)
        check_integer("Window bits", self.window_bits, 2, 5)
        least = HEADROOM_BITS if self.program is None else 2
        check_integer("Headroom bits", self.headroom_bits, least, 32)
        if self.method not in programs.METHODS:
            names = ", ".join(programs.METHODS)
            raise ValueError(f"Method must be one of {names}, not {self.method!r}")
        if self.hardened and self.method != "window":
            raise ValueError(f"A hardened core's method must be window, not {self.method!r}")
        if self.method == "double-and-add":
            _log.warning("Warning: double-and-add leaks the scalar through its timing")

    def make_multiplier(self, cell: type[Mac]) -> Multiplier:
        bits = self.max_bits + self.headroom_bits
        unit = self.multiplier(bits, cell)
        if unit.backpressure or unit.max_words * unit.word_bits < bits:
            raise ValueError(f"Multiplier must hold {bits} bits and have no backpressure")
        return unit

    @cached_property
    def sample_multiplier(self) -> Multiplier:
        """One to ask about sizes and timing, which is never built."""
        return unbuilt(self.make_multiplier(Portable))

    @cached_property
    def machine(self) -> Machine:
        unit = self.sample_multiplier
        words = count_words(min(_TUNED_BITS, self.max_bits) + self.headroom_bits, unit.word_bits)
        words = max(words, unit.min_words)
        return Machine(
            max_bits=self.max_bits,
            word_bits=unit.word_bits,
            min_words=unit.min_words,
            window_bits=self.window_bits if self.method == "window" else 2,
            multipliers=self.multipliers,
            capacity=unit.capacity,
            flush_products=unit.flush_products,
            tuned_words=words,
            timing=unit.timing(words),
            headroom_bits=self.headroom_bits,
        )

    @property
    def microcode(self) -> Microcode:
        features = programs.Features(
            method=self.method,
            fast_ecdsa=self.fast_ecdsa,
            curve25519=self.curve25519 and not self.hardened,
            hardened=self.hardened,
            inline_step=self.machine.timing.latency < _CALL_HIDING_LATENCY and not self.compact,
        )
        return _compile(self.machine, self.program or features)


@cache
def _compile(machine: Machine, source: Callable[[Program], None] | programs.Features) -> Microcode:
    program = Program(machine)
    if isinstance(source, programs.Features):
        programs.define(program, source)
    else:
        source(program)
    with program.command(Command.WIPE):
        pass  # every command ends with the erasure
    return program.compile()


_basic = partial(Configuration, fast_ecdsa=False, curve25519=False)

PRESETS = {
    "default": Configuration(),
    "xc7": Configuration(multiplier=rectangular_fpmm),
    "small": _basic(
        max_bits=256, multipliers=1, window_bits=4, compact=True, multiplier=short_chain
    ),
    "hardened": Configuration(hardened=True),
    "iddmm32": _basic(max_bits=1024, multiplier=iddmm32),
    "iddmm64": _basic(max_bits=1024, multiplier=iddmm64),
    "rsa": Configuration(
        max_bits=MAX_MODULUS_BITS,
        window_bits=3,
        multiplier=paper_chain,
        program=programs.define_rsa,
        headroom_bits=2,
    ),
    "kummer": _basic(
        max_bits=128, headroom_bits=8, window_bits=2, multiplier=f44, program=kummer_commands
    ),
}


def resolve(core: str | Configuration) -> Configuration:
    """A preset by its name, or the configuration itself."""
    if isinstance(core, Configuration):
        return core
    if core not in PRESETS:
        raise ValueError(f"Core must be one of {', '.join(PRESETS)}, not {core!r}")
    return PRESETS[core]
