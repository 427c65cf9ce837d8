"""Proves that the words of one product are a·b/R modulo a fixed p, and within their bound."""

from fractions import Fraction

from .algebra.polynomials import ONE, Polynomial, combine, multiply, substitute
from .algebra.values import Value
from .refusal import NotProvedError, Place
from .signed.affine import Case
from .signed.operators import SignedOperators
from .symbols import Pair, Symbols


def prove_signed_product(
    symbols: Symbols, product: list[Value], pair: Pair, port: Place
) -> Fraction:
    """Shows that T·R ≡ a·b modulo p, and bounds T. Returns the most that T/p can be.

    T·R − a·b is a polynomial, in which nearly every coefficient is a multiple of p. The rest are
    bits that the design drops. Each must be a constant, in each case of the last narrow value that
    chose between data, such as the sign before a final correction.
    """
    unit, operators, p = symbols.unit, symbols.operators, symbols.unit.fixed_modulus
    assert isinstance(operators, SignedOperators)
    assert p is not None
    total, integers = symbols.number(product), operators.integers
    wanted = multiply(symbols.number(pair.a), symbols.number(pair.b))
    found = substitute(total, integers.products.get)
    rest = combine((unit.radix(symbols.words), found), (-1, wanted))
    rest = {monomial: c for monomial, c in sorted(rest.items()) if c % p}
    if any(len(monomial) > 1 for monomial in rest):
        raise NotProvedError("The product is not made of a·b and a multiple of the modulus", port)

    greatest = 0
    for zero in _conditions(operators, pair):
        case = Case(integers, zero)
        if sum(c * _constant(case, operators, m[0]) if m else c for m, c in rest.items()) % p:
            raise NotProvedError("The product is off by a constant", port)
        greatest = max(greatest, case.bounds(total)[1])
    if greatest >= unit.product_bound(p):
        raise NotProvedError(f"A product may exceed its stated bound for the modulus {p:#x}", port)
    return Fraction(greatest, p)


def _conditions(operators: SignedOperators, pair: Pair) -> list[Polynomial]:
    """Returns linear forms of which, for any operands, at least one is zero."""
    for index in reversed(operators.indices):
        if index.support == pair.support:
            cases = range(index.least, index.most + 1)
            return [combine((1, index.polynomial), (-case, ONE)) for case in cases]
    return [{}]


def _constant(case: Case, operators: SignedOperators, number: int) -> int:
    """Returns the one value that a variable has in a case, and notes it there."""
    least, most = case.bounds({(number,): 1})
    if least < most:  # if they cross, the case never occurs
        variable = operators.values.variables[number]
        if number in operators.integers.quotients:
            reason = "A carry or other high bits of a value are lost or misplaced, and may vary"
        elif variable.given:
            reason = "The product is not made of a·b and a multiple of the modulus"
        else:
            reason = "An operation on data is beyond the method"
        raise NotProvedError(reason, variable.value.place)
    case.constants[number] = most
    return most
