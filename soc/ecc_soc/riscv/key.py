"""The public key that the boot ROM holds, and the ROM's words."""

import struct
from dataclasses import dataclass, replace
from typing import Self

from ecc_core.abi import MIN_BITS
from ecc_core.abi.commands import Command
from ecc_core.config.configuration import Configuration
from ecc_core.config.presets import resolve
from ecc_core.curves import Curve
from ecc_core.curves.curve25519 import CURVE25519
from fpmm.support.arguments import check_integer

from ..curve_id import AnyCurve
from ..driver.advice import other_curve, presets_with, too_large
from . import layout
from .toolchain import boot_code

DIGEST_BYTES = {"sha224": 28, "sha256": 32, "sha384": 48, "sha512": 64}
_ED25519_BYTES = 32


@dataclass(frozen=True)
class BootKey:
    """The public key that a ROM trusts. Make one with `ecdsa` or `ed25519`."""

    scheme: int
    digest_bytes: int
    bits: int
    numbers: tuple[bytes, ...]
    curve: AnyCurve = CURVE25519
    min_version: int = 0
    """The ROM refuses an image whose version is lower. Set it with `from_version`."""

    @classmethod
    def ecdsa(cls, curve: Curve, point: tuple[int, int], hash_name: str = "sha256") -> Self:
        """Returns the boot key for ECDSA with the public key `point`, on digests by `hash_name`."""
        if hash_name not in DIGEST_BYTES:
            names = ", ".join(DIGEST_BYTES)
            raise ValueError(f"The boot ROM's hash must be one of {names}, not {hash_name!r}")
        if not curve.contains(point):
            raise ValueError(f"The point is not on the curve ({curve.name})")
        bits = max(MIN_BITS, curve.bits)
        values = (*point, curve.p, curve.a, curve.b, curve.n, curve.gx, curve.gy)
        numbers = tuple(value.to_bytes((bits + 7) // 8, "big") for value in values)
        return cls(layout.SCHEME_ECDSA, DIGEST_BYTES[hash_name], bits, numbers, curve)

    @classmethod
    def ed25519(cls, public_key: bytes) -> Self:
        """Returns the boot key for Ed25519, from the public key's 32 bytes."""
        if len(public_key) != _ED25519_BYTES:
            raise ValueError(f"An Ed25519 key has {_ED25519_BYTES} bytes, not {len(public_key)}")
        return cls(layout.SCHEME_ED25519, DIGEST_BYTES["sha512"], 256, (bytes(public_key),))

    def from_version(self, min_version: int) -> Self:
        """Returns this key for a ROM that refuses every image below `min_version`."""
        check_integer("The least version", min_version, 0, layout.MAX_VERSION)
        return replace(self, min_version=min_version)

    @property
    def number_bytes(self) -> int:
        """The length in bytes of each half of a signature."""
        return len(self.numbers[0])

    def check_core(self, core: str | Configuration) -> None:
        """Refuses a core that could never verify with this key."""
        kinds = resolve(core).kinds
        configuration = next((k for k in kinds if k.fixed_curve in (None, self.curve)), kinds[0])
        if (own := configuration.fixed_curve) and own != self.curve:
            raise ValueError(other_curve(own, self.curve))
        command = Command.VERIFY if self.scheme == layout.SCHEME_ECDSA else Command.ED25519_VERIFY
        if not configuration.supports(command):
            way_out = presets_with(command, self.bits)
            raise ValueError(f"This core has no command {command.name}: {way_out}")
        if self.bits > (limit := configuration.curve_limit):
            raise ValueError(too_large("curve", self.bits, limit, command))

    def rom(self, *, sha2: bool = False) -> list[int]:
        """Returns the words of a boot ROM that trusts this key. `sha2` selects the hash engine."""
        sizes = self.digest_bytes, self.bits, self.number_bytes
        record = struct.pack("<I4H", self.min_version, self.scheme, *sizes)
        record += b"".join(number.ljust(layout.NUMBER_BYTES, b"\0") for number in self.numbers)
        content = boot_code(sha2=sha2).ljust(layout.KEY_BASE - layout.ROM_BASE, b"\0") + record
        return [word for (word,) in struct.iter_unpack("<I", content)]
