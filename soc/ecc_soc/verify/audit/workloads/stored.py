"""The leakage and fault audits' workload on a key store."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha512

import numpy as np
from numpy.typing import NDArray

from ecc_core import Command, Configuration, Slot
from ecc_core.abi import Usage
from ecc_core.curves import Curve
from ecc_core.curves.curve25519 import CURVE25519
from ecc_core.key_manager.assembler import Place
from ecc_core.key_manager.isa import INSTRUCTION, Space
from ecc_core.key_manager.places import MASKS, SHA256_BYTES, Pair, private
from fpmm.sim.compiled import State

from .... import registers
from ..harness.scripts import KEY_BITS, Kind, on_slot
from ..harness.session import ROM, STORE, Bench, Call, each_copy
from .base import OnCurve, Workload
from .curve25519 import OnEd25519, OnX25519

CREATIONS = ("import", "derive", "unwrap")
WRAP, SEEDING = "wrap", "seeding"

_KEY_BYTES = KEY_BITS // 8
_FROM_BUS = "key manager: taking key from bus"


@dataclass(frozen=True)
class OnStoredKey(Workload):
    """A workload that creates or uses a key in the key store.

    Attributes
    ----------
    curve : Curve or None
        None is Curve25519.
    usage : Usage
    deterministic : bool
        A signature's nonce is as fixed as its key. Otherwise it is random in every trace.
    operation : str or None
        What a trace does in place of using the key: one of `CREATIONS`, `WRAP`, or `SEEDING`, the
        generator's first after a reset. The device secret is then as fixed as the key.
    zero_masks : bool
        The key manager's masks are never seeded, so the audit must find leaks.
    """

    curve: Curve | None
    usage: Usage = Usage.SIGN
    deterministic: bool = False
    operation: str | None = None
    zero_masks: bool = False

    @property
    def bits(self) -> int:
        return max(KEY_BITS, self._plain.bits)

    @property
    def name(self) -> str:
        names = ("ECDSA", "ECDH") if self.curve else ("Ed25519", "X25519")
        if self.operation == SEEDING:
            return "the generator's first seeding"
        if self.operation:
            return f"the command to {self.operation} an {names[self.usage]} key"
        return f"{'deterministic ' * self.deterministic}{names[self.usage]} with a stored key"

    @property
    def disturbed(self) -> tuple[str, ...]:
        uses = ("sign", "verify") if self.usage is Usage.SIGN else ("agree",)
        return *(("sign", "verify", "agree") if self.curve else uses), "keys", "rules"

    @property
    def retry_chance(self) -> float:
        searches = self.operation == "derive" if self.operation else self.usage is Usage.SIGN
        return 1 - self.curve.n / 2 ** self.curve.n.bit_length() if self.curve and searches else 0

    def parts(self, routines: NDArray[np.str_]) -> dict[str, NDArray[np.bool_]]:
        """Assigns each cycle to a part, but for those that must depend on the fixed secret.

        These are an imported key's way in from the bus, and all that follows the point arithmetic
        of a public result that is fixed too. An agreement's last cycles go to "shared secret".
        """
        cycles = np.arange(len(routines))
        if self.operation in (WRAP, SEEDING):
            return {"stored key": cycles >= 0}
        parts = self._plain.parts(routines)
        taken = np.logical_or.reduce([*parts.values()])
        afterwards = cycles > np.flatnonzero(taken)[-1]
        rest = ~taken
        if len(from_bus := np.flatnonzero(routines == _FROM_BUS)):
            rest &= (cycles < from_bus[0]) | (cycles > from_bus[-1])
        if self.operation or self.deterministic:
            return parts | {"stored key": rest & ~afterwards}
        if self.usage is Usage.SIGN:
            return parts | {"stored key": rest}
        return parts | {"stored key": rest & ~afterwards, "shared secret": afterwards}

    def check(self, configuration: Configuration) -> None:
        if not configuration.key_slots:
            raise ValueError("This core has no key store: choose another, such as vault")
        self._plain.check(configuration)

    def load(self, bench: Bench) -> None:
        kind = self._kind
        if self.zero_masks:
            _zero_masks(bench)
        if self.operation == SEEDING:
            return
        bench.run(kind.load())
        if self.operation not in ("import", "derive"):
            bench.run(kind.create(Command.IMPORT_KEY, key=kind.draw_key(bench.rng)))
        elif self.curve:
            bench.run(Call(Command.CHECK_CURVE))  # or each trace would begin with it

    def trace(self, bench: Bench, secret: random.Random) -> Sequence[Call]:
        kind, places = self._kind, bench.places
        if self.operation:
            bench.draw_device_secret(secret)
        if self.operation == SEEDING:
            _overwrite(bench, places.instantiated, b"\0")
            return [Call(Command.RANDOM)]
        if self.operation == "derive":
            return [kind.create(Command.DERIVE_KEY, label=1)]
        if self.operation == "import":
            return [kind.create(Command.IMPORT_KEY, key=kind.draw_key(secret))]
        self.replace_key(bench, kind.draw_key(secret))
        if self.operation:  # with a random origin, the blob of a fixed key is random too
            _overwrite(bench, places.slot_tag, bench.rng.randbytes(SHA256_BYTES))
            if self.operation == WRAP:
                return [on_slot(Command.WRAP_KEY)]
            for command in (Command.WRAP_KEY, Command.DESTROY_KEY):
                bench.run(on_slot(command))
            return [kind.create(Command.UNWRAP_KEY)]
        is_fixed = self.curve or self.deterministic
        message = 3**161 if is_fixed else bench.rng.getrandbits(KEY_BITS)
        return kind.use(message, deterministic=self.deterministic)

    def carried(self, bench: Bench) -> Sequence[State]:
        return () if self.operation in CREATIONS else each_copy(bench.simulation, STORE)

    def script(self, bench: Bench, name: str) -> Sequence[Call]:
        if name == "verify":
            return self._plain.script(bench, name)
        if name == "keys":
            return self._kind.management(bench.rng)
        if name == "rules":
            return self._kind.refusals(min(1, bench.bus.read(registers.KEY_SLOTS.address) - 1))
        user = replace(self, usage=Usage[name.upper()])
        user.load(bench)
        return user._kind.use(bench.rng.getrandbits(KEY_BITS))

    def replace_key(self, bench: Bench, key: int) -> None:
        """Puts `key` in key slot 0, by overwriting the first of each pair of shares in the RAM.

        Importing a key for each trace would double the time. It would also hide a broken renewal of
        shares, whereas here the second share of each pair always comes from the core's renewal.
        """
        places = bench.places
        store, shares = each_copy(bench.simulation, STORE)[0], places.key

        def complete(pair: Pair, whole: int, order: int | None = None) -> None:
            start = _row(bench, pair[1])
            length = places.number_bytes if self.curve else _KEY_BYTES
            second = _number(bytes(map(store.read, range(start, start + length))))
            first = whole * pow(second, -1, order) % order if order else whole ^ second
            _overwrite(bench, pair[0], first.to_bytes(length, "little"))

        if self.curve:
            complete(shares.factors, key, self.curve.n)
            complete(shares.halves, _number(key.to_bytes((self.curve.n.bit_length() + 7) // 8)))
        elif self.usage is Usage.AGREE:
            complete(shares.factors, _clamped(key), CURVE25519.n)
            complete(shares.halves, _clamped(key), CURVE25519.twist_order)
            complete(shares.halves_25519, _clamped(key))
        else:
            expanded = _number(sha512(key.to_bytes(_KEY_BYTES, "little")).digest())
            complete(shares.factors, _clamped(expanded), CURVE25519.n)
            complete(shares.halves, expanded >> KEY_BITS)
            complete(shares.halves_25519, key)

    @property
    def _kind(self) -> Kind:
        return Kind(self.curve, self.usage)

    @property
    def _plain(self) -> Workload:
        """The same workload, with a key that comes over the bus."""
        if self.curve:
            return OnCurve(self.curve)
        return OnEd25519() if self.usage is Usage.SIGN else OnX25519()


def _row(bench: Bench, place: Place) -> int:
    """Returns the row of the store's RAM that holds a place, of key slot 0 if it is a slot's."""
    return ((place.space is Space.SLOT) << bench.places.stride_bits) + place.address


def _overwrite(bench: Bench, place: Place, data: bytes) -> None:
    for store in each_copy(bench.simulation, STORE):
        for row, byte in enumerate(data, _row(bench, place)):
            store.write(byte, row)


def _zero_masks(bench: Bench) -> None:
    """Drops every seed of the masks from the key manager's ROM, so that they stay zero.

    The core would refuse zero as the factor that renews a key, and is given a constant instead.
    """
    factor = private(Slot.P)
    for rom in each_copy(bench.simulation, ROM):
        for row in range(rom.depth):
            i = INSTRUCTION.from_bits(rom.read(row) % (1 << INSTRUCTION.size))
            fields = {name: i[name] for name, _ in INSTRUCTION}
            if i.to.space is MASKS.space:
                fields["to"] = {"space": Space.CONSTANT}
            elif (i.to.space, i.to.address, i.a.space) == (
                factor.space,
                factor.address,
                MASKS.space,
            ):
                fields["a"] = {"space": Space.CONSTANT, "address": 0x5A}
            rom.write(INSTRUCTION.const({**fields}).as_bits(), row)


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def _clamped(number: int) -> int:
    return number % 2**254 & ~7 | 2**254
