"""The operations that a microprogram is written with."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from ..abi import MAX_MODULUS_BITS, MAX_SLOTS, Outcome
from ..abi.commands import Command
from ..abi.sets import NO_BLINDING, BuiltInSet, CommandSet, Features
from ..isa.encoding import (
    CONSTANT_SLOT,
    FLAG_TESTS,
    FLAGS,
    FROM_BASE,
    PAGE_REGISTERS,
    POOL_NUMBERS,
    POOL_SLOT,
    RECODERS,
    TO_BASE,
    Constant,
    Op,
    Recoder,
    Size,
    Step,
    Target,
    Test,
)
from ..isa.machine import Machine, Microcode
from .assemble import assemble
from .errors import CompileError, expect, expect_bound, expect_integer, refusal
from .flow import Flow, statement
from .graph import SHARED, Assignment, Node
from .residence import Resident
from .values import Comparison, Condition, Element, Table, Variable, an_element

T = TypeVar("T")

_MAX_BITS = 2 * MAX_MODULUS_BITS  # more than any register has


def _define_wipe(program: "Program") -> None:
    with program.command(Command.WIPE):
        pass  # every command ends with the erasure


_ERASURE = CommandSet(name="every core", define=_define_wipe, commands=(Command.WIPE.definition,))


def compile_sets(machine: Machine, sets: Sequence[CommandSet], features: Features) -> Microcode:
    """Compiles the microcode of a core that has `sets` and the command WIPE."""
    program = Program(machine, features)
    program._shares_core = len(sets) > 1
    built_in_first = sorted(sets, key=lambda each: not isinstance(each, BuiltInSet))
    for each in (*built_in_first, _ERASURE):
        program._command_set = each
        program._register_owner = each.name if isinstance(each, BuiltInSet) else None
        each.define(program)
        defined = {code for code, entry in program.commands.items() if entry.owner is each}
        if isinstance(each, BuiltInSet) and (odd := defined ^ each.codes(features)):
            raise CompileError(f"The set {each.name} and its record differ on command {min(odd):d}")
    microcode = program.compile()
    for code, entry in program.commands.items():
        if features.hardened and microcode.definitions[code].secrets and not entry.owner.blinds:
            raise CompileError(f"This core cannot have the set {entry.owner.name}: {NO_BLINDING}")
    return microcode


class Program(Flow):
    """Records the operations that Python code performs on elements, and compiles them.

    A command starts with no modulus, and ends by erasing every register that is not `kept`. After
    `load`, `store`, `random` and `take_size`, the bit index needs a `seek`.
    """

    at_start = Condition(Test.AT_START, "bit_index")
    at_word_start = Condition(Test.AT_WORD_START, "bit_index")
    past_size = Condition(Test.PAST_SIZE, "bit_index")
    entry_zero = Condition(Test.ENTRY_ZERO, "entry")
    pause = Condition(Test.PAUSE, "digit")
    last_bit = Condition(Test.BIT, "digit", secret=True)
    digit_positive = Condition(Test.DIGIT_POSITIVE, "digit", secret=True)

    def __init__(self, machine: Machine, features: Features | None = None) -> None:
        super().__init__(machine)
        self.features = features or Features()
        self._flag_owners: dict[Test, str | None] = {}
        self._paged: dict[str, list[Assignment]] = {}
        self._lent: dict[str, Callable[[Program], object]] = {}
        self._shares_core = False
        self._constants: list[int] = []
        self.field_one: Assignment | None = None  # the field unit's variable for 1
        self._shared: dict[object, Any] = {}
        self._has_size: dict[CommandSet, Condition] = {}
        self._staying: dict[str, tuple[int, Test]] = {}
        self._unloading: list[tuple[str, Node]] = []  # each `take_size`'s FLAG, with its set

    def compile(self) -> Microcode:
        """Returns the microcode of the commands defined so far."""
        if self._unentered:
            raise self._unentered[0]
        guards = {owner: flag.test for owner, flag in self._has_size.items()}
        flags = len(self._flag_owners)
        residents, one = self._residents(), self.field_one
        microcode = assemble(
            self.machine, self.blocks, self.commands, guards, flags, residents, one
        )
        return replace(microcode, constants=tuple(self._constants))

    def stay_loaded(self, load: int, loaded: Condition) -> None:
        """Keeps the current built-in set loaded beside one other, on a core with `both_curves`.

        The command `load` sets the flag `loaded`. The set's other records have it as `needs`.
        """
        if self.features.both_curves:
            self._staying[self._command_set.name] = load, loaded.test

    def _residents(self) -> list[Resident]:
        """Returns the sets that stay loaded, and makes the load of each spare the other's flags."""
        residents = []
        for name, (load, loaded) in self._staying.items():
            others = self._staying.keys() - {name}
            owners = enumerate(self._flag_owners.values())
            spared = sum(1 << number for number, owner in owners if owner in others)
            residents.append(Resident(name, load, loaded, spared, swapped=bool(residents)))
            for node in (node for owner, node in self._unloading if owner == name):
                node.fields["immediate"] &= ~spared
        return residents

    def shared(self, make: Callable[["Program"], T]) -> T:
        """Returns `make(program)`, which is made once for all the built-in sets that ask.

        Sets that stay loaded together cannot share their registers, so each then gets its own.
        """
        owner = self._register_owner
        return self._once(make, owner if self.features.both_curves else owner and SHARED)

    def lend(self, make: Callable[["Program"], object]) -> None:
        """Registers the function that makes what a built-in set offers to users' sets."""
        self._lent[self._command_set.name] = make

    def borrow(self, name: str) -> Any:
        """Returns what the built-in set `name` offers to users' sets.

        The result is made once, and its variables and flags belong to the built-in set.
        """
        if name not in self._lent:
            raise refusal(f"This program needs the set {name}: add it to the core's sets")
        return self._once(self._lent[name], name)

    def _once(self, make: Callable[["Program"], T], owner: str | None) -> T:
        if (make, owner) not in self._shared:
            caller, self._register_owner = self._register_owner, owner
            self._shared[make, owner], self._register_owner = make(self), caller
        return self._shared[make, owner]

    def variable(
        self,
        name: str,
        *,
        bound: float = 2,
        public: bool = False,
        kept: bool = False,
        multiplier: int | None = None,
    ) -> Variable:
        """Returns a register for a value below `bound`·p.

        A `kept` variable is public, and outlives commands. A variable on a `multiplier` holds only
        products, and saves a copy. With a bound of 0 it holds a bit pattern: sums of bit patterns
        get no multiple of p added, and may wrap.
        """
        bank = None
        if multiplier is not None and not kept and self.machine.multipliers:
            bank = expect("A multiplier", multiplier, int) % self.machine.multipliers
        assignment = Assignment(
            name, bank, kept=kept, public=public or kept, owner=self._register_owner
        )
        return Variable(self, assignment, bound)

    def table(self, name: str, *, bound: float, kept: bool = False) -> Table:
        """Returns a table of values below `bound`·p. A `kept` table must hold no secret."""
        size = self.machine.table_entries
        assignment = Assignment(
            name, size=size, kept=kept, partial=True, owner=self._register_owner
        )
        return Table(self, assignment, bound)

    def page(self, number: int, *, bound: float, from_base: bool = False) -> tuple[Table, Table]:
        """Returns a page's tables of x and y, for a built-in set. They are kept, and so public.

        With `from_base`, the page is `number` above the one that `set_base` has last chosen.
        """
        owner = self._register_owner
        if owner is None:
            raise refusal("The pages belong to the built-in sets: use program.table")
        expect_integer("A page", number, 0, self.machine.pages - 1)
        options: dict[str, Any] = {"kept": True, "partial": True, "paged": True, "owner": owner}
        x, y = self._paged.setdefault(
            owner,
            [
                Assignment(f"page's {axis}", size=self.machine.table_entries, number=n, **options)
                for axis, n in (("x", 0), ("y", PAGE_REGISTERS // 2))
            ],
        )
        page = number | FROM_BASE * from_base
        return Table(self, x, bound, page), Table(self, y, bound, page)

    def set_base(self, number: int, *, from_base: bool = False) -> None:
        """Makes a page the base. With `from_base`, it is `number` above the old base."""
        self._effect(Op.PAGE, ["page"], immediate=number | FROM_BASE * from_base | TO_BASE)

    def flag(self) -> Condition:
        """Returns a public bit that outlives commands, until a reset, an abort or `take_size`."""
        if len(self._flag_owners) == FLAGS:
            raise refusal(f"The command sets of one core must have at most {FLAGS} flags in all")
        test = FLAG_TESTS[len(self._flag_owners)]
        self._flag_owners[test] = self._register_owner
        return Condition(test, "effects")

    def set(self, flag: Condition, value: bool = True) -> None:
        """Sets or clears a flag that `flag` has returned."""
        if expect("A flag", flag, Condition).test not in FLAG_TESTS:
            raise refusal("Only a condition from `flag` can be set")
        if self.is_borrowed(owner := self._flag_owners.get(flag.test)):
            raise refusal(f"This flag belongs to the set {owner}: use one from program.flag()")
        level = bool(expect_integer("A flag's value", value, 0, 1)) != flag.inverted
        self._effect(
            Op.FLAG, ["effects"], immediate=level << FLAGS | 1 << FLAG_TESTS.index(flag.test)
        )

    def integer(self, value: int) -> Element:
        """Returns a small constant, not in Montgomery form."""
        return expect("A constant", value, int) * self.element(self.arithmetic.one())

    def exact(self, value: Element) -> Element:
        """Returns a sum with no multiple of p added. The caller vouches it is not negative."""
        terms = an_element("A value", value).terms()
        return self.element(self.arithmetic.total(terms, biased=False))

    def trusted(self, value: Element, *, bound: float = 1) -> Element:
        """Returns an `exact` sum that may wrap, and whose `bound` the caller vouches for."""
        node = self.exact(value).node()
        if value.terms() == {node: 1}:
            node = self.block.copy(node)
        node.bound = expect_bound("A bound", bound)
        return self.element(node)

    def shift(self, value: Element, bits: int) -> Element:
        """Returns value·2^bits as a bit pattern. Bits above the register's top are lost."""
        value = an_element("What is shifted", value)
        twos, odd = divmod(expect_integer("A shift to the left", bits, 0, _MAX_BITS), 2)
        for factor in [4] * twos + [2] * odd:
            value = self.trusted(factor * value)
        return value

    def revealed(self, value: Element) -> Element:
        """Returns the value marked as public. The caller vouches that it is no secret."""
        node = self.block.copy(an_element("A value", value).node())
        node.secret, node.revealed = False, True
        return self.element(node)

    def compare(self, left: Element, right: Element) -> Comparison:
        """Compares two integers as they stand, unreduced."""
        difference = an_element("What is compared", left) - an_element("What is compared", right)
        node = self.arithmetic.compare(difference.terms())
        less, equal = (
            Condition(test, "flags", secret=node.secret, source=node)
            for test in (Test.NEGATIVE, Test.ZERO)
        )
        return Comparison(less, equal, self.element(node))

    def select(
        self, condition: Condition, if_true: Element, if_false: Element, *, bound: float = 0
    ) -> Element:
        """Returns one of two values. The core reads both, and takes the same time for either.

        The caller may vouch for a `bound` on the value that is chosen.
        """
        a, b = (an_element("A choice", value).node() for value in (if_true, if_false))
        bound = expect_bound("A bound", bound) or max(a.bound, b.bound)
        node = Node(Op.SELECT, a, b, self._test(condition), bound=bound)
        node.secret, node.tested = condition.secret or a.secret or b.secret, condition.source
        return self.element(self.block.add(node, reads=[condition.state]))

    def reduce(self, value: Element, p: Element) -> Element:
        """Returns `value` modulo p, for a value below 2p."""
        whole = an_element("What is reduced", value).node()
        if whole.bound > 2:
            raise refusal(f"Only a value below 2·p can be reduced, not {whole.bound:.3g}·p")
        excess = self.compare(self.element(whole), p)
        return self.select(excess.less, self.element(whole), excess.difference, bound=1)

    def seek(self, target: Target) -> None:
        """Moves the bit index to `target`, at one bit a cycle."""
        if expect("A target", target, Target) is Target.LARGEST:
            raise refusal("The compiler alone knows when the size is the largest: seek Target.TOP")
        is_own_size = self.features.curve and self._register_owner is not None
        place = (Target.LARGEST if is_own_size and target is Target.TOP else target).value
        self._effect(Op.SEEK, ["bit_index", "digit", "entry"], immediate=place)

    def step(self, step: Step, times: int = 1) -> None:
        """Moves the bit index by `times` bits."""
        state = "entry" if expect("A step", step, Step) is Step.ENTRY else "bit_index"
        for _ in range(expect_integer("A number of steps", times, 0, _MAX_BITS)):
            self._effect(Op.STEP, [state], step=step)

    def read_bit(self, value: Element, then: Step = Step.NONE) -> Condition:
        """Returns the condition that the value's bit at the bit index is set.

        The bit is also shifted into the digit register.
        """
        source = self._in_adders_bank(value)
        state = ["bit_index", "digit"] + ["entry"] * (expect("A step", then, Step) is Step.ENTRY)
        node = self._effect(Op.BIT, state, source, step=then)
        node.secret = source.secret
        return Condition(Test.BIT, "digit", secret=source.secret, source=node)

    def read_teeth(self, value: Element, count: int, *, leap: bool) -> None:
        """Shifts `count` bits of a value into the digit, each a stride above the one before.

        The first bit is at the bit index or, with `leap`, a stride above the last bit read.
        """
        source = self._in_adders_bank(value)
        for tooth in range(count):
            node = self._effect(Op.BIT, ["bit_index", "digit"], source, leap=leap or tooth > 0)
            node.secret = source.secret

    def slide(self, recoder: Recoder, value: Element, then: Step = Step.NONE) -> None:
        """Gives a recoder the bit of a public value at the bit index."""
        if (source := self._in_adders_bank(value)).secret:
            raise refusal("A sliding window's time depends on its scalar, which must be public")
        self._effect(Op.BIT, ["bit_index", "digit"], source, step=then, recoder=recoder)

    def is_due(self, recoder: Recoder) -> Condition:
        """Returns the condition that a recoder has a digit. Take that before the next `slide`."""
        return Condition(RECODERS[recoder], "digit")

    def take_digit(self, recoder: Recoder) -> None:
        """Moves the digit that is due in a recoder to the digit register."""
        self._effect(Op.DIGIT, ["digit"], recoder=recoder)

    def mark(self) -> None:
        """Saves the bit index as the comb's stride. A flag must record that it is still valid."""
        if self._register_owner is None and self._shares_core and self.features.has_comb:
            raise refusal("The stride belongs to the built-in fixed-base tables, and is read-only")
        self._effect(Op.MARK, ["bit_index", "effects"])

    @property
    def has_inverter(self) -> bool:
        """Whether the core has an inverter for every size that the current set takes."""
        return self.machine.has_inverter and not (
            self.machine.has_two_widths and self._command_set.wide
        )

    def start_inverter(self, value: Element, modulus: Element) -> None:
        """Starts to invert an integer that is below the odd `modulus`."""
        node = Node(Op.INVERT, value.node(), modulus.node())
        self.block.add(node, writes=["inverter"])

    def take_inverse(self) -> Element:
        """Returns the inverter's result, which counts as a secret and can be taken only once."""
        node = self._effect(Op.ADD, ["inverter"], constant=Constant.INVERSE)
        node.bound, node.secret = 1, True
        return self.element(node)

    def is_odd(self, value: Element) -> Condition:
        """Returns the condition that a value is odd. The bit index moves to 0."""
        self.seek(Target.START)
        return self.read_bit(value)

    def take_size(self) -> Condition:
        """Takes the host's size for the registers, and returns the condition that it is valid.

        This clears the flags and the modulus. Only kept variables and constants live on.
        """
        unloading = self._effect(Op.FLAG, ["effects"], immediate=(1 << FLAGS) - 1)
        if self._register_owner is not None:
            self._unloading.append((self._register_owner, unloading))
        constants = {
            v: x for v, x in self.values.items() if x.is_constant and not v.assignment.kept
        }
        self.values = {v: x for v, x in self.values.items() if v not in constants}
        narrow = self.machine.has_two_widths and not self._command_set.wide
        self._resize(Size.TAKE_NARROW if narrow else Size.TAKE)
        if self._shares_core and self._register_owner is None:
            if self._command_set not in self._has_size:
                self._has_size[self._command_set] = self.flag()
            with self.when(self._fits(self.block.inherit("overflow"))):
                self.set(self._has_size[self._command_set])
        self.values = constants
        return self._fits(self.block.inherit("overflow"))

    @statement
    def halved(self, *results: Variable) -> Iterator[None]:
        """Runs a `with` block at half the size, rounded up. Each new size needs a new modulus.

        Of the variables that the block sets, only `results` can be read afterwards.
        """
        for variable in results:
            variable.value, variable.assignment.partial = self.integer(0), True
        self._resize(Size.HALF)
        yield
        self._resize(Size.WHOLE)

    def load(self, slot: int, *, public: bool = False) -> tuple[Element, Condition]:
        """Returns the number in an operand slot, and the condition that it fits the size.

        The compiler takes the number to be below p. A larger one is safe only in comparisons, and
        in products with a fully reduced value.
        """
        return self._load(expect_integer("A slot", slot, 0, MAX_SLOTS - 1), public=public)

    def constant(self, value: int) -> tuple[Element, Condition]:
        """Like `load`, for a number that is built in. Only a core for one curve has their ROM."""
        if self.machine.field is None:
            raise refusal("Only a core for one curve has constants: load the number from a slot")
        expect_integer("A constant", value, 0, (1 << self.machine.max_bits) - 1)
        if value not in self._constants:
            if len(self._constants) == MAX_SLOTS:
                raise refusal(f"A core must have at most {MAX_SLOTS} constants")
            self._constants.append(value)
        return self._load(CONSTANT_SLOT + self._constants.index(value), public=True)

    def store(self, slot: int, value: Element) -> None:
        """Writes a reduced number to an operand slot, for the host to read."""
        expect_integer("A slot", slot, 0, MAX_SLOTS - 1)
        source = self._in_adders_bank(value)
        if source.bound > 1:
            raise refusal("A stored value must be reduced")
        self._effect(Op.STORE, ["effects", "bit_index"], source, immediate=slot)

    def random(self) -> list[Element]:
        """Spends the entropy pool, and returns `POOL_NUMBERS` random numbers of the size.

        If the pool is not full, the command ends in NO_ENTROPY.
        """
        self.require(Condition(Test.ENTROPY, "effects"), Outcome.NO_ENTROPY)
        numbers = [self._load(POOL_SLOT + n, public=False)[0] for n in range(POOL_NUMBERS)]
        self._effect(Op.CLEAR, ["effects"], immediate=POOL_SLOT)
        return numbers

    def use_modulus(self, p: Variable) -> None:
        """Makes the odd number in `p` the modulus. As after a call, only variables live on.

        The command ends in NO_CURVE if `p` is kept and has not been set since the reset, or if
        later code needs a field's constants that were prepared for another p or size.
        """
        if expect("A modulus", p, Variable).assignment.kept and p.assignment.owner is None:
            self.barrier()
            self.require(~self.compare(p.value, self.integer(0)).equal, Outcome.NO_CURVE)
        self._continue(Node(Op.MODULUS, Node(None, assignment=p.assignment)))
        if p.constants:
            (one, r_squared), unit = p.constants, self.integer(1)
            for plain in (one.value * unit, r_squared.value * unit * unit):
                self.require(
                    self.compare(self.reduce(plain, p.value), unit).equal, Outcome.NO_CURVE
                )
            for constant in p.constants:  # those of a larger p may be congruent, and too large
                self.require(self.compare(constant.value, 2 * p.value).less, Outcome.NO_CURVE)
            self.block.guards = one.assignment
            self.barrier()

    def _load(self, slot: int, *, public: bool) -> tuple[Element, Condition]:
        node = self._effect(Op.LOAD, ["effects", "bit_index", "overflow"], immediate=slot)
        node.bound, node.secret = 1, not public
        return self.element(node), self._fits(node)

    def _resize(self, size: Size) -> None:
        self._continue(Node(Op.SIZE, fields={"immediate": size.value}))

    def _effect(self, op: Op, writes: list[str], a: Node | None = None, **fields: Any) -> Node:
        return self.block.add(Node(op, a, fields=fields), writes=writes)

    def _fits(self, node: Node) -> Condition:
        return Condition(Test.OVERFLOW, "overflow", secret=node.secret, inverted=True, source=node)

    def _in_adders_bank(self, value: Element) -> Node:
        """Returns the value in the adder's bank, copying it there if it is a product.

        An instruction that reads an arbitrary word needs this, because the interlock on products
        covers only word 0.
        """
        node = an_element("A value", value).node()
        in_products = node.op is Op.MULTIPLY or (
            node.assignment and node.assignment.multiplier is not None
        )
        return self.block.copy(node) if in_products else node
