"""Modular powers, and RSA signatures of digests. The driver pads; the core computes."""

import secrets
from dataclasses import dataclass, field

from ecc_core.abi import Outcome
from ecc_core.abi.commands import Command

from ..advice import too_large
from ..plans import Erase, Setup
from ..session import RefusedError, Session, exclusive
from ..transports.bus import DeviceError
from .padding import Pkcs1, Pss, check_digest

BLIND_BITS = 64
_LEAST_SIZE = 64  # so that a small modulus still takes exponents of a useful width


@dataclass(frozen=True)
class RsaKey:
    """An RSA key, as PKCS#1's numbers. Signing needs the last five, for the CRT, or else `d`."""

    n: int
    e: int
    d: int | None = field(default=None, repr=False)
    p: int | None = field(default=None, repr=False)
    q: int | None = field(default=None, repr=False)
    dp: int | None = field(default=None, repr=False)
    dq: int | None = field(default=None, repr=False)
    q_inverse: int | None = field(default=None, repr=False)


def check_width(name: str, number: int, max_bits: int) -> None:
    """Refuses what is not an integer of at most `max_bits` bits."""
    if not isinstance(number, int):
        raise TypeError(f"The {name} must be an integer, not {type(number).__name__}")
    if number < 0:
        raise ValueError(f"The {name} must not be negative")
    if (bits := number.bit_length()) > max_bits:
        raise ValueError(too_large(name, bits, max_bits, Command.MODEXP))


def check_key(key: RsaKey, max_bits: int) -> None:
    """Refuses a key whose public part is impossible, or too wide."""
    check_width("modulus", key.n, max_bits)
    if not (1 < key.e < key.n and key.n % 2 and key.e % 2):
        raise ValueError("An RSA key's n and e must be odd, with 1 < e < n")


def check_power(
    max_bits: int,
    base: int,
    exponent: int,
    modulus: int,
    *,
    public: bool,
    order: int | None,
    blind_bits: int,
) -> None:
    """Refuses arguments that `Rsa.modexp` cannot take."""
    for name, number in (("modulus", modulus), ("base", base), ("exponent", exponent)):
        check_width(name, number, max_bits)
    if modulus % 2 == 0:
        raise ValueError("The modulus must be odd")
    if public and order is not None:
        raise ValueError("A public exponent needs no blinding: leave out the order")
    if not public and exponent >> _size(modulus):
        raise ValueError(
            "A secret exponent must be no wider than the modulus, or the time would show it: "
            "reduce it, or say that it is public"
        )
    if order is not None:
        check_width("order", order, max_bits)
        if order == 0 or order >> _size(modulus):
            raise ValueError("The order must be positive, and no wider than the modulus")
        if not 1 <= blind_bits <= max_bits:
            raise ValueError(f"The blind must have from 1 to {max_bits} bits, not {blind_bits!r}")


