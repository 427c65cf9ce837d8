"""The parameters that make one core differ from another."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from typing import Any

from fpmm import Multiplier
from fpmm.cells import Mac, Portable
from fpmm.cells.mac import portable_cell
from fpmm.multipliers.interface import unbuilt
from fpmm.support.arguments import check_integer

from ..abi import MAX_BITS, MAX_KEY_SLOTS, MAX_MODULUS_BITS, MIN_BITS
from ..abi.commands import Command, Definition
from ..abi.jobs import MAX_CORES
from ..abi.sets import BuiltInSet, CommandSet, Features
from ..compiler import Program, compile_sets
from ..isa.encoding import MAX_MULTIPLIERS
from ..isa.machine import HEADROOM_BITS, Machine, Microcode, register_words
from ..key_manager.program import entries as key_manager
from ..multipliers import single_slot_fpmm
from ..programs.catalog import SETS
from ..programs.curve25519.parameters import BITS_25519
from ..programs.weierstrass.record import METHODS
from . import many_cores, one_curve

INVERTERS = ("fermat", "divsteps")

_TUNED_BITS = 256
_PAGES = 8  # for each set with tables: the generator's, and two keys'
_USUAL_CURVE_BITS = 521
_CALL_HIDING_LATENCY = 80  # a quicker product ends too soon to hide a call, so the ROM repeats code
_log = logging.getLogger(__name__)

Source = Callable[[Program], None]


@dataclass(frozen=True, kw_only=True)
class Configuration:
    """A core's parameters. It can stand wherever a preset's name can.

    Attributes
    ----------
    curve : Curve, str or None
        Builds the core for this curve alone, or for "Curve25519". Its prime must be sparse. The
        core then has a field unit in place of `multipliers`, and `max_bits` is the curve's size.
    rows : int
        With `curve`: the DSP blocks for each 16 bits of the prime, from 1 to 4.
    dense : bool
        With `curve`: fewer pipeline registers and a slower clock, for a chip full of cores.
    sets : sequence or None
        The command sets: any of "weierstrass", "curve25519", "rsa" and "kummer", and your own,
        each a `CommandSet` or a function of a `Program`. One that cannot be built is an error.
        The default is "weierstrass", with "curve25519" if the curves have 256 bits or more and
        the core is not hardened.
    max_bits : int
        The largest size, up to 4096, or 1024 with curves alone. The size is chosen at run time.
    curve_bits : int or None
        The largest size of the curves' commands, up to 1024. Most registers are only this wide.
        By default `max_bits`, or 521 if that is above 1024.
    multipliers : int
        How many work side by side, from 1 to 4.
    multiplier : (register_bits, cell) -> Multiplier
        Makes a Montgomery multiplier without backpressure, for numbers of `register_bits` bits.
    method : str
        `window`, `add-always`, or `double-and-add`, **whose time reveals the key**. A core's
        microcode has only its own method.
    window_bits : int
        The scalar bits for each point addition of the `window` method, from 2 to 5.
    fast_ecdsa : bool
        With the `window` method: a verification with shared doublings, and a fixed-base table
        unless the core is hardened. It doubles the registers.
    inverter : str
        `fermat` inverts by a power, on the multipliers. `divsteps` adds an `fpmm.Inverter`, which
        is several times as fast.
    large_tables : bool
        With `fast_ecdsa`: a RAM for pages of tables, which speed up signing and verifying,
        and hold two known keys for each kind of curve.
    hardened : bool
        Blinds every use of a secret on a Weierstrass curve or Curve25519, and runs two copies of
        the core that must agree. It needs the `window` method.
    sha2 : bool
        Adds a `Sha2`, with which the host can hash over the bus.
    compact : bool
        For small FPGAs with no distributed RAM: it packs the registers, at a cost in clock
        rate, and keeps the adder's bias in block RAM.
    drbg : bool
        Makes random numbers on the chip, from the `entropy` port. It brings the hash engine.
    key_slots : int
        How many keys the chip can keep, up to 32. A key store brings `drbg`, and needs curves of
        256 bits or more.
    headroom_bits : int
        How much wider than the size a register is, from 2 to 32. With h bits, values may reach
        2^(h − 1)·p. The curves need the default.
    cores : int or None
        Puts that many copies of the core behind a job queue, up to 32.
    beside : tuple of Configuration
        With `cores`: the other kinds of core behind that queue. A list of cores sets this.
    """

    max_bits: int = _USUAL_CURVE_BITS
    multipliers: int = 2
    method: str = "window"
    window_bits: int = 5
    compact: bool = False
    multiplier: Callable[[int, type[Mac]], Multiplier] = single_slot_fpmm
    fast_ecdsa: bool = True
    hardened: bool = False
    headroom_bits: int = HEADROOM_BITS
    sets: Sequence[str | Source] | None = None
    curve_bits: int | None = None
    inverter: str = "fermat"
    large_tables: bool = False
    sha2: bool = False
    drbg: bool = False
    key_slots: int = 0
    curve: one_curve.OneCurve | str | None = None
    rows: int = 1
    dense: bool = False
    cores: int | None = None
    beside: tuple["Configuration", ...] = ()

    def __post_init__(self) -> None:
        self._check_kinds()
        self._check_one_curve()
        has_wide = any(each.wide for each in self._chosen)
        most = MAX_MODULUS_BITS if has_wide else MAX_BITS
        check_integer("Maximum bits", self.max_bits, MIN_BITS, most)
        if self.curve_bits is not None:
            least = MIN_BITS if has_wide else self.max_bits
            check_integer("Curve bits", self.curve_bits, least, min(self.max_bits, MAX_BITS))
        check_integer("Multipliers", self.multipliers, 1, MAX_MULTIPLIERS)
        check_integer("Window bits", self.window_bits, 2, 5)
        check_integer("Headroom bits", self.headroom_bits, 2, 32)
        if self.method not in METHODS:
            names = ", ".join(METHODS)
            raise ValueError(f"Method must be one of {names}, not {self.method!r}")
        if self.hardened and self.method != "window":
            raise ValueError(f"A hardened core's method must be window, not {self.method!r}")
        if self.inverter not in INVERTERS:
            raise ValueError(
                f"Inverter must be one of {', '.join(INVERTERS)}, not {self.inverter!r}"
            )
        if self.large_tables and not self._features.has_comb:
            raise ValueError(
                "Large tables need fast_ecdsa, the window method, and a core that is not hardened"
            )
        for each in self._chosen:
            if reason := self._obstacle(each):
                raise ValueError(f"This core cannot have the set {each.name}: {reason}")
        self._check_key_manager()
        self._check_queue()
        if self.method == "double-and-add":
            _log.warning("Warning: double-and-add leaks the scalar through its timing")

    def make_multiplier(self, cell: type[Mac]) -> Multiplier:
        """Returns a new multiplier for this core, built on the given DSP cell."""
        if self.fixed_curve:
            raise ValueError("A core for one curve has a field unit, and no word-serial multiplier")
        bits = self.max_bits + self.headroom_bits
        unit = self.multiplier(bits, cell)
        if not isinstance(unit, Multiplier):
            raise TypeError(f"Multiplier must return an fpmm.Multiplier, not {unit!r}")
        unit.check_for_core(register_bits=bits, headroom_bits=self.headroom_bits)
        return unit

    @cached_property
    def sample_multiplier(self) -> Multiplier:
        """A multiplier to ask about sizes and timing, which is never built."""
        return unbuilt(self.make_multiplier(Portable))

    @property
    def fixed_curve(self) -> one_curve.OneCurve | None:
        """The parameters of `curve`, which a name has been turned into."""
        assert not isinstance(self.curve, str)
        return self.curve

    def product_cycles(self, size: int) -> int:
        """Returns the cycles from a product's start to its result, on a curve of that size."""
        if self.fixed_curve:
            return self.machine.timing.port_latency
        return self.sample_multiplier.timing(self.machine.words(size)).port_latency

    @property
    def curve_limit(self) -> int:
        """The largest size of the sets that are not wide: `curve_bits`, or its default."""
        if all(each.wide for each in self._chosen):
            return self.max_bits
        return self.curve_bits or (
            self.max_bits if self.max_bits <= MAX_BITS else _USUAL_CURVE_BITS
        )

    @cached_property
    def machine(self) -> Machine:
        """The core's sizes and timing, as the compiler and the model need them."""
        common: dict[str, Any] = {
            "max_bits": self.max_bits,
            "narrow_bits": self.curve_limit,
            "window_bits": self.window_bits if self.method == "window" else 2,
            "headroom_bits": self.headroom_bits,
        }
        if curve := self.fixed_curve:
            pages = one_curve.PAGES * (self.fast_ecdsa and self.method == "window")
            return one_curve.machine_for(curve, self.rows, self.dense, pages=pages, **common)
        unit = self.sample_multiplier
        tuned_bits = min(_TUNED_BITS, self.curve_limit) + self.headroom_bits
        words = register_words(tuned_bits, unit.word_bits, unit.min_words)
        return Machine(
            **common,
            word_bits=unit.word_bits,
            min_words=unit.min_words,
            multipliers=self.multipliers,
            capacity=unit.capacity,
            flush_products=unit.flush_products,
            tuned_words=words,
            timing=unit.timing(words),
            excess=max(map(unit.excess, range(unit.min_words, unit.max_words + 1))),
            has_inverter=self.inverter == "divsteps",
            pages=_PAGES * len(self._table_sets) * self.large_tables,
            upper_page_bits=BITS_25519 if len(self._table_sets) > 1 else None,
        )

    @cached_property
    def command_sets(self) -> tuple[CommandSet, ...]:
        """The sets that the core has."""
        extra = SETS["curve25519"]
        has_extra = self.sets is None and not self.hardened and not self._obstacle(extra)
        return self._chosen + (extra,) * has_extra

    @property
    def set_names(self) -> tuple[str, ...]:
        """The names of `command_sets`."""
        return tuple(each.name for each in self.command_sets)

    @property
    def microcode(self) -> Microcode:
        """The compiled sets. It raises `CompileError` if they are wrong, or do not fit together."""
        return _compile(self.machine, self.command_sets, self._features)

    @property
    def has_queue(self) -> bool:
        """Whether the peripheral has a job queue, and so perhaps several cores."""
        return self.cores is not None

    @cached_property
    def each_core(self) -> tuple["Configuration", ...]:
        """Each core behind the queue, as it would be alone. Without a queue, just this one."""
        if self.cores is None:
            return (self,)
        alone = replace(self, cores=None, beside=(), sha2=False)
        return (alone,) * self.cores + tuple(c for other in self.beside for c in other.each_core)

    @property
    def kinds(self) -> tuple["Configuration", ...]:
        """`each_core` without repeats. The properties of one core describe only the first."""
        return tuple(dict.fromkeys(self.each_core))

    @property
    def has_drbg(self) -> bool:
        """Whether the core has the random generator, by itself or for a key store."""
        return self.drbg or self.key_slots > 0

    @property
    def has_sha2(self) -> bool:
        """Whether the core has the hash engine, by itself or for the random generator."""
        return self.sha2 or self.has_drbg

    @property
    def keeps_both_curves(self) -> bool:
        """Whether a Weierstrass curve and Curve25519 stay loaded together, with their tables.

        That takes `large_tables`. A key store binds its keys to the one curve that was loaded last.
        """
        has_both = {SETS["weierstrass"], SETS["curve25519"]} <= set(self.command_sets)
        return has_both and self.large_tables and not self.key_slots

    @cached_property
    def key_manager_program(self) -> key_manager.KeyManagerProgram | None:
        """The key manager's program, if the core has a random generator."""
        if not self.has_drbg:
            return None
        return key_manager.plan(self.machine, self.microcode, self.command_sets, self.key_slots)

    @property
    def definitions(self) -> Mapping[int, Definition]:
        """The commands that the bus can run, by code."""
        if self.beside:
            return many_cores.merged(kind.definitions for kind in self.kinds)
        return (
            self.key_manager_program.definitions
            if self.key_manager_program
            else self.microcode.definitions
        )

    def supports(self, command: int) -> bool:
        """Whether the core has a command. A core with a user's set is compiled to find out."""
        if self.beside:
            return any(kind.supports(command) for kind in self.kinds)
        sets = self.command_sets
        built_in = [each for each in sets if isinstance(each, BuiltInSet)]
        if isinstance(command, Command) and len(built_in) == len(sets):
            own = key_manager.own_commands(sets, self.key_slots) * self.has_drbg
            in_sets = any(command in each.codes(self._features) for each in built_in)
            return in_sets or command in (Command.WIPE, *own)
        return command in self.definitions

    @property
    def _features(self) -> Features:
        return Features(
            method=self.method,
            fast_ecdsa=self.fast_ecdsa,
            hardened=self.hardened,
            inline_step=self.machine.timing.latency < _CALL_HIDING_LATENCY and not self.compact,
            shares=self.key_slots > 0,
            both_curves=self.keeps_both_curves,
            curve=self.curve,
            table_sets=self._table_sets,
        )

    @property
    def _table_sets(self) -> tuple[str, ...]:
        return tuple(
            name for name in ("weierstrass", "curve25519") if SETS[name] in self.command_sets
        )

    @property
    def _chosen(self) -> tuple[CommandSet, ...]:
        return tuple(map(_record, self.sets or ("weierstrass",)))

    def _obstacle(self, wanted: CommandSet) -> str | None:
        bits = self.max_bits if wanted.wide else self.curve_limit
        return wanted.obstacle(bits=bits, headroom_bits=self.headroom_bits, hardened=self.hardened)

    def _check_one_curve(self) -> None:
        """Checks `curve` and `rows`, and sets the size and the command set that follow."""
        if self.curve is None:
            if self.rows != 1:
                raise ValueError("Only a core for one curve, such as P-256, has rows of DSP blocks")
            if self.dense:
                raise ValueError("Only a core for one curve, such as P-256, can be dense")
            return
        curve = one_curve.find_curve(self.curve)
        sets = self.sets or (one_curve.own_set(curve),)
        defaults = {each.name: each.default for each in fields(self)}
        changed = {name for name, default in defaults.items() if getattr(self, name) != default}
        changed -= {"max_bits"} if self.max_bits == curve.bits else set()
        one_curve.check_fit(curve, self.rows, [_record(each).name for each in sets], changed)
        for name, value in {"curve": curve, "sets": sets, "max_bits": curve.bits}.items():
            object.__setattr__(self, name, value)

    def _check_key_manager(self) -> None:
        check_integer("Key slots", self.key_slots, 0, MAX_KEY_SLOTS)
        names = [name for name, each in SETS.items() if each.stored_key_load]
        if self.key_slots and not any(SETS[name] in self._chosen for name in names):
            raise ValueError(f"A key store needs the set {' or '.join(names)}")
        if self.key_slots and self.method != "window":
            raise ValueError(f"A key store needs the window method, not {self.method!r}")
        if self.has_drbg and self.curve_limit < key_manager.LEAST_BITS:
            raise ValueError(
                f"A random generator or a key store needs sizes of {key_manager.LEAST_BITS} bits, "
                f"and the core's stop at {self.curve_limit}"
            )

    def _check_queue(self) -> None:
        is_tuple = isinstance(self.beside, tuple)
        if not is_tuple or not all(isinstance(each, Configuration) for each in self.beside):
            raise TypeError(f"Beside must be a tuple of configurations, not {self.beside!r}")
        if self.cores is not None:
            check_integer("Cores", self.cores, 1, MAX_CORES)
            many_cores.check(self.each_core)
        elif self.beside:
            raise ValueError("Other cores can stand beside this one only behind a queue: set cores")

    def _check_kinds(self) -> None:
        if isinstance(self.multiplier, type) or not callable(self.multiplier):
            raise TypeError(
                "Multiplier must be a function of the registers' bits and the DSP cell, such as "
                f"ecc_core.multipliers.folding, not {self.multiplier!r}"
            )
        for switch in (each.name for each in fields(self) if each.type is bool):
            if (value := getattr(self, switch)) not in (False, True):
                raise TypeError(f"{switch} must be True or False, not {value!r}")
        if self.sets is None:
            return
        if not isinstance(self.sets, list | tuple):
            raise TypeError(f"Sets must be a list or a tuple, not {self.sets!r}")
        object.__setattr__(self, "sets", tuple(self.sets))
        if not self.sets:
            raise ValueError("A core must have a command set")
        for source in self.sets:
            if not (callable(source) or source in [*SETS]):
                names = ", ".join(SETS)
                raise ValueError(f"A set must be one of {names}, or your own, not {source!r}")
            if self.sets.count(source) > 1:
                raise ValueError(f"A set must be named once, but {source!r} is repeated")


def for_cell(configuration: Configuration, cell: type[Mac]) -> Configuration:
    """Returns the configuration with its machine and microcode made for a DSP cell's digits.

    An FPMM's word is two digits, so it has 32 bits on an iCE40 and 34 elsewhere.
    """
    if cell.digit_bits == Portable.digit_bits:
        return configuration
    if configuration.beside:
        beside = tuple(for_cell(each, cell) for each in configuration.beside)
        configuration = replace(configuration, beside=beside)
    if configuration.curve:
        return configuration

    def multiplier(bits: int, given: type[Mac]) -> Multiplier:
        chosen = portable_cell(cell.digit_bits) if given is Portable else given
        return configuration.multiplier(bits, chosen)

    return replace(configuration, multiplier=multiplier)


@cache
def _record(source: str | Source) -> CommandSet:
    if isinstance(source, str):
        return SETS[source]
    if isinstance(source, CommandSet):
        return source
    return CommandSet(name=getattr(source, "__name__", "your program"), define=source)


_compile = cache(compile_sets)
