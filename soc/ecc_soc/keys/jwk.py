"""Reads JSON Web Keys (RFC 7517): alone, in a set, or inside a key store's answer."""

from collections.abc import Iterator
from typing import Any

from ecc_core.curves import Point
from ecc_core.curves.named import find

from .der import Contents
from .domains import encode_point
from .pem import MAX_BLOCKS
from .spellings import from_base64
from .text import json_objects

_CRT = {"p": "prime1", "q": "prime2", "dp": "exponent1", "dq": "exponent2", "qi": "coefficient"}


def web_keys(text: str) -> Iterator[Contents]:
    """Yields the numbers of each JSON Web Key in a text."""
    found = [members for members in json_objects(text) if "kty" in members]
    if len(found) > MAX_BLOCKS:
        raise ValueError(f"it has too many JSON Web Keys: the limit is {MAX_BLOCKS}")
    for members in found:
        match kind := str(members["kty"])[:40].strip().upper().removesuffix("-HSM"):
            case "EC":
                yield _ec(members)
            case "RSA":
                yield _rsa(members)
            case "OKP":
                private = _octets(members, "d") if members.get("d") else None
                yield Contents(_curve_name(members).lower(), None, private, _octets(members, "x"))
            case _:
                raise ValueError(f"its JSON Web Key has the type {kind}, not EC, OKP or RSA")


def _ec(members: dict[str, Any]) -> Contents:
    name = _curve_name(members)
    curve = find("secp256k1" if name == "P-256K" else name)
    if curve is None:
        raise ValueError(f"its curve, {name}, is not a known prime curve")
    point = Point(_number(members, "x"), _number(members, "y"))
    if not curve.contains(point):
        raise ValueError(f"its point is not on the curve ({curve.name})")
    private = _octets(members, "d") if members.get("d") else None
    return Contents("ec", curve.name, private, encode_point(curve, point))


def _rsa(members: dict[str, Any]) -> Contents:
    fields = {"modulus": _number(members, "n"), "public_exponent": _number(members, "e")}
    if not members.get("d"):
        return Contents("rsa", public=fields)
    fields["private_exponent"] = _number(members, "d")
    if all(map(members.get, _CRT)) and not members.get("oth"):
        fields |= {field: _number(members, name) for name, field in _CRT.items()}
    return Contents("rsa", private=fields, public=fields)


def _curve_name(members: dict[str, Any]) -> str:
    if not isinstance(members.get("crv"), str):
        raise ValueError('its JSON Web Key lacks "crv"')
    return members["crv"][:40]


def _octets(members: dict[str, Any], name: str) -> bytes:
    if not isinstance(members.get(name), str):
        raise ValueError(f'its JSON Web Key lacks "{name}"')
    try:
        return from_base64(members[name])
    except ValueError:
        raise ValueError(f'"{name}" of its JSON Web Key is not base64url') from None


def _number(members: dict[str, Any], name: str) -> int:
    return int.from_bytes(_octets(members, name))
