"""The variables that stand for moduli and operands, at one size."""

from dataclasses import dataclass

from ..multipliers.interface import Multiplier
from .algebra.operators import Operators
from .algebra.polynomials import ONE, Polynomial, combine, joined, variables_of
from .algebra.values import Value
from .algebra.vectors import Vector
from .signed.operators import SignedOperators


@dataclass(frozen=True)
class Modulus:
    """A symbolic odd modulus p of up to `modulus_bits` bits, and p′ = −1/p modulo a word."""

    words: list[Value]
    support: int
    inverse: Value | None = None


@dataclass(frozen=True)
class Pair:
    """Symbolic operands: any two numbers that fit the ports or, with signed limbs, the bound."""

    a: list[Value]
    b: list[Value]
    support: int


class Symbols:
    """Gives a `Modulus` for each context and a `Pair` for each tag, and spots p′ in the design."""

    def __init__(self, unit: Multiplier, words: int) -> None:
        self.unit, self.words = unit, words
        self.operators = SignedOperators() if unit.has_signed_limbs else Operators()
        self._pairs: dict[int, Pair] = {}
        self.moduli = [self._modulus() for _ in range(unit.contexts)]
        self.operators.recognise = self._recognise

    def pair(self, tag: int) -> Pair:
        """Returns the operands of the product that currently has `tag`."""
        if tag not in self._pairs:
            unit, support = self.unit, self.operators.new_support()
            limits = [(1 << unit.word_bits) - 1] * self.words
            if unit.has_signed_limbs and unit.fixed_modulus:
                most = unit.operand_bound(unit.fixed_modulus) - 1
                limits[-1] = min(limits[-1], most >> unit.word_bits * (self.words - 1))
            a, b = ([self.operators.values.input(n, support) for n in limits] for _ in range(2))
            self._pairs[tag] = Pair(a, b, support)
        return self._pairs[tag]

    def number(self, words: list[Value]) -> Polynomial:
        """Returns the polynomial of a number that is made of `words`, least significant first."""
        return joined((word.polynomial for word in words), self.unit.word_bits)

    def _modulus(self) -> Modulus:
        values, width = self.operators.values, self.unit.word_bits
        support, radix = self.operators.new_support(), 1 << width
        fixed = self.unit.fixed_modulus
        most = fixed or (1 << self.unit.modulus_bits(self.words)) - 1
        limits = [(most >> width * index) % radix for index in range(self.words)]
        if fixed:
            return Modulus([values.constant(word) for word in limits], support)
        words = [values.input(limit, support, odd=not at) for at, limit in enumerate(limits)]
        low = words[0]
        if low.least == low.most:
            return Modulus(words, support)
        # By definition, p·p′ + 1 is a whole number of words.
        samples = [pow(-p, -1, radix) for p in low.samples]
        inverse = values.variable((1, radix - 1), samples, support, given=True)
        values.variables[-1].odd = True
        samples = [p * i + 1 >> width for p, i in zip(low.samples, samples, strict=True)]
        above = values.variable((0, radix - 1), samples, support, given=True)
        (x,), (y,) = variables_of(low.polynomial), variables_of(inverse.polynomial)
        self.operators.lemmas.learn_product(x, y, combine((radix, above.polynomial), (-1, ONE)))
        return Modulus(words, support, inverse)

    def _recognise(self, vector: Vector, width: int) -> Vector:
        if width == self.unit.word_bits and vector.known:
            for modulus in self.moduli:
                inverse = modulus.inverse
                if inverse is None or vector.support != modulus.support:
                    continue
                alike = all(vector.sample(i) == sample for i, sample in enumerate(inverse.samples))
                if alike and self._inverts(vector, modulus.words[0]):
                    return self.operators.vectors.of(inverse, width)
        return vector

    def _inverts(self, vector: Vector, p: Value) -> bool:
        """Returns whether 1 + p·`vector` is a multiple of a word, shown a bit at a time."""
        values, vectors = self.operators.values, self.operators.vectors
        rest = values.one
        for position in range(self.unit.word_bits):
            bit = vectors.read(vectors.slice(vector, position, 1))
            low, rest = self.operators.cutter.cut(
                values.add(rest, values.select(bit, p, values.zero)), 1
            )
            if low is not values.zero:
                return False
        return True
