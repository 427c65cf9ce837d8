"""X25519 (RFC 7748) and Ed25519 (RFC 8032). The driver clamps and hashes; the core computes."""

import hmac
from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha512
from types import MappingProxyType

from ecc_core.abi import Outcome
from ecc_core.abi.commands import Command
from ecc_core.programs.curve25519.parameters import LOAD

from ..plans import Erase, Operation, Plan, Setup
from ..session import RefusedError, Session, exclusive
from .messages import Message, absorb, as_file, rereadable
from .verdict import accepted
from .withholding import confirm, withholding

KEY_BYTES = 32
SIGNATURE_BYTES = 64
SMALL_PEER = "The peer's key has small order: the secret is zero"

_KEPT_PUBLIC_KEYS = 64
_BASE_U = (9).to_bytes(KEY_BYTES, "little")
SETUP_25519 = Setup(LOAD.command, LOAD.size, LOAD.operands)


class Curve25519(Session):
    """The operations on Curve25519. Keys and signatures are the RFCs' byte strings.

    Attributes
    ----------
    public_key_cycles : int
        The cycles of the last Ed25519 public key, which may have been derived for a signature.
    """

    public_key_cycles = 0
    _with_table: Setup | None = None  # by identity: each load has a `Setup` of its own
    _public_keys: Mapping[bytes, bytes] = MappingProxyType({})  # by a private key's fingerprint

    @exclusive
    def x25519(self, private_key: bytes, peer: bytes = _BASE_U) -> bytes:
        """Returns X25519's shared secret, or the public key if `peer` is left out.

        A result of zero raises `RefusedError`.
        """
        return self._follow(self._x25519(private_key, peer))

    @exclusive
    def ed25519_public_key(self, private_key: bytes) -> bytes:
        """Returns the Ed25519 public key of a 32-byte private key."""
        return self._follow(self._ed25519_public(private_key))

    @exclusive
    def ed25519_sign(self, private_key: bytes, message: Message) -> bytes:
        """Returns the Ed25519 signature of a message, which is bytes or a binary file.

        The fixed-base table is built first if the core has one. A new key's public key is derived
        too, and `cycles` does not count that. The caller cannot supply it, because signatures with
        one nonce and two public keys reveal the private key.

        The message is read twice, and a file that changes meanwhile raises `ValueError`. A hardened
        core checks the signature before it is released, and a failure is a `DeviceError`.
        """
        self._require(Command.ED25519_SIGN)
        return self._follow(self._ed25519_signing(private_key, message))

    @exclusive
    def ed25519_verify(self, public_key: bytes, message: Message, signature: bytes) -> bool:
        """Returns whether an Ed25519 signature is valid. A bad public key raises `ValueError`."""
        self._require(Command.ED25519_VERIFY)
        return self._follow(self._ed25519_verifying(public_key, message, signature))

    @exclusive
    def ed25519_build_table(self, public_key: bytes | None = None) -> None:
        """Speeds up Ed25519's public keys and signatures until the next load, if the core can.

        With a `public_key`, a core with large tables also speeds up `ed25519_verify` under that
        key, and a bad one raises `ValueError`. Once its places are taken, the oldest key makes way.

        It builds each table only once, and adds to `setup_cycles`.
        """
        command, operands, public = Command.ED25519_TABLE, {}, b""
        if public_key is not None:
            public = checked_key(public_key, "public key")
            command, operands = Command.ED25519_KEY_TABLE, {"public_key": _number(public)}
        loaded = self._loaded(Command.LOAD_25519)
        is_built = loaded is not None and loaded is self._with_table and not operands
        if is_built or not self.supports(Command.ED25519_TABLE):
            return
        cycles = self.cycles
        try:
            with self._meter.setup():
                self._operate(replace(SETUP_25519), command.definition, **operands)
        except RefusedError as error:
            raise explained(error, _keys_flaw(public)) from None
        self._with_table = self._loaded(Command.LOAD_25519)
        self.setup_cycles, self.cycles = self.setup_cycles + self.cycles, cycles

    def _x25519(self, private_key: bytes, peer: bytes) -> Plan[bytes]:
        scalar = _clamped(checked_key(private_key, "private key"))
        u = _number(checked_key(peer, "peer's key")) % 2**255
        try:
            return (yield from _encoded(Command.X25519, Erase.OR_REPEAT, key=scalar, u=u))
        except RefusedError as error:
            raise explained(error, SMALL_PEER) from None

    def _ed25519_public(self, private_key: bytes, *, is_setup: bool = False) -> Plan[bytes]:
        scalar, prefix = _expanded(private_key)
        record, numbers = Command.ED25519_POINT.definition, {"nonce_low": scalar, "nonce_high": 0}
        (point,) = yield Operation(replace(SETUP_25519), record, numbers, is_setup=is_setup)
        public, self.public_key_cycles = point.to_bytes(KEY_BYTES, "little"), self.cycles
        newest = [*self._public_keys.items()][1 - _KEPT_PUBLIC_KEYS :]
        self._public_keys = {**dict(newest), sha512(prefix).digest(): public}
        return public

    def _ed25519_signing(self, private_key: bytes, message: Message) -> Plan[bytes]:
        scalar, prefix = _expanded(private_key)
        with rereadable(as_file(message)) as file:
            self.ed25519_build_table()
            if (public := self._public_keys.get(sha512(prefix).digest())) is None:
                public = yield from self._ed25519_public(private_key, is_setup=True)
            start, first = file.tell(), sha512(prefix)
            absorb(file, first)
            nonce = _halves(first.digest(), "nonce_low", "nonce_high")
            r = yield from _encoded(Command.ED25519_POINT, **nonce)
            cycles = self.cycles
            second, challenge = sha512(prefix), sha512(r + public)
            file.seek(start)
            absorb(file, second, challenge)
        if not hmac.compare_digest(first.digest(), second.digest()):
            raise ValueError("The message changed while it was being signed")
        hashed = _halves(challenge.digest(), "challenge_low", "challenge_high")
        is_checked = "hardened" in self.features
        erase = Erase.OR_REPEAT if is_checked else Erase.NO
        s = yield from _encoded(Command.ED25519_SIGN, erase, key=scalar, **nonce, **hashed)
        cycles, self.check_cycles = cycles + self.cycles, 0
        if is_checked:
            self._check_ed25519(public, nonce, hashed, r + s)
        self.cycles = cycles
        return r + s

    def _ed25519_verifying(
        self, public_key: bytes, message: Message, signature: bytes
    ) -> Plan[bool]:
        public, file = checked_key(public_key, "public key"), as_file(message)
        if len(signature) != SIGNATURE_BYTES:
            self.cycles = 0
            return False
        challenge = sha512(signature[:KEY_BYTES] + public)
        absorb(file, challenge)
        numbers = _halves(signature, "r", "s") | {"public_key": _number(public)}
        numbers |= _halves(challenge.digest(), "challenge_low", "challenge_high")
        record = Command.ED25519_VERIFY.definition
        try:
            return (yield from accepted(Operation(replace(SETUP_25519), record, numbers)))
        except RefusedError as error:
            raise explained(error, _keys_flaw(public)) from None

    def _check_ed25519(
        self, public: bytes, nonce: dict[str, int], challenge: dict[str, int], signature: bytes
    ) -> None:
        """Raises `DeviceError` if a number was damaged on its way to the core or back.

        Verifying would miss a stuck bit in an operand slot of the nonce or of the challenge, which
        each reach two commands. So each is also sent through another operand slot, and the core
        subtracts the copies: ED25519_SIGN gives nonce + challenge·key.
        """
        low, high, minus_one = nonce["nonce_low"], nonce["nonce_high"], SETUP_25519.numbers["n"] - 1
        zeros = dict.fromkeys(Command.ED25519_SIGN.definition.operands, 0)
        differences = (
            {"nonce_low": low, "challenge_low": minus_one, "key": low},
            {"nonce_high": high, "challenge_high": minus_one, "key": high},
            {**dict(zip(nonce, challenge.values(), strict=True)), **challenge, "key": minus_one},
        )
        numbers = _halves(signature, "r", "s") | {"public_key": _number(public)} | challenge
        try:
            with withholding():
                for operands in differences:
                    plan = _encoded(Command.ED25519_SIGN, Erase.OR_REPEAT, **zeros | operands)
                    found = self._follow(plan)
                    self.check_cycles += self.cycles
                    confirm(not any(found))
                self._operate(replace(SETUP_25519), Command.ED25519_VERIFY.definition, **numbers)
                self.check_cycles += self.cycles
        except BaseException:
            self._forget()  # the curve or the public key may be what was damaged
            self._public_keys = {}
            self._erase_signature()
            raise


