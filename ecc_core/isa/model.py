"""The instruction-level model: microcode on Python integers. It shares no code with the RTL."""

from collections import defaultdict
from collections.abc import Callable
from types import SimpleNamespace

from fpmm import Multiplier
from fpmm.inverter.model import model as divsteps
from fpmm.radix2 import model as radix2

from ..abi import MIN_BITS, WINDOW_WORD_BITS, Outcome
from .encoding import (
    BIAS_SHIFT,
    CONSTANT_SLOT,
    FAILURE_ENTRY,
    FLAG_TESTS,
    FLAGS,
    FROM_BASE,
    MAX_PAGES,
    PAGE_REGISTERS,
    POOL_NUMBERS,
    POOL_SLOT,
    RECODERS,
    REFUSE_ENTRY,
    REGISTERS,
    SUCCESS_ENTRY,
    TAKING,
    TO_BASE,
    Constant,
    Index,
    Op,
    Recoder,
    Size,
    Step,
    Target,
    Test,
    decode,
)
from .field_model import FieldModel
from .machine import Machine, Microcode


class _Window:
    """A sliding window, whose `digit` is the sum of the differences of neighbouring bits so far."""

    def __init__(self, bits: int) -> None:
        self._bits = bits
        self._read = self._length = self.digit = 0
        self.due = False

    def slide(self, bit: int) -> None:
        self._read = read = 2 * self._read + bit
        here, *below = ((read >> n & 1) - (read >> n + 1 & 1) for n in range(self._bits, -1, -1))
        self.digit = 2 * self.digit + here
        self._length += self.digit != 0
        self.due = self.digit != 0 and not any(below[: self._bits + 1 - self._length])

    def take(self) -> int:
        digit, self.digit, self._length, self.due = self.digit, 0, 0, False
        return digit


