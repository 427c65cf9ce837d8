"""Curve25519, as the curve of a core that is built for it alone."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Curve25519Parameters:
    """The operands of LOAD_25519, which are the constants of RFC 7748 and RFC 8032.

    `a` is X25519's (A − 2)/4, `b` is Ed25519's d, and (gx, gy) is its base point of order `n`.
    """

    name: str = "Curve25519"
    bits: int = 256
    p: int = 2**255 - 19
    a: int = 121665
    b: int = 0x52036CEE2B6FFE738CC740797779E89800700A4D4141D8AB75EB4DCA135978A3
    n: int = 2**252 + 0x14DEF9DEA2F79CD65812631A5CF5D3ED
    gx: int = 0x216936D3CD6E53FEC0A4E231FDD6DC5C692CC7609525A7B2C9562D608F25D51A
    gy: int = 0x6666666666666666666666666666666666666666666666666666666666666658

    @property
    def twist_order(self) -> int:
        """The prime order on the twist, which has four times as many points."""
        return (self.p + 1) // 2 - 2 * self.n


CURVE25519 = Curve25519Parameters()
