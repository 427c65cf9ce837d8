"""What the leakage and fault audits give a core to do, with random numbers."""

import random
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

from ecc_core import Command, Configuration, Slot
from ecc_core.curves import Curve

from .session import Bench, Call

_E = 65537


@dataclass(frozen=True)
class OnCurve:
    """`signing` makes the secret call ECDSA's, and not k·G."""

    curve: Curve
    signing: bool = False

    protected_part: ClassVar = "point arithmetic"
    protected_routines: ClassVar = ("table", "window", "window step", "last addition", "bit by bit")

    @property
    def bits(self) -> int:
        return self.curve.bits

    @property
    def name(self) -> str:
        return "ECDSA signing" if self.signing else "k·P"

    def check(self, configuration: Configuration) -> None:
        _require(configuration, Command.MULTIPLY, self.bits)

    def load(self, bench: Bench) -> None:
        # This also spends what the driver has put in the pool, so that each call refills it.
        bench.accelerator.multiply(self.curve, 1)

    def secret_call(self, rng: random.Random) -> Call:
        """Only its key, and its nonce, are random."""
        curve, key = self.curve, rng.randrange(1, self.curve.n)
        if self.signing:
            return _signing(key, rng.randrange(1, curve.n), curve.n // 3)
        return Call(Command.MULTIPLY, {Slot.KEY: key, Slot.X: curve.gx, Slot.Y: curve.gy})

    def signature_and_forgery(self, bench: Bench) -> tuple[Call, Call]:
        """The second verifies the first's result, for a digest with one wrong bit."""
        curve, rng = self.curve, bench.rng
        key, nonce, digest = (rng.randrange(1, curve.n) for _ in range(3))
        x, y = bench.accelerator.multiply(curve, key)
        r, s = bench.run(signing := _signing(key, nonce, digest))
        digest ^= 1 << rng.randrange(curve.n.bit_length())
        forged = {Slot.X: x, Slot.Y: y, Slot.DIGEST: digest, Slot.R: r, Slot.S: s}
        return signing, Call(Command.VERIFY, forged)


@dataclass(frozen=True)
class OnRsaKey:
    """Signatures by the CRT, all with one short key. `blind` blinds their base."""

    blind: bool = False

    bits: ClassVar = 512
    name: ClassVar = "RSA signing"
    protected_part: ClassVar = "ladder"
    protected_routines: ClassVar = ("ladder",)

    def check(self, configuration: Configuration) -> None:
        _require(configuration, Command.RSA_SIGN_CRT, self.bits)

    def load(self, bench: Bench) -> None:
        n, _ = _rsa_key(self.bits)
        bench.accelerator.execute(Command.LOAD_MODULUS, self.bits, {Slot.N: n})
        bench.run(self.secret_call(bench.rng))  # to spend the driver's entropy

    def secret_call(self, rng: random.Random) -> Call:
        """Only its message is random, since that is all that base blinding hides."""
        n, key = _rsa_key(self.bits)
        numbers = {Slot.X: rng.randrange(n), Slot.A: _E, Slot.B: int(self.blind)}
        return Call(Command.RSA_SIGN_CRT, key | numbers)

    def signature_and_forgery(self, bench: Bench) -> tuple[Call, Call]:
        """The second verifies the first's result, for a message with one wrong bit."""
        n, _ = _rsa_key(self.bits)
        self.load(bench)  # a verification unloads the modulus
        signature, _ = bench.run(signing := self.secret_call(bench.rng))
        forged = signing.numbers[Slot.X] ^ 1 << bench.rng.randrange(self.bits)
        numbers = {Slot.N: n, Slot.X: signature, Slot.A: _E}
        return signing, Call(Command.MODEXP_PUBLIC, numbers, wanted=forged)


Workload = OnCurve | OnRsaKey


def _require(configuration: Configuration, command: Command, bits: int) -> None:
    if command not in configuration.microcode.commands:
        raise ValueError("This audit is for cores with the elliptic-curve or the RSA commands")
    if bits > (limit := configuration.max_bits):
        raise ValueError(f"The audit's numbers have {bits} bits, and the core takes {limit}")


def _signing(key: int, nonce: int, digest: int) -> Call:
    return Call(Command.SIGN, {Slot.KEY: key, Slot.NONCE: nonce, Slot.DIGEST: digest})


@cache
def _rsa_key(bits: int) -> tuple[int, dict[Slot, int]]:
    """The modulus, and the CRT's slots."""
    from sympy import nextprime

    rng, half = random.Random(0), bits // 2
    p, q = (int(nextprime(3 << half - 2 | rng.getrandbits(half - 3)) or 0) for _ in range(2))
    exponents = {Slot.KEY: pow(_E, -1, p - 1), Slot.NONCE: pow(_E, -1, q - 1)}
    return p * q, {Slot.P: p, Slot.Y: q, Slot.NONCE_HIGH: pow(q, -1, p), **exponents}
