"""The operations on curves for many jobs at once."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from ecc_core.abi.commands import Command
from ecc_core.curves import Curve

from ..plans import Plan
from ..streaming import Failure, Streaming
from .curve25519 import SETUP_25519, Curve25519
from .ecdsa import Ecdsa
from .messages import Message

Pair = tuple[int, int]


class Many(Streaming, Ecdsa, Curve25519):
    """Each of these takes any iterable of jobs, and returns an iterator of their results in order.

    A job is a tuple of the single call's arguments, and a bad one gives a `Failure`. `cycles` is
    the whole batch's so far.
    """

    def ecdsa_verify_many(
        self, curve: Curve, jobs: Iterable[tuple[Pair, bytes, Pair]]
    ) -> Iterator[bool | Failure]:
        """`ecdsa_verify` for each `(public_key, digest, signature)`."""
        setup = self._curve_setup(curve)
        return self._stream(setup, partial(self._verifying, curve), jobs)

    def ecdsa_sign_many(
        self,
        curve: Curve,
        jobs: Iterable[tuple[int, bytes]],
        *,
        hash_name: str = "sha256",
        deterministic: bool = False,
        low_s: bool | None = None,
    ) -> Iterator[Pair | Failure]:
        """`ecdsa_sign` for each `(private_key, digest)`.

        Deterministic signatures are made and checked one at a time, on one core.
        """
        hashlib.new(hash_name)  # a wrong name is no job's fault

        def signing(private_key: int, digest: bytes) -> Plan[Pair]:
            choices = hash_name, deterministic, low_s, None
            r, s, *_ = yield from self._signing(curve, private_key, digest, *choices)
            return r, s

        return self._stream(self._curve_setup(curve), signing, jobs)

    def ecdh_many(
        self, curve: Curve, jobs: Iterable[tuple[int, Pair]]
    ) -> Iterator[bytes | Failure]:
        """`ecdh` for each `(private_key, peer)`."""
        setup = self._curve_setup(curve)
        return self._stream(setup, partial(self._agreeing, curve), jobs)

    def x25519_many(self, jobs: Iterable[tuple[bytes, bytes]]) -> Iterator[bytes | Failure]:
        """`x25519` for each `(private_key, peer)`."""
        self._require(Command.X25519)
        return self._stream(replace(SETUP_25519), self._x25519, jobs)

    def ed25519_sign_many(self, jobs: Iterable[tuple[bytes, Message]]) -> Iterator[bytes | Failure]:
        """`ed25519_sign` for each `(private_key, message)`."""
        self._require(Command.ED25519_SIGN)
        self.ed25519_build_table()
        return self._stream(replace(SETUP_25519), self._ed25519_signing, jobs)

    def ed25519_verify_many(
        self, jobs: Iterable[tuple[bytes, Message, bytes]]
    ) -> Iterator[bool | Failure]:
        """`ed25519_verify` for each `(public_key, message, signature)`."""
        self._require(Command.ED25519_VERIFY)
        return self._stream(replace(SETUP_25519), self._ed25519_verifying, jobs)
