"""The ways to choose a prime: by number, by name, by expression, or by width alone."""

import re
from contextlib import suppress
from functools import cache

from ...support.arguments import check_integer
from .network import NotSparseError
from .plan import MAX_BITS, MIN_BITS, plan
from .radix import balanced_digits

NAMED = {
    "P-192": 2**192 - 2**64 - 1,
    "P-224": 2**224 - 2**96 + 1,
    "P-256": 2**256 - 2**224 + 2**192 + 2**96 - 1,
    "P-384": 2**384 - 2**128 - 2**96 + 2**32 - 1,
    "P-521": 2**521 - 1,
    "Curve25519": 2**255 - 19,
    "secp256k1": 2**256 - 2**32 - 977,
}
"""The primes of curves, by the curve's name."""

_TERM = r"([+-])(?:2(?:\^|\*\*)([0-9]{1,4})|0x([0-9a-f]{1,300})|([0-9]{1,400}))"
_SMALL_BITS = 16  # so much of a prime's low end is spelled as one number
_WITNESSES = (2, 3, 5, 7, 11, 13)


def choose_prime(prime: int | str | None, bits: int | None) -> int:
    """Returns the number that `prime` stands for, or else the default prime of `bits` bits.

    Raises `ValueError` if neither is given, or if the two disagree.
    """
    if bits is not None:
        check_integer("Bits", bits, MIN_BITS, MAX_BITS)
    if prime is None:
        if bits is None:
            raise ValueError("The solinas multiplier needs a prime, or its bits")
        return _default_prime(bits)
    if isinstance(prime, bool) or not isinstance(prime, int | str):
        raise TypeError(f"The prime must be an integer or a string, not {prime!r}")
    number = _parse(prime) if isinstance(prime, str) else prime
    if number < 0 or number % 2 == 0:
        raise ValueError(f"The prime must be odd and positive, not {spell(number)}")
    if bits not in (None, number.bit_length()):
        raise ValueError(f"The prime {spell(number)} has {number.bit_length()} bits, not {bits}")
    return number


def spell(prime: int) -> str:
    """Returns a prime's name, or else its shortest spelling that `choose_prime` reads."""
    for name in (name for name, number in NAMED.items() if number == prime):
        return name
    half = 1 << _SMALL_BITS - 1
    small = (prime + half) % (2 * half) - half
    digits = sorted(balanced_digits(prime - small, 1).items(), reverse=True)
    powers = "".join(f"{'+' if digit > 0 else '-'}2^{place}" for place, digit in digits)
    return min((powers + f"{small:+}" * bool(small)).removeprefix("+") or "0", hex(prime), key=len)


def _parse(text: str) -> int:
    plain = re.sub(r"[\s_]", "", text).lower()
    for name in NAMED:
        if plain.replace("-", "") == name.lower().replace("-", ""):
            return NAMED[name]
    if not re.fullmatch(f"(?:{_TERM})+", f"+{plain}"):
        raise ValueError(
            "The prime must be a number, a sum such as 2^255-19, or one of "
            f"{', '.join(NAMED)}, not {text!r:.80}"
        )
    return sum(
        int(f"{sign}1") * (1 << int(power) if power else int(hexadecimal or decimal, base))
        for sign, power, hexadecimal, decimal in re.findall(_TERM, f"+{plain}")
        for base in [16 if hexadecimal else 10]
    )


@cache
def _default_prime(bits: int) -> int:
    """Returns the first named prime of that width, or else the largest that is sparse enough."""
    for prime in (prime for prime in NAMED.values() if prime.bit_length() == bits):
        return prime
    top = 1 << bits
    for number in range(top - 1, max(top // 2, top - (1 << _SMALL_BITS)), -2):
        if all(pow(witness, number - 1, number) == 1 for witness in _WITNESSES):
            with suppress(NotSparseError):
                return plan(number).radix.prime
    raise ValueError(f"No prime just below 2^{bits} is sparse enough: give one")
