"""The netlist's operators, applied to symbolic bit vectors."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from operator import sub
from typing import Any

from ..refusal import Place
from .cuts import Cutter
from .lemmas import Lemmas
from .polynomials import combine, multiply
from .values import SAMPLES, Value, Values
from .vectors import Vector, Vectors

_MOST_TERMS = 1024


class _Site(dict):
    """An operator at one place in the design, which computes each result only once."""

    def __init__(self, operators: "Operators", compute: Callable[..., Vector]) -> None:
        self._operators = operators
        self._compute = compute

    def __missing__(self, inputs: tuple) -> Vector:
        operators = self._operators
        earlier, operators.named = operators.named, 0
        result = self._compute(*inputs)
        if not operators.named:
            self[inputs] = result
        operators.named |= earlier
        return result


class Operators:
    """All the algebra of one proof.

    An unknown input makes a result unknown, with one exception. Unknown bits that are added to a
    known value get a variable as their name, since they may cancel later.

    Attributes
    ----------
    cycle : int
        The current cycle, which is noted in each new value.
    named : int
        The support of the variables that have just been given as names. The caller must forget
        whatever they stood for before, and clear this.
    recognise : function
        Sees each vector of several parts with its width, and may return an equal one.
    """

    def __init__(self) -> None:
        self.values = Values()
        self.lemmas = Lemmas(self.values)
        self.cutter = Cutter(self.values, self.lemmas)
        self.vectors = Vectors(self.values, self.cutter)
        self.cycle = self.named = self._groups = 0
        self.recognise: Callable[[Vector, int], Vector] = lambda vector, width: vector
        self._names: dict[tuple, tuple[int, list[Vector]]] = {}

    def new_support(self) -> int:
        """Returns a fresh bit for `Value.support`, which stands for a new group of inputs."""
        self._groups += 1
        return 1 << self._groups - 1

    def gatherer(self, cuts: Sequence[Sequence[int]], width: int) -> dict[tuple, Vector]:
        """Returns a memoised function that joins fixed bits and a vector for each of `cuts`."""

        def gather(fixed: int, *sources: Vector) -> Vector:
            slices: Any = ((source, *cut) for source, cut in zip(sources, cuts, strict=True))
            vector = self.vectors.gather(fixed, slices)
            return self.recognise(vector, width) if len(cuts) > 1 else vector

        return _Site(self, gather)

    def operator(self, node: Any, mask: int) -> dict[tuple, Vector]:
        """Returns a memoised function from a node's input vectors to its result under `mask`."""
        names = "xyz"[: len(node.inputs)]
        on_numbers = eval(f"lambda {', '.join(names)}: ({node.expression(*names)}) & {hex(mask)}")

        def operate(*inputs: Vector) -> Vector:
            if not any(vector.parts for vector in inputs):
                return self.vectors.make(on_numbers(*(vector.fixed for vector in inputs)))
            self.values.place = Place(node.name, self.cycle)
            return self._apply(node, mask, on_numbers, *inputs)

        return _Site(self, operate)

    def _apply(
        self, node: Any, mask: int, on_numbers: Callable[..., int], *inputs: Vector
    ) -> Vector:
        if (result := self._understood(node, mask, *inputs)) is not None:
            return result
        if not all(vector.known for vector in inputs):
            return self.vectors.unknown(node.width)
        samples = [on_numbers(*(v.sample(i) for v in inputs)) for i in range(SAMPLES)]
        support = inputs[0].support | inputs[1].support | inputs[-1].support
        return self.vectors.of(self.values.variable((0, mask), samples, support), node.width)

    def _understood(self, node: Any, mask: int, x: Vector, *others: Vector) -> Vector | None:
        values, vectors, read = self.values, self.vectors, self.vectors.read
        kind, width, y = node.kind, node.width, (x, *others)[min(1, len(others))]
        match kind:
            case "+" | "*":
                return self._add(node, x, y) if kind == "+" else self._multiply(width, x, y)
            case "~":
                return self._bitwise("^", width, x, vectors.make(mask))
            case "&" | "|" | "^":
                return self._bitwise(kind, width, x, y)
            case "u>>" if not y.parts:
                return vectors.slice(x, y.fixed, width)
            case "<<" if not y.parts:
                return vectors.gather(0, [(x, 0, width - y.fixed, y.fixed)] * (y.fixed < width))
            case "m" if not x.parts or y is others[1]:
                return y if x.fixed else others[1]
        if not all(vector.known for vector in (x, *others)):
            return None
        match kind:
            case "m":
                return vectors.of(values.select(read(x), *map(read, others)), width)
            case "-":
                return vectors.of(
                    values.add(read(x), values.complement(1 << width, read(y))), width
                )
            case "!=" if not y.width:  # only zero gives no carry when all ones are added
                total = values.add(read(x), values.constant((1 << x.width) - 1))
                return vectors.make(0, [(0, 1, total, x.width)])
        return None

    def _add(self, node: Any, x: Vector, y: Vector) -> Vector:
        vectors = self.vectors
        if not (x.width and y.width):
            return x if x.width else y
        if not (x.known and y.known):
            if not x.support | y.support:
                return vectors.unknown(min(node.width, max(x.width, y.width) + 1))
            x, y = self._name(id(node), x, y)
        return vectors.of(self.values.add(vectors.read(x), vectors.read(y)), node.width)

    def _name(self, site: int, *inputs: Vector) -> list[Vector]:
        if (key := (site, *inputs)) not in self._names:
            support = self.new_support()

            def named(vector: Vector) -> Vector:
                parts = (
                    (position, length, value or self._anything(length, support), start)
                    for position, length, value, start in vector.parts
                )
                return self.vectors.make(vector.fixed, parts)

            self._names[key] = support, [named(vector) for vector in inputs]
        self.named |= self._names[key][0]
        return self._names[key][1]

    def _anything(self, width: int, support: int) -> Value:
        value = self.values.input((1 << width) - 1, support)
        self.cutter.remember(value)
        return value

    def _multiply(self, width: int, x: Vector, y: Vector) -> Vector | None:
        for one, other in ((x, y), (y, x)):
            if not one.parts and one.fixed < 2:
                return other if one.fixed else one
        if not (x.known and y.known):
            return self.vectors.unknown(min(width, x.width + y.width))
        first, second = self.vectors.read(x), self.vectors.read(y)
        if len(first.polynomial) * len(second.polynomial) > _MOST_TERMS:
            return None
        return self.vectors.of(self.values.multiply(first, second), width)

    def _bitwise(self, kind: str, width: int, x: Vector, y: Vector) -> Vector | None:
        vectors = self.vectors
        if kind != "&" and not (x.width and y.width):
            return x if x.width else y
        if kind == "|" and (either := self._either(x, y)):
            return vectors.of(either, width)
        ends = {0, width}
        for vector in (x, y):
            ends.update(end for at, length, *_ in vector.parts for end in (at, at + length))
            changes = vector.fixed ^ vector.fixed << 1
            ends.update(bit for bit in range(changes.bit_length()) if changes >> bit & 1)
        slices = []
        for start, stop in pairwise(sorted(ends)):
            pair = (vectors.slice(vector, start, stop - start) for vector in (x, y))
            if (result := self._stretch(kind, stop - start, *pair)) is None:
                return None
            slices.append((result, 0, stop - start, start))
        return vectors.gather(0, slices)

    def _either(self, x: Vector, y: Vector) -> Value | None:
        """Returns x | y as a sum, if two bits that are never both set select x and y. Else None."""
        if not (x.parts and y.parts and all(v and v.gate for _, _, v, _ in x.parts + y.parts)):
            return None
        first, second = self.vectors.read(x), self.vectors.read(y)
        if not (first.gate and second.gate):
            return None
        if not self.lemmas.zero(multiply(first.gate.polynomial, second.gate.polynomial)):
            return None
        total = self.values.add(first, second)
        total.most = min(total.most, max(first.most, second.most))
        return total

    def _stretch(self, kind: str, width: int, x: Vector, y: Vector) -> Vector | None:
        """Applies a bitwise operator to a range in which each input is zeros, ones or one part."""
        values, vectors = self.values, self.vectors
        x, y = (x, y) if x.parts else (y, x)
        if not y.parts and (kind != "^" or not y.fixed):
            return x if bool(y.fixed) == (kind == "&") else y
        if not (x.known and y.known):
            return vectors.unknown(width)
        if not y.parts:
            return vectors.of(values.complement(y.fixed, vectors.read(x)), width)
        if width > 1:
            return None
        total = values.add(vectors.read(x), vectors.read(y))
        if kind == "|":  # the sum, less its carry
            both = self.cutter.cut(total, 1)[1]
            either = combine((1, total.polynomial), (-1, both.polynomial))
            total = values.make(
                either, (0, 1), map(sub, total.samples, both.samples), total.support
            )
        return vectors.make(0, [(0, 1, total, int(kind == "&"))])
