"""The lattice that splits a scalar in two, on a curve y² = x³ + b. It is found at build time.

If p ≡ 1 modulo 3, then ω(x, y) = (βx, y) is an endomorphism, for a cube root of unity β. It
multiplies a point of order n by λ, a cube root of unity modulo n. A vector (x, y) stands for
x + yω, whose norm is x² − xy + y². The lattice is the vectors with x + yλ ≡ 0 modulo n. It is
hexagonal: its six shortest vectors have the norm n, the next six 3n, and the next ones 4n and 7n.
"""

from dataclasses import dataclass
from itertools import count

from ...curves import Curve

Vector = tuple[int, int]


@dataclass(frozen=True)
class Lattice:
    """A curve's endomorphism, and a basis of its lattice.

    A scalar k has the halves ((2r₁ − n)·v₁ + (2r₂ − n)·v₂)/n, for rᵢ = k·`factors`[i] modulo n.
    They are odd integers k₁ and k₂, and k₁ + k₂λ ≡ k.

    Attributes
    ----------
    beta, eigenvalue : int
        β and λ.
    basis : (Vector, Vector)
        v₁ and v₂: two shortest vectors, with the determinant n. Their sum's coordinates are odd.
    """

    n: int
    beta: int
    eigenvalue: int
    basis: tuple[Vector, Vector]

    @property
    def factors(self) -> tuple[int, int]:
        """n times the coordinates of (1/2, 0) in the basis, modulo n."""
        (_, y1), (_, y2) = self.basis
        half = pow(2, -1, self.n)
        return y2 * half % self.n, -y1 * half % self.n

    @property
    def reach(self) -> int:
        """A bound that the size of every half is below."""
        return max(self._diagonals)

    @property
    def clearance(self) -> int:
        """The least size of the larger coordinate, in a lattice vector whose coordinates are odd.

        Of those vectors, v₁ − v₂ has the norm n and v₁ + v₂ has 3n. Any other has at least 7n.
        """
        return min(self._diagonals)

    @property
    def _diagonals(self) -> list[int]:
        (x1, y1), (x2, y2) = self.basis
        return [max(abs(x1 + sign * x2), abs(y1 + sign * y2)) for sign in (1, -1)]


def find_lattice(curve: Curve) -> Lattice | None:
    """Returns the lattice of a curve with a = 0, p ≡ 1 modulo 3 and no cofactor, and else None."""
    p, n = curve.p, curve.n
    if curve.a or p % 3 != 1 or curve.h != 1:
        return None
    eigenvalue = next(root for base in count(2) if (root := pow(base, n // 3, n)) != 1)
    shortest = [_shortest(n, eigenvalue)]
    while len(shortest) < 6:
        shortest.append(_turned(shortest[-1]))
    # Frobenius's map has the norm p and fixes every point, so it is 1 plus a shortest vector.
    # It is inseparable, so it becomes 0 modulo p when β is put for ω.
    ((x, y),) = ((x + 1, y) for x, y in shortest if _norm((x + 1, y)) == p)
    first = next(vector for vector in shortest if vector[0] % 2 == 0)
    return Lattice(n, -x * pow(y, -1, p) % p, eigenvalue, (first, _turned(first)))


def _norm(vector: Vector) -> int:
    x, y = vector
    return x * x - x * y + y * y


def _turned(vector: Vector) -> Vector:
    """Returns the vector times 1 + ω, which is a sixth of a turn."""
    x, y = vector
    return x - y, x


def _shortest(n: int, eigenvalue: int) -> Vector:
    """Returns a shortest vector of the lattice, by Lagrange's reduction."""
    long, short = (n, 0), (-eigenvalue, 1)
    while _norm(short) != n:
        total = long[0] + short[0], long[1] + short[1]
        times = (_norm(total) - _norm(long)) // (2 * _norm(short))  # the projection, rounded
        long, short = short, (long[0] - times * short[0], long[1] - times * short[1])
    return short
