"""Gives variables and temporary values their registers."""

from collections import defaultdict
from collections.abc import Iterable

from ..isa.encoding import ADDER_REGISTERS, PRODUCT_REGISTERS, REGISTERS, Op, product_register
from ..isa.kernels import page_start
from ..isa.machine import Bank
from .errors import CompileError
from .graph import FIELD_BANK, SHARED, Assignment, Block, Node
from .liveness import Occupancy

_HAS_RESULT = (Op.MULTIPLY, Op.ADD, Op.COMPARE, Op.SELECT, Op.MOVE, Op.LOAD, Op.IMPORT, Op.EXPORT)


class Registers:
    """The register allocator. Variables that are never live together share registers.

    Each takes the lowest free one, so the code that is placed first gets the wide ones.

    Attributes
    ----------
    kept, working : set of int
        The registers that outlive a command, and all the others.
    """

    def __init__(self, occupied: Occupancy, pages: int, residents: Iterable[str] = ()) -> None:
        self._field_registers = page_start(pages - 1)
        self._residents = set(residents)
        self.kept: set[int] = set()
        self.working: set[int] = set()
        self._occupied = occupied
        self._kept_assignments: list[Assignment] = []
        self._rivals: dict[Assignment, set[Assignment]] = defaultdict(set)
        for ways in occupied.values():
            for assignments in ways:
                for assignment in assignments:
                    self._rivals[assignment] |= assignments

    def place(self, orders: dict[Block, list[Node]], assignments: Iterable[Assignment]) -> None:
        """Gives registers to the `assignments` that have none, and to the blocks' temporaries."""
        fresh = (
            assignment for assignment in dict.fromkeys(assignments) if assignment.number is None
        )
        for assignment in sorted(
            fresh, key=lambda assignment: (-assignment.size, not assignment.kept)
        ):
            if assignment.kept:
                rivals = {
                    other
                    for other in self._kept_assignments
                    if not self._take_turns(assignment, other)
                }
                taken = self.working | _registers(rivals)
                self._kept_assignments.append(assignment)
            else:
                taken = self.kept | _registers(self._rivals[assignment])
            assignment.number = self._lowest(taken, assignment.multiplier, assignment.size)
            (self.kept if assignment.kept else self.working).update(_registers({assignment}))
        for block, order in orders.items():
            self._place_temporaries(block, order)

    def reserve(self, multiplier: int | None, count: int) -> list[int]:
        """Returns a bank's first `count` registers that are not kept, and has them erased."""
        found: list[int] = []
        for _ in range(count):
            found.append(self._lowest(self.kept.union(found), multiplier))
        self.working.update(found)
        return found

    def extent(self) -> tuple[int, int]:
        """Returns the registers needed so far in the adder's bank, and in each multiplier's."""
        used = {number for number in self.kept | self.working if number < REGISTERS}
        sums = (number for number in used if number < ADDER_REGISTERS)
        products = (number % PRODUCT_REGISTERS for number in used if number >= ADDER_REGISTERS)
        return 1 + max(sums), 1 + max(products, default=-1)

    def banks(self, wide: tuple[int, int]) -> tuple[Bank, Bank]:
        """Returns the sizes of the two kinds of bank. `wide` is the `extent` of the wide code."""
        sums, products = map(Bank, self.extent(), wide)
        return sums, products

    def _place_temporaries(self, block: Block, order: list[Node]) -> None:
        """Allocates a block's temporaries. A result may reuse the register of a dead operand."""
        taken = self.kept.union(*map(_registers, self._occupied[block]))
        last_use = {node: user for user in order for node in (user, *user.operands)}
        for node in order:
            taken -= {dead.register for dead in node.operands if last_use[dead] is node}
            if node.op in _HAS_RESULT and node.assignment is None:
                node.register = self._lowest(taken, node.multiplier)
                self.working.add(node.register)
                if last_use[node] is not node:
                    taken.add(node.register)

    def _lowest(self, taken: set[int], multiplier: int | None, size: int = 1) -> int:
        """Returns the lowest free register of a multiplier's bank, or else of the adder's.

        A table starts at a multiple of its size.
        """
        start = 0 if multiplier is None else product_register(multiplier, 0)
        count, kind = {
            None: (ADDER_REGISTERS, "sums and variables"),
            FIELD_BANK: (self._field_registers, "numbers modulo the core's prime"),
        }.get(multiplier, (PRODUCT_REGISTERS, "a multiplier's products"))
        for first in range(start, start + count, size):
            if taken.isdisjoint(range(first, first + size)):
                return first
        raise CompileError(f"The commands need more than the {count} registers for {kind}")

    def _take_turns(self, first: Assignment, second: Assignment) -> bool:
        """Returns whether two kept variables belong to sets that are never loaded together."""
        owners = {first.owner, second.owner}
        return len(owners) == 2 and owners.isdisjoint((None, SHARED)) and owners != self._residents


def _registers(assignments: set[Assignment]) -> set[int]:
    placed = (
        (assignment.number, assignment.size)
        for assignment in assignments
        if assignment.number is not None and not assignment.paged
    )
    return {first + offset for first, size in placed for offset in range(size)}
