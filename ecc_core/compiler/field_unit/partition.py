"""Finds the values that belong in the field unit: all that `Field.enter` leads to."""

from collections import defaultdict
from collections.abc import Sequence

from ...isa.encoding import Constant, Op
from ..errors import refusal
from ..graph import Assignment, Block, Node

Holder = Node | Assignment

_EITHER_UNIT = (Op.ADD, Op.MULTIPLY, Op.SELECT, Op.MOVE)
_MIXED = (
    "On a core for one curve, an integer and a number modulo its prime must not meet: "
    "convert with field.enter and field.leave"
)


def find_constants(blocks: Sequence[Block]) -> set[Node]:
    """Returns the sums that are small constants, which either unit can make for itself."""
    found: set[Node] = set()
    for node in (node for block in blocks for node in block.nodes):
        is_sum = node.op is Op.ADD and node.fields.get("constant") is not Constant.INVERSE
        if is_sum and found.issuperset(node.operands):
            found.add(node)
    return found


def partition(blocks: Sequence[Block], constants: set[Node]) -> set[Holder]:
    """Returns the results and the variables that are in the field unit.

    An instruction's operands and its result are in one unit, but for IMPORT and EXPORT. It refuses
    a program that would need a number modulo the prime in the other unit.
    """
    linked: dict[Holder, list[Holder]] = defaultdict(list)
    pending: list[Holder] = []
    integers: dict[Holder, Node] = {}  # each with an instruction that needs it to be one
    for node in (node for block in blocks for node in block.instructions):
        sources = [_holder(old) for old in node.operands if old not in constants]
        neighbours = sources * (node.op in _EITHER_UNIT)
        for other in neighbours + ([node.assignment] if node.assignment else []):
            linked[node].append(other)
            linked[other].append(node)
        if node.op in (Op.IMPORT, Op.EXPORT):
            inside, outside = ([node], sources) if node.op is Op.IMPORT else (sources, [node])
            pending += inside
            integers |= dict.fromkeys(outside, node)
        elif node.op not in _EITHER_UNIT or node.fields.get("constant") is Constant.INVERSE:
            integers |= dict.fromkeys([node, *sources], node)
    found = set(pending)
    for holder in pending:  # breadth first, so that an error names the nearest place
        if holder in integers:
            raise refusal(_MIXED, integers[holder].origin)
        fresh = [other for other in dict.fromkeys(linked[holder]) if other not in found]
        found.update(fresh)
        pending += fresh
    return found


def _holder(value: Node) -> Holder:
    return value if value.op or value.assignment is None else value.assignment