class Rsa(Session):
    """The operations of the RSA command set."""

    @exclusive
    def modexp(
        self,
        base: int,
        exponent: int,
        modulus: int,
        *,
        public: bool = False,
        order: int | None = None,
        blind_bits: int = BLIND_BITS,
    ) -> int:
        """Returns base^exponent modulo an odd number, in a time that depends only on its width.

        A `public` exponent is faster, and shows in the time. With an `order`, the core adds a
        random multiple of it to the exponent, so base^order must be 1.
        """
        self._require(Command.MODEXP)
        check_power(
            self.max_bits, base, exponent, modulus,
            public=public, order=order, blind_bits=blind_bits,
        )  # fmt: skip
        if public:
            return self._public_power(base, exponent, modulus, Erase.OR_REPEAT)
        command, size, numbers = Command.MODEXP, _size(modulus), {"exponent": exponent}
        if order is not None:
            command, size = Command.MODEXP_BLINDED, max(size, blind_bits)
            numbers |= {"order": order, "bits": blind_bits, "random": secrets.randbits(blind_bits)}
        reduction = 0
        if base >> size:
            base, reduction = self._public_power(base, 1, modulus, Erase.OR_REPEAT), self.cycles
        setup, record = _setup(modulus, size), command.definition
        (power,) = self._operate(setup, record, Erase.OR_REPEAT, base=base, **numbers)
        self.setup_cycles += reduction
        return power

    @exclusive
    def rsa_sign(
        self,
        key: RsaKey,
        digest: bytes,
        *,
        hash_name: str = "sha256",
        pss: Pss | None = None,
        blind: bool = True,
    ) -> bytes:
        """Returns the RSA signature of a digest, by PKCS#1 v1.5 unless `pss` is given.

        The core blinds the base unless `blind` is false. It checks the signature before releasing
        it, so a key whose numbers disagree is a `DeviceError`.
        """
        self._require(Command.RSA_SIGN)
        check_key(key, self.max_bits)
        check_digest(digest, hash_name)
        message = (pss or Pkcs1()).encode(digest, hash_name, key.n.bit_length())
        command, numbers = _private_numbers(key)
        numbers |= {"message": message, "e": key.e, "blind": int(blind)}
        try:
            (signature,) = self._operate(_setup(key.n, _size(key.n)), command.definition, **numbers)
        except RefusedError as error:
            if error.outcome is not Outcome.BAD_OPERAND:  # a key store says this in place of FAULT
                raise
            raise DeviceError("The RSA key is damaged: its private numbers do not agree") from error
        return signature.to_bytes(signature_bytes(key))

    @exclusive
    def rsa_verify(
        self,
        key: RsaKey,
        digest: bytes,
        signature: bytes,
        *,
        hash_name: str = "sha256",
        pss: Pss | None = None,
    ) -> bool:
        """Returns whether an RSA signature is valid, by PKCS#1 v1.5 unless `pss` is given."""
        self._require(Command.MODEXP_PUBLIC)
        check_key(key, self.max_bits)
        check_digest(digest, hash_name)
        if not isinstance(signature, bytes | bytearray):
            raise TypeError(f"The signature must be bytes, not {type(signature).__name__}")
        number = int.from_bytes(signature)
        if len(signature) != signature_bytes(key) or number >= key.n:
            self.cycles = self.setup_cycles = 0
            return False
        encoded = self._public_power(number, key.e, key.n, Erase.NO)
        return (pss or Pkcs1()).matches(encoded, digest, hash_name, key.n.bit_length())

    def _public_power(self, base: int, exponent: int, modulus: int, erase: Erase) -> int:
        size, record = _size(max(base, exponent, modulus)), Command.MODEXP_PUBLIC.definition
        numbers = record.place(n=modulus, base=base, exponent=exponent)
        self._forget()
        self.setup_cycles = 0  # the command does its own, and keeps none
        (power,) = self._execute(record.code, size, numbers, record.outputs.values(), erase=erase)
        return power


def signature_bytes(key: RsaKey) -> int:
    """Returns the length in bytes of an RSA key's signatures."""
    return -(-key.n.bit_length() // 8)


def _size(number: int) -> int:
    return max(_LEAST_SIZE, number.bit_length())


def _setup(modulus: int, size: int) -> Setup:
    return Setup(Command.LOAD_MODULUS.definition, size, {"n": modulus})


def _private_numbers(key: RsaKey) -> tuple[Command, dict[str, int]]:
    """Returns a key's signing command and operands: the CRT's, if each prime fits half of n."""
    half = -(-_size(key.n) // 2)
    numbers = {name: getattr(key, name) for name in ("p", "q", "dp", "dq", "q_inverse")}
    if all(part and not part >> half for part in numbers.values()):
        return Command.RSA_SIGN_CRT, numbers
    if not key.d:
        raise ValueError("Signing needs d, or the CRT's five numbers with primes of one size")
    return Command.RSA_SIGN, {"d": key.d}
