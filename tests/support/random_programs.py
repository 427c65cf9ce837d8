"""Writes a random program twice: for the compiler, and as plain Python on integers.

The plain text works on a `random_runs.Integers` named `s`. The programs use only the manual's API,
and `barrier`.
"""

from contextlib import contextmanager

LOADER, RESIZER, WORKERS = 24, 25, (26, 27)
HAZARDS = ("size", "require", "unset", "modulus")
"""Work just after `take_size`; a kept variable set near a `require`; a variable that some path
leaves unset; and arithmetic with no modulus."""

_HEAD = """\
def define(program):
    F, G = Field(program), Field(program)
    a, b, c = (program.variable(name) for name in "abc")
    u, k = program.variable("u", public=True), program.variable("k", kept=True)
    m, t = program.variable("m", multiplier=1), program.variable("t", bound=1)
    w = program.variable("w", bound=1, kept=True)
    flags = [program.flag(), program.flag()]"""


class Writer:
    """A program of four commands. `source` is for the compiler, and `plain` for Python.

    a, b, c, m and the public u are in the field F, and so is the kept k. t and the kept w are
    plain integers.
    """

    head = _HEAD
    factors = range(-3, 5)
    seeking = ("loop", "loop", "call", "pattern", "invert")
    """The kinds of statement that move the bit index."""

    def __init__(self, rng, hazards):
        self._rng, self._hazards = rng, hazards
        self._texts = [[self.head], ["def define(s):"]]
        self._depth, self._count = 1, 0
        self._routines, self._old, self._readable = [], [], "abcuk"
        for name in ("first", "second")[: rng.randrange(3)]:
            with self._nested(f"with program.routine() as {name}:", f"def {name}():"):
                self._statements(2, may_seek=True)
            self._routines.append(name)
        for code, body in {LOADER: self._loader, RESIZER: self._resizer}.items():
            self._command(code, body)
        for code in WORKERS:
            self._command(code, self._worker)
        self._line("", "return locals()")
        self.source, self.plain = ("\n".join(lines) for lines in self._texts)

    def _line(self, source, plain=""):
        for lines, text in zip(self._texts, (source, plain), strict=True):
            lines += ["    " * self._depth + text] * bool(text)

    @contextmanager
    def _nested(self, source, plain):
        self._line(source, plain)
        self._depth, self._old = self._depth + 1, []
        yield
        self._depth, self._old = self._depth - 1, []

    def _ends_elements(self, source, plain=""):
        self._line(source, plain)
        self._old = []

    def _barrier(self, unless=None):
        if unless not in self._hazards:
            self._ends_elements("program.barrier()")

    def _command(self, code, body):
        with self._nested(f"with program.command({code}):", f"def command{code}():"):
            body()

    def _take_size(self):
        self._line("program.require(program.take_size(), Outcome.BAD_SIZE)", "s.take_size()")
        self._barrier(unless="size")

    def _loader(self):
        self._take_size()
        for field, slot in (("G", "N"), ("F", "P")):
            load = f"{field}.p.value = {field}.load_odd(Slot.{slot}, Outcome.BAD_CURVE)"
            self._line(load, f"s.load_odd('{field}', '{slot}')")
            if "require" in self._hazards and self._rng.random() < 0.5:
                self._require_small()
            self._line(f"{field}.prepare()", f"s.prepare('{field}')")
        self._line("k.value, w.value = F.one.value, program.integer(1)", "s.k = s.w = 1")

    def _resizer(self):
        self._take_size()
        bits = self._rng.randrange(110, 160)
        pattern = f"program.shift(program.integer(1), {bits})", f"1 << {bits}"
        self._line(f"program.store(Slot.RESULT_X, {pattern[0]})", f"s.store('X', {pattern[1]})")
        self._line("program.store(Slot.RESULT_Y, w.value)", "s.store('Y', s.w)")

    def _worker(self):
        rng = self._rng
        if rng.random() < 0.2:
            self._take_size()
        if "modulus" not in self._hazards or rng.random() < 0.7:
            self._line("program.use_modulus(F.p)", "s.use_modulus('F')")
        self._line("u.value = F.load(Slot.X, Outcome.BAD_OPERAND)", "s.u = s.load_reduced('X')")
        self._barrier()
        self._line("key, fits = program.load(Slot.KEY)")
        self._line("program.require(fits, Outcome.BAD_SCALAR)", "key = s.load('KEY', 'BAD_SCALAR')")
        self._line("a.value = F.enter(key)", "s.a = key")
        self._readable = "auk"
        for name in "bc":
            if "unset" in self._hazards and rng.random() < 0.4:
                with self._nested(*self._when(may_seek=True)):
                    self._assign(name)
            else:
                self._assign(name)
            self._readable += name
        self._statements(3, may_seek=True)
        for slot, total in (("X", "a + 2 * b - c"), ("Y", "u + 3 * k")):
            source, plain = self._spelled(total)
            store = f"program.store(Slot.RESULT_{slot}, F.leave({source}))"
            self._line(store, f"s.store('{slot}', ({plain}) % s.p['F'])")

    def _spelled(self, formula):
        words = formula.split()
        return [
            " ".join(style.format(word) if word.isalpha() else word for word in words)
            for style in ("{}.value", "s.{}")
        ]

    def _atom(self, public):
        old = [name for name, is_public in self._old if is_public or not public]
        if old and self._rng.random() < 0.4:
            return [self._rng.choice(old)] * 2
        return self._spelled(self._rng.choice("uk" if public else self._readable))

    def _sum(self, public):
        forms = ["{x}", "{x} + {y}", "{x} - {y}", "{n} * {x} - {y}", "-{x}"]
        forms += ["{x} * {n}", "{x} + {n}", "{n} - {x}"]
        form, n = self._rng.choice(forms), self._rng.choice(self.factors)
        pairs = zip(self._atom(public), self._atom(public), strict=True)
        return [f"({form.format(x=x, y=y, n=n)})" for x, y in pairs]

    def _value(self, public):
        """Below 2p, as a variable needs."""
        if self._rng.random() < 0.25:
            return self._atom(public)
        (x, plain_x), (y, plain_y) = self._sum(public), self._sum(public)
        return f"{x} * {y}", f"{plain_x} * {plain_y} % s.p['F']"

    def _condition(self, *, public, may_seek):
        kind = self._rng.choice(["flag", "less", "zero"] + ["odd"] * may_seek)
        (x, plain_x), (y, plain_y) = self._sum(public), self._sum(public)
        n, p = self._rng.randrange(2), "s.p['F']"
        source, plain = {
            "flag": (f"flags[{n}]", f"s.flags[{n}]"),
            "less": (
                f"program.compare(F.leave({x}), F.leave({y})).less",
                f"{plain_x} % {p} < {plain_y} % {p}",
            ),
            "zero": (f"F.all_zero({x})", f"{plain_x} % {p} == 0"),
            "odd": (f"program.is_odd(F.leave({x}))", f"{plain_x} % {p} % 2"),
        }[kind]
        return (f"~{source}", f"not ({plain})") if self._rng.random() < 0.5 else (source, plain)

    def _when(self, may_seek):
        source, plain = self._condition(public=True, may_seek=may_seek)
        return f"with program.when({source}) as otherwise{self._depth}:", f"if {plain}:"

    def _assign(self, name):
        source, plain = self._value(public=name in "uk")
        self._line(f"{name}.value = {source}", f"s.{name} = {plain}")

    def _require_small(self):
        self._line("y, _ = program.load(Slot.Y, public=True)")
        check = "program.compare(y, program.integer(100)).less"
        self._line(f"program.require({check}, Outcome.BAD_POINT)", "s.require_small()")

    def _statements(self, most, *, may_seek):
        """Inside a loop, which the bit index counts, nothing may move the bit index."""
        kinds = ["assign", "swap", "old", "keep", "keep", "require", "select", "flag", "product"]
        kinds += ["modulus"] + ["branch"] * 2 * (self._depth < 4)
        if may_seek:
            kinds += self.seeking
        for _ in range(self._rng.randint(1, 2 * most)):
            getattr(self, f"_write_{self._rng.choice(kinds)}")(may_seek)

    def _write_assign(self, _):
        self._assign(self._rng.choice("abcu"))

    def _write_swap(self, _):
        x, y = self._rng.sample(self._rng.choice(["abc", "uk"]), 2)
        self._barrier(unless="require")
        self._line(f"{x}.value, {y}.value = {y}.value, {x}.value", f"s.{x}, s.{y} = s.{y}, s.{x}")
        self._barrier(unless="require")

    def _write_old(self, _):
        public, self._count = self._rng.random() < 0.5, self._count + 1
        self._line(*(f"old{self._count} = {text}" for text in self._value(public)))
        self._old.append((f"old{self._count}", public))

    def _write_keep(self, may_seek):
        for step in self._rng.choices(["set", "require", "old"], k=3):
            if step == "set":
                self._barrier(unless="require")
                self._assign("k")
                self._barrier(unless="require")
            else:
                getattr(self, f"_write_{step}")(may_seek)

    def _write_require(self, may_seek):
        if may_seek and self._rng.random() < 0.8:
            return self._require_small()
        source, plain = self._condition(public=False, may_seek=may_seek)
        self._line(f"program.require({source}, Outcome.BAD_NONCE)", f"s.require({plain})")

    def _write_select(self, may_seek):
        name, (test, plain) = (
            self._rng.choice("abc"),
            self._condition(public=False, may_seek=may_seek),
        )
        (x, plain_x), (y, plain_y) = self._value(False), self._value(False)
        choice = f"{name}.value = program.select({test}, {x}, {y})"
        self._line(choice, f"s.{name} = {plain_x} if {plain} else {plain_y}")

    def _write_flag(self, _):
        n, level = self._rng.randrange(2), self._rng.random() < 0.7
        self._line(f"program.set(flags[{n}], {level})", f"s.flags[{n}] = {level}")

    def _write_product(self, _):
        self._barrier()
        self._line("m.value = a.value * u.value", "s.m = s.a * s.u")
        self._barrier()
        self._line("b.value = m.value * (m.value - c.value)", "s.b = s.m * (s.m - s.c) % s.p['F']")

    def _write_modulus(self, _):
        source, plain = self._sum(False)
        self._line(f"t.value = F.leave({source})", f"s.t = {plain} % s.p['F']")
        self._ends_elements("program.use_modulus(G.p)", "s.use_modulus('G')")
        self._line("g = G.enter(t.value)")
        self._line("t.value = G.leave(g * g - g)", "s.t = (s.t * s.t - s.t) % s.p['G']")
        self._ends_elements("program.use_modulus(F.p)", "s.use_modulus('F')")
        self._line("c.value = F.enter(t.value)", "s.c = s.t")

    def _write_branch(self, may_seek):
        with self._nested(*self._when(may_seek)):
            self._statements(1, may_seek=may_seek)
            if self._rng.random() < 0.5:
                self._depth -= 1
                self._ends_elements(f"    otherwise{self._depth}()", "else:")
                self._depth += 1
                self._statements(1, may_seek=may_seek)

    def _write_loop(self, _):
        """A few times down to bit 0, or up over all the bits of an integer."""
        self._line("program.seek(Target.START)")
        if self._rng.random() < 0.7:
            times = self._rng.randint(1, 4)
            self._line(f"program.step(Step.UP, {times})")
            loop = "with program.repeat(until=program.at_start):", f"for _ in range({times}):"
            with self._nested(*loop):
                self._line("program.step(Step.DOWN)")
                self._statements(1, may_seek=False)
            return
        self._line("t.value = F.leave(b.value)", "s.t = s.b % s.p['F']")
        with self._nested(
            "with program.repeat(until=program.past_size):", "for i in range(s.size):"
        ):
            (x, plain_x), (y, plain_y) = self._value(False), self._value(False)
            choice = f"a.value = program.select(program.read_bit(t.value, Step.UP), {x}, {y})"
            self._line(choice, f"s.a = {plain_x} if s.t >> i & 1 else {plain_y}")

    def _write_call(self, may_seek):
        if not self._routines:
            return self._write_assign(may_seek)
        name = self._rng.choice(self._routines)
        self._ends_elements(f"program.call({name})", f"{name}()")

    def _write_pattern(self, _):
        self._barrier(unless="require")
        self._line("w.value = F.leave(u.value)", "s.w = s.u % s.p['F']")
        self._barrier(unless="require")

    def _write_invert(self, _):
        plain = "s.c = pow(s.a, s.p['F'] - 2, s.p['F'])"
        self._ends_elements("c.value = F.invert(a.value)", plain)