def _encoded(command: Command, erase: Erase = Erase.NO, /, **numbers: int) -> Plan[bytes]:
    (result,) = yield Operation(replace(SETUP_25519), command.definition, numbers, erase)
    return result.to_bytes(KEY_BYTES, "little")


def explained(error: RefusedError, bad_point: str) -> RefusedError:
    """Returns `error`, with the message `bad_point` if its outcome is BAD_POINT."""
    if error.outcome is Outcome.BAD_POINT:
        error.args = (bad_point,)
    return error


def _keys_flaw(public: bytes) -> str:
    """Returns the reason for which the core refuses an Ed25519 public key.

    The polynomial's roots are the five y of the eight points of small order.
    """
    p, d, y = SETUP_25519.numbers["p"], SETUP_25519.numbers["b"], _number(public) % 2**255
    if y >= p:
        return "The public key is not canonical: its y must be below p"
    if y * (y * y - 1) * (d * y**4 + 2 * y * y - 1) % p == 0:
        return "The public key has small order, so anyone could sign for it"
    return "The public key is not a point of the curve"


def checked_key(key: object, name: str) -> bytes:
    """Returns a Curve25519 key as bytes, after checking its type and its length of 32."""
    if not isinstance(key, bytes | bytearray):
        raise TypeError(f"The {name} must be bytes, not {type(key).__name__}")
    if len(key) != KEY_BYTES:
        raise ValueError(f"The {name} must have {KEY_BYTES} bytes, not {len(key)}")
    return bytes(key)


def _number(octets: bytes) -> int:
    return int.from_bytes(octets, "little")


def _halves(octets: bytes, low: str, high: str) -> dict[str, int]:
    return {low: _number(octets[:KEY_BYTES]), high: _number(octets[KEY_BYTES:])}


def _clamped(octets: bytes) -> int:
    return _number(octets) & (2**254 - 8) | 2**254


def _expanded(private_key: bytes) -> tuple[int, bytes]:
    """Returns an Ed25519 key's secret scalar, and the prefix from which its nonces are hashed."""
    digest = sha512(checked_key(private_key, "private key")).digest()
    return _clamped(digest[:KEY_BYTES]), digest[KEY_BYTES:]
