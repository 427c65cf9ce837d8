"""Reads and checks curves and points as SEC 1 encodes them."""

from functools import lru_cache
from typing import Any

from ecc_core.abi import MAX_BITS
from ecc_core.curves import NAMED, Curve, Point
from ecc_core.curves.named import find

from .der import Contents


def curve_of(contents: Contents) -> Curve:
    """Returns the checked curve of an EC key, or of EC PARAMETERS."""
    domain = contents.domain
    if contents.algorithm != "ec":
        raise ValueError(f"its key is {contents.algorithm:.60}, which has no Weierstrass curve")
    if domain is None:
        raise ValueError("it does not say which curve it is on")
    if isinstance(domain, str):
        curve = find(domain)
        if curve is None:
            raise ValueError(f"its curve, {domain:.60}, is not a known prime curve")
        return curve
    if domain["field_id"]["field_type"] != "prime_field":
        raise ValueError("its curve is over a binary field, not a prime one")
    p, n = domain["field_id"]["parameters"], domain["order"]
    a, b = (int.from_bytes(domain["curve"][name], "big") for name in "ab")
    gx, gy = decode_point(domain["base"], p, a, b)
    return make_curve(p=p, a=a, b=b, gx=gx, gy=gy, n=n, h=domain["cofactor"])


@lru_cache(maxsize=8)  # a file may repeat its curve, and the check is slow
def make_curve(*, h: int | None = None, **numbers: int) -> Curve:
    """Returns a checked curve, under its published name if it has one. p and n give a missing h."""
    if (bits := max(numbers["p"].bit_length(), numbers["n"].bit_length())) > MAX_BITS:
        raise ValueError(f"The curve is too large: {bits} bits, and no core takes over {MAX_BITS}")
    if h is None:
        h = (numbers["p"] + 1 + numbers["n"] // 2) // max(1, numbers["n"])
    for curve in NAMED.values():
        if all(getattr(curve, name) == value for name, value in {**numbers, "h": h}.items()):
            return curve
    return Curve(**numbers, h=h)  # pyright: ignore[reportArgumentType]


def decode_point(encoded: bytes, p: int, a: int, b: int) -> Point:
    """Reads a point in SEC 1's uncompressed, hybrid or compressed form."""
    size = (p.bit_length() + 7) // 8
    form, x, y = encoded[:1], encoded[1 : 1 + size], encoded[1 + size :]
    point = Point(int.from_bytes(x, "big"), int.from_bytes(y, "big"))
    if form in (b"\x04", bytes([6 + point.y % 2])) and len(y) == size:
        return point
    if form in (b"\x02", b"\x03") and len(x) == size and not y:
        return _decompress(point.x, form[0] % 2, p, a, b)
    if encoded == b"\x00":
        raise ValueError("its point is the point at infinity")
    raise ValueError("its point is not encoded as SEC 1 says")


def _decompress(x: int, parity: int, p: int, a: int, b: int) -> Point:
    from sympy import isprime, sqrt_mod  # slow to import, and seldom needed

    if p.bit_length() > MAX_BITS or not isprime(p):
        raise ValueError(f"p is not a prime of at most {MAX_BITS} bits")
    root: Any = sqrt_mod((x**3 + a * x + b) % p, p)
    if root is None:
        raise ValueError("its point is not on the curve")
    return Point(x, int(root if root % 2 == parity else p - root))


def encode_point(curve: Curve, point: Point) -> bytes:
    """Returns a point in SEC 1's uncompressed form."""
    return b"\x04" + b"".join(value.to_bytes(curve.coordinate_bytes, "big") for value in point)


def scalar_bytes(curve: Curve) -> int:
    """Returns the width of a private key, and of each half of a signature."""
    return (curve.n.bit_length() + 7) // 8