class Interpreter:
    """Runs microcode on Python integers, an instruction at a time."""

    def __init__(
        self, machine: Machine, microcode: Microcode, multiplier: Multiplier | None = None
    ) -> None:
        self._multiplier = multiplier  # only where its products differ from Montgomery's
        self._machine = machine
        self._microcode = microcode
        self._code = [SimpleNamespace(**decode(word)) for word in microcode.words]
        arithmetic = {
            Op.MULTIPLY: self._multiply,
            Op.ADD: self._add,
            Op.COMPARE: self._compare,
            Op.SELECT: self._select,
            Op.MOVE: self._move,
        }
        for i in self._code:  # these are nearly all that runs, so they skip the decoding
            i.perform = arithmetic.get(i.op)
            i.biased, i.plus_one = i.constant is Constant.BIAS, i.constant is Constant.ONE
        self.size = machine.max_bits
        self.slots: dict[int, int] = defaultdict(int)
        self.registers: dict[int, int] = defaultdict(int)
        self.trace: list[int] = []
        self.field = FieldModel(machine.field, microcode.kernels) if machine.field else None
        self._position = self._digit = self._entry = self._modulus = self._inverse = 0
        self._negative = self._zero = self._overflow = False
        self._flags = self._stride = self._last_read = self._inverted = 0
        self._page = self._base = 0
        self._windows: dict[Recoder, _Window] = defaultdict(lambda: _Window(machine.window_bits))
        self._whole = machine.max_bits
        self._spare, self._swapped = (MIN_BITS, 0), False
        self._resize(machine.max_bits)

    def fill_pool(self, draw: Callable[[int], int]) -> None:
        """Fills the entropy pool. `draw(bits)` gives a random number."""
        for number in range(POOL_NUMBERS):
            self.slots[POOL_SLOT + number] = draw(self._machine.max_bits)

    def run(self, command: int) -> Outcome:
        """Runs one command to its end, and returns its outcome."""
        address = REFUSE_ENTRY + (command if command in self._microcode.definitions else 0)
        stack, outcome = [], Outcome.NONE
        self.trace = []
        while True:
            self.trace.append(address)
            i = self._code[address]
            address += 1
            if i.perform:
                i.perform(i)
                continue
            match i.op:
                case Op.HALT:
                    if self._holds(i):
                        outcome = Outcome(i.immediate)
                        address = SUCCESS_ENTRY if outcome is Outcome.SUCCESS else FAILURE_ENTRY
                case Op.RUN | Op.IMPORT | Op.EXPORT:
                    self._use_field_unit(i)
                case Op.END:
                    if self.field:
                        self.field.drain()
                    return outcome
                case Op.JUMP:
                    address = i.immediate if self._holds(i) else address
                case Op.CALL:
                    stack.append(address)
                    address = i.immediate
                case Op.RETURN:
                    address = stack.pop()
                case _:
                    self._arrange(i)

    def _resize(self, bits: int) -> None:
        self._bits = bits
        self._words = self._machine.words(bits)
        self._register_bits = self._words * self._machine.word_bits
        self._mask = (1 << self._register_bits) - 1

    def _holds(self, i: SimpleNamespace) -> bool:
        match i.test:
            case Test.NEGATIVE:
                value = self._negative
            case Test.ZERO:
                value = self._zero
            case Test.BIT:
                value = self._digit % 2 == 1
            case Test.DIGIT_POSITIVE:
                value = self._digit >= self._machine.table_entries
            case Test.AT_START:
                value = self._position == 0
            case Test.AT_WORD_START:
                value = self._position % self._machine.word_bits == 0
            case Test.PAST_SIZE:
                value = self._position >= self._bits
            case Test.ENTRY_ZERO:
                value = self._entry == 0
            case Test.ENTROPY:
                value = all(POOL_SLOT + n in self.slots for n in range(POOL_NUMBERS))
            case Test.WIDE:
                value = self._bits > self._machine.narrow_bits
            case Test.SWAPPED:
                value = self._swapped
            case Test.OVERFLOW:
                value = self._overflow
            case Test.FIRST_DUE | Test.SECOND_DUE:
                value = any(w.due for r, w in self._windows.items() if RECODERS[r] is i.test)
            case Test.PAUSE:
                value = self._position == 0 or any(w.due for w in self._windows.values())
            case Test.ALWAYS:
                value = True
            case flag:
                value = self._flags >> FLAG_TESTS.index(flag) & 1 == 1
        return value != i.invert

    def _multiply(self, i: SimpleNamespace) -> None:
        a, b = self._read(i.a), self._read(i.b)
        if self._multiplier:
            self._write(i.d, self._multiplier.model(a, b, self._modulus, words=self._words))
            return
        product = a * b
        quotient = product * self._inverse & self._mask
        self._write(i.d, (product + quotient * self._modulus) >> self._register_bits)

    def _add(self, i: SimpleNamespace) -> None:
        a, b = i.scale * self.registers[i.a], i.use_b * self.registers[i.b]
        constant = self._modulus << BIAS_SHIFT if i.biased else i.plus_one
        if i.constant is Constant.INVERSE:
            constant, self._inverted = self._inverted, 0
        self._write(i.d, constant + (-a if i.subtract_a else a) + (-b if i.subtract_b else b))

    def _compare(self, i: SimpleNamespace) -> None:
        self._add(i)
        self._negative, self._zero = self._read(i.d) > self._mask // 2, self._read(i.d) == 0

    def _select(self, i: SimpleNamespace) -> None:
        self._write(i.d, self._read(i.a if self._holds(i) else i.b))

    def _move(self, i: SimpleNamespace) -> None:
        offset = self._offset(i.index)
        if i.paged:  # the pages follow the other registers
            assert self._page < self._machine.pages
            offset += REGISTERS + PAGE_REGISTERS * self._page
        self._write(i.d + offset * i.index_d, self._read(i.a + offset * (1 - i.index_d)))

    def _offset(self, index: Index) -> int:
        entries = self._machine.table_entries
        if index is Index.DIGIT:
            return abs(2 * self._digit - (2 * entries - 1)) // 2
        if index is Index.NONE:
            return 0
        return self._entry if index is Index.ENTRY else entries - 1 - self._entry

    def _use_field_unit(self, i: SimpleNamespace) -> None:
        field = self.field
        assert field is not None
        if i.op is Op.RUN:
            offsets = {index: self._offset(index) for index in Index}
            field.run(i.immediate, holds=self._holds(i), offsets=offsets, page=self._page)
        elif i.op is Op.IMPORT:
            field.take(i.immediate, self._read(i.a))
        else:
            self._write(i.d, field.give())

    def _read(self, number: int) -> int:
        return self.registers[number] & self._mask

    def _write(self, number: int, value: int) -> None:
        """Writes a register, and leaves its words above the size as they are."""
        old = self.registers[number]
        self.registers[number] = old ^ (old ^ value) & self._mask

    def _arrange(self, i: SimpleNamespace) -> None:
        machine, a = self._machine, self._read(i.a)
        transferred = 1 << -(-self._bits // WINDOW_WORD_BITS) * WINDOW_WORD_BITS
        slot = i.immediate
        match i.op:
            case Op.BIT:
                self._last_read = self._last_read + self._stride if i.leap else self._position
                bit = self._last_read >= 0 and a >> self._last_read & 1
                self._digit = (2 * self._digit + bit) % 2**machine.window_bits
                if i.recoder is not Recoder.NONE:
                    self._windows[i.recoder].slide(bit)
            case Op.DIGIT:
                self._digit = (self._windows[i.recoder].take() + 2**machine.window_bits) // 2
            case Op.MARK:
                self._stride = self._position
            case Op.PAGE:
                self._page = i.immediate % MAX_PAGES + self._base * bool(i.immediate & FROM_BASE)
                self._base = self._page if i.immediate & TO_BASE else self._base
            case Op.INVERT:
                self._inverted = (
                    radix2.inverse(a, self._read(i.b), machine.max_bits)
                    if machine.field
                    else divsteps(a, self._read(i.b), self._bits)
                )
            case Op.START_PRODUCT:
                self._inverted = radix2.product(a, self._read(i.b), self._modulus, self._words)
            case Op.SEEK:
                self._digit, self._entry = 1, 0
                self._windows.clear()
                self._seek(Target(i.immediate))
            case Op.SIZE:
                self._change_size(Size(i.immediate))
            case Op.EXTEND:
                self.registers[i.d] &= self._mask
            case Op.LOAD:
                constants = self._microcode.constants
                given = (
                    self.slots[slot] if slot < CONSTANT_SLOT else constants[slot - CONSTANT_SLOT]
                )
                excess, value = divmod(given % transferred, 1 << self._bits)
                self._overflow = excess != 0
                self._write(i.d, value)
            case Op.STORE:
                kept = self.slots[slot] // transferred * transferred
                self.slots[slot] = kept + a % (1 << self._bits)
            case Op.CLEAR if slot == POOL_SLOT:
                for n in range(POOL_NUMBERS):
                    self.slots.pop(POOL_SLOT + n, None)
            case Op.CLEAR:
                self.slots[slot] = 0
            case Op.MODULUS:
                self._modulus, self._inverse = a, -pow(a, -1, 1 << self._register_bits)
            case Op.FLAG:
                value, mask = divmod(i.immediate, 1 << FLAGS)
                self._flags = self._flags & ~mask | mask * value
        self._position += (i.step is Step.UP) - (i.step is Step.DOWN)
        self._entry = (self._entry + (i.step is Step.ENTRY)) % machine.table_entries

    def _change_size(self, size: Size) -> None:
        narrow = self._machine.narrow_bits
        if size in TAKING:
            limit = narrow if size is Size.TAKE_NARROW else self._machine.max_bits
            self._overflow = not MIN_BITS <= self.size <= limit
            if not self._overflow:
                self._whole = self.size
            elif size is Size.TAKE_NARROW:
                self._whole = narrow
        if size is Size.SWAP:
            old, self._swapped = (min(self._whole, narrow), self._stride), not self._swapped
            (self._whole, self._stride), self._spare = self._spare, old
        self._resize({Size.HALF: -(-self._whole // 2), Size.NARROW: narrow}.get(size, self._whole))

    def _seek(self, target: Target) -> None:
        window_bits = self._machine.window_bits
        if target is Target.START:
            self._position = 0
        elif target in (Target.TOP, Target.LARGEST):
            self._position = -(-self._bits // window_bits) * window_bits - 1
        elif target is Target.WORDS:
            self._position, self._entry = divmod(self._words, self._machine.table_entries)
        elif target is Target.STRIDE:
            self._position = self._stride
        else:
            self._position = self._register_bits - 1
