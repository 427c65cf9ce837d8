"""Amaranth's operators, of any width, as statements on limbs."""

from collections.abc import Sequence

from .limbs import LIMB_BITS, ONE, ZERO, Limbs, chosen, masked, number

Nets = Sequence[int]
Result = tuple[list[str], int]
"""An operator's result: C++ expressions, and the number of bits that each holds."""

_SUM_BITS = 63  # which leave room for a carry
_PRODUCT_BITS = 32
_SHIFT_BITS = 31


class UntranslatableError(Exception):
    """The design has something that only CXXRTL simulates."""


def operate(code: Limbs, operator: str, inputs: Sequence[Nets]) -> Result:
    """Returns the result of one of the netlist's operators."""
    match operator, *inputs:
        case "m", choice, a, b:
            pairs = zip(code.split(a), code.split(b), strict=True)
            return [chosen(code.gather(choice), x, y) for x, y in pairs], LIMB_BITS
        case "~", a:
            return operate(code, "^", [a, [1] * len(a)])
        case "&" | "|" | "^", a, b:
            pairs = zip(code.split(a), code.split(b), strict=True)
            return [f"{x} {operator} {y}" for x, y in pairs], LIMB_BITS
        case "-", a:
            return operate(code, "-", [[0] * len(a), a])
        case "+" | "-" | "*", a, b if len(a) <= LIMB_BITS:
            return [masked(f"{code.gather(a)} {operator} {code.gather(b)}", len(a))], LIMB_BITS
        case "+" | "-", a, b:
            return _trimmed(_sum(code, operator, a, b), len(a), _SUM_BITS)
        case "*", a, b:
            return _trimmed(_product(code, a, b), len(a), _PRODUCT_BITS)
        case "<<", a, amount:
            return window(code, a, f"-{shift(code, amount)}", len(a), signed=False)
        case "u>>" | "s>>", a, amount:
            return window(code, a, shift(code, amount), len(a), signed=operator == "s>>")
    return [_test(code, operator, inputs)], 1


def _test(code: Limbs, operator: str, inputs: Sequence[Nets]) -> str:
    """Returns the result of an operator that gives one bit."""
    match operator, *inputs:
        case "==" | "!=", a, b:
            pairs = list(zip(code.split(a), code.split(b), strict=True)) or [(ZERO, ZERO)]
            joint = " & " if operator == "==" else " | "
            return joint.join(f"({x} {operator} {y})" for x, y in pairs)
        case "b" | "r|", a:
            return _test(code, "!=", [a, [0] * len(a)])
        case "r&", a:
            return _test(code, "==", [a, [1] * len(a)])
        case "r^", a:
            return f"parity({' ^ '.join(code.split(a)) or ZERO})"
        case "u>" | "s>" | "u<=" | "s<=", a, b:
            return _test(code, operator[0] + ("<" if ">" in operator else ">="), [b, a])
        case "u>=" | "s>=", a, b:
            return f"({_test(code, operator[0] + '<', [a, b])}) ^ 1"
        case "s<", a, b:  # the signs change places, since a sign of 1 is the lesser
            return _test(code, "u<", [[*a[:-1], *b[-1:]], [*b[:-1], *a[-1:]]])
        case "u<", a, b if len(a) <= LIMB_BITS:
            return f"{code.gather(a)} < {code.gather(b)}"
        case "u<", a, b:
            return f"{_sum(code, '-', a, b)[-1]} >> {_SUM_BITS}"
    raise UntranslatableError(f"The operator {operator}")


def _sum(code: Limbs, sign: str, a: Nets, b: Nets) -> list[str]:
    """Returns the digits of a sum or a difference, each with its carry on top."""
    digits, carry = [], ZERO
    for x, y in zip(code.split(a, _SUM_BITS), code.split(b, _SUM_BITS), strict=True):
        digits.append(code.let(f"{x} {sign} {y} {sign} {carry}"))
        carry = f"({digits[-1]} >> {_SUM_BITS})"
    return digits


def _product(code: Limbs, a: Nets, b: Nets) -> list[str]:
    """Returns the low digits of a product, by rows."""
    xs, ys = ([code.let(digit) for digit in code.split(nets, _PRODUCT_BITS)] for nets in (a, b))
    digits = [ZERO] * len(xs)
    for row, x in enumerate(xs):
        carry = ZERO
        for column, y in enumerate(ys[: len(xs) - row] if x != ZERO else (), start=row):
            total = code.let(f"{x} * {y} + {digits[column]} + {carry}")
            digits[column], carry = masked(total, _PRODUCT_BITS), f"({total} >> {_PRODUCT_BITS})"
    return digits


def _trimmed(digits: Sequence[str], width: int, size: int) -> Result:
    return [masked(digit, min(size, width - n * size)) for n, digit in enumerate(digits)], size


def shift(code: Limbs, amount: Nets) -> str:
    """Returns the distance of a shift, which may be negated."""
    if any(amount[_SHIFT_BITS:]):
        raise UntranslatableError(f"A shift by more than {_SHIFT_BITS} bits")
    return code.gather(amount[:_SHIFT_BITS])


def window(code: Limbs, value: Nets, position: str, width: int, *, signed: bool) -> Result:
    """Returns `width` bits of `value` from `position`, which may lie outside `value`."""
    sign = value[-1] if signed and value else 0
    padding = -len(value) % LIMB_BITS if value else LIMB_BITS
    limbs = ", ".join(code.split([*value, *[sign] * padding]))
    above = code.gather([sign] * LIMB_BITS)
    firsts = range(0, width, LIMB_BITS)
    parts = [f"window({{{limbs}}}, {above}, {position} + {first})" for first in firsts]
    return _trimmed(parts, width, LIMB_BITS)


def matches(code: Limbs, value: Nets, pattern: str) -> str:
    """Returns whether `value` fits a pattern of 0, 1 and -, which has the top bit first."""
    fixed = [(net, int(bit)) for net, bit in zip(value, pattern[::-1], strict=True) if bit != "-"]
    if len(fixed) > 1:
        return _test(code, "==", list(zip(*fixed, strict=True)))
    if not fixed:
        return ONE
    ((net, bit),) = fixed
    return code.gather([net]) if bit else f"{code.gather([net])} ^ 1"


def overwritten(old: str, new: str, mask: int, width: int) -> str:
    """Returns the limb `old`, with its bits in `mask` replaced by `new`, which has only those."""
    kept = (1 << width) - 1 & ~mask
    return f"(({old} & {number(kept)}) | {new})" if kept else new
