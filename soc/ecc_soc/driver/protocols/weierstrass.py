"""k·P, public keys and ECDH. The driver checks its arguments and moves words; the core computes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ecc_core.abi import MIN_BITS, Outcome, Slot
from ecc_core.abi.commands import Command, Definition
from ecc_core.curves import Curve, Point

from ..advice import too_large
from ..causes import orders_flaw
from ..plans import Erase, Operation, Plan, Setup
from ..session import RefusedError, Session, exclusive

_X_OF_PRODUCT = replace(Command.MULTIPLY.definition, outputs={"result_x": Slot.RESULT_X})
_WRONG_NUMBERS = (Outcome.NOT_PRIME, Outcome.WRONG_ORDER, Outcome.NOT_IN_SUBGROUP)


def check_size(curve: Curve, max_bits: int) -> None:
    """Raises unless `curve` is a `Curve` of at most `max_bits` bits."""
    if not isinstance(curve, Curve):
        raise TypeError(f"Curve must be one from ecc_core.curves, not {curve!r}")
    if curve.bits > max_bits:
        raise ValueError(too_large("curve", curve.bits, max_bits, Command.LOAD_CURVE))


def check_integers(*numbers: object) -> None:
    """Raises `TypeError` unless every argument is an integer."""
    if not all(isinstance(number, int) for number in numbers):
        raise TypeError("Scalars and coordinates must be integers")


def check_scalar(curve: Curve, scalar: int) -> None:
    """Refuses a scalar that is not from 1 to n − 1."""
    check_integers(scalar)
    if not 0 < scalar < curve.n:
        raise ValueError("The scalar is out of range: it must be from 1 to n - 1")


def check_point(curve: Curve, point: tuple[int, int]) -> None:
    """Refuses a point that is not on the curve."""
    check_integers(*point)
    if not curve.contains(point):
        raise ValueError(f"The point is not on the curve ({curve.name})")


def check_operands(curve: Curve, scalar: int, point: tuple[int, int]) -> None:
    """Refuses a bad scalar or point early. The core checks both again, and the subgroup too."""
    check_scalar(curve, scalar)
    check_point(curve, point)


class Weierstrass(Session):
    """The operations on a `Curve`.

    Attributes
    ----------
    table_cycles : int
        The cycles of the last `build_table`.
    """

    table_cycles = 0
    _tabled: Setup | None = None  # by identity: each load has a `Setup` of its own

    @exclusive
    def load_curve(self, curve: Curve) -> None:
        """Loads a curve now. The other methods do so themselves when the curve changes."""
        self._load(self._curve_setup(curve))

    @exclusive
    def check_curve(self, curve: Curve) -> None:
        """Has the core check that p and n are probably prime, and that n is the generator's order.

        It raises `RefusedError` if not. Making a `Curve` checks the same on the host.
        """
        setup = self._curve_setup(curve)
        with self._naming_flaw(curve.p, curve.n):
            self._operate(setup, Command.CHECK_CURVE.definition)

    @exclusive
    def multiply(self, curve: Curve, scalar: int, point: tuple[int, int] | None = None) -> Point:
        """Returns scalar·point. The default point is the generator."""
        record = Command.MULTIPLY.definition
        return Point(*self._carry_out(self._product(record, curve, scalar, point)))

    @exclusive
    def public_key(self, curve: Curve, private_key: int) -> Point:
        """Returns private_key·G, which is faster after `build_table`."""
        setup = self._curve_setup(curve)
        check_scalar(curve, private_key)
        return Point(*self._operate(setup, Command.PUBLIC_KEY.definition, key=private_key))

    @exclusive
    def build_table(self, curve: Curve, public_key: tuple[int, int] | None = None) -> None:
        """Builds the fixed-base table, which speeds up `public_key`, signing and verifying.

        With a `public_key`, the core checks that key. If it has large tables it then builds the
        key's table too, which speeds up `ecdsa_verify` under that key. Once its places are taken,
        the oldest key makes way.

        The tables last until the next load, and a second call before that builds nothing.
        """
        setup, cycles = self._curve_setup(curve), self.cycles
        record, operands = Command.BUILD_TABLE.definition, {}
        if public_key is not None:
            point = Point(*public_key)
            check_point(curve, point)
            record, operands = Command.BUILD_KEY_TABLE.definition, point._asdict()
        elif setup == self._tabled and self._tabled is self._loaded(Command.LOAD_CURVE):
            return
        with self._meter.setup():
            self._operate(setup, record, **operands)
        self._tabled = self._loaded(Command.LOAD_CURVE)
        self.table_cycles, self.cycles = self.cycles, cycles

    @exclusive
    def ecdh(self, curve: Curve, private_key: int, peer: tuple[int, int]) -> bytes:
        """Returns SEC 1's shared secret: the x of private_key·peer, big-endian, as wide as p."""
        return self._follow(self._agreeing(curve, private_key, peer))

    def _agreeing(self, curve: Curve, private_key: int, peer: tuple[int, int]) -> Plan[bytes]:
        (x,) = yield self._product(_X_OF_PRODUCT, curve, private_key, Point(*peer))
        return x.to_bytes(curve.coordinate_bytes, "big")

    def _product(
        self, record: Definition, curve: Curve, scalar: int, point: tuple[int, int] | None
    ) -> Operation:
        setup = self._curve_setup(curve)
        point = curve.generator if point is None else Point(*point)
        check_operands(curve, scalar, point)
        return Operation(setup, record, {**point._asdict(), "key": scalar}, Erase.OR_REPEAT)

    @contextmanager
    def _naming_flaw(self, p: int, n: int) -> Iterator[None]:
        """Names the number that is wrong, if the core's check refuses the curve in this block."""
        try:
            yield
        except RefusedError as error:
            if error.outcome in _WRONG_NUMBERS:
                self._forget()
                error.args = (orders_flaw(error.outcome, p, n),)
            raise

    def _curve_setup(self, curve: Curve) -> Setup:
        if isinstance(curve, Curve):
            self._refuse_other(curve)
        check_size(curve, self.curve_bits)
        record = Command.LOAD_CURVE.definition
        numbers = {name: getattr(curve, name) for name in record.inputs}
        return Setup(record, max(MIN_BITS, curve.bits), numbers)
