"""Multiples of points on Gaudry and Schost's Kummer surface."""

from collections.abc import Sequence

from ecc_core.abi.commands import Command
from ecc_core.programs.kummer.record import LOAD
from ecc_core.programs.kummer.surface import GAUDRY_SCHOST, Ratios

from ..advice import presets_with
from ..plans import Erase, Setup
from ..session import Session, exclusive

_SIZE = LOAD.size


class Kummer(Session):
    """The operation of the Kummer command set."""

    @exclusive
    def kummer_multiply(self, scalar: int, point: Sequence[int] | None = None) -> Ratios:
        """Returns scalar·point on `GAUDRY_SCHOST`. The default point is the generator.

        The scalar is any number below 2²⁵⁶. Take even ones as private keys: a peer's point can
        reveal the lowest bit.
        """
        ratios = GAUDRY_SCHOST.generator if point is None else tuple(point)
        if not all(isinstance(number, int) for number in (scalar, *ratios)):
            raise TypeError("The scalar and the point's ratios must be integers")
        if not 0 <= scalar < 1 << 2 * _SIZE:
            raise ValueError("The scalar is out of range: it must be from 0 to 2^256 - 1")
        if len(ratios) != 3 or not all(0 < ratio < GAUDRY_SCHOST.p for ratio in ratios):
            raise ValueError("The point must be three ratios, each from 1 to p - 1")
        if "kummer" not in self.features:
            raise ValueError(
                f"This core has no Kummer ladder: {presets_with(Command.KUMMER_MULTIPLY)}"
            )
        setup, multiply = Setup(LOAD.command, _SIZE, LOAD.operands), Command.KUMMER_MULTIPLY
        high, low = divmod(scalar, 1 << _SIZE)
        numbers = {"key_low": low, "key_high": high, **dict(zip("uvw", ratios, strict=True))}
        u, v, w = self._operate(setup, multiply.definition, Erase.OR_REPEAT, **numbers)
        return u, v, w
