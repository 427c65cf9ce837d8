"""The Weierstrass curves on which `cryptography` can check a core's results."""

from cryptography.hazmat.primitives.asymmetric import ec

from ecc_core.curves import Curve, by_name

from .driver.accelerator import Accelerator

_KINDS = (ec.SECP256R1, ec.SECP384R1, ec.SECP521R1, ec.SECP256K1, ec.SECP224R1, ec.SECP192R1)

REFERENCES: dict[Curve, ec.EllipticCurve] = {by_name(kind().name): kind() for kind in _KINDS}
"""Each such curve as `cryptography` has it, with P-256 first."""


def first_taken(device: Accelerator) -> Curve | None:
    """Returns the first of `REFERENCES` that a core takes, if any."""
    return next((curve for curve in REFERENCES if device.takes(curve)), None)
