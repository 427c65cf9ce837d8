"""Moves the products of plain integers to the inverter, which does one thing at a time."""

from operator import or_

from ...isa.encoding import Constant, Op
from ..errors import refusal
from ..graph import Block, Node
from ..paths import Paths


def use_inverter(paths: Paths) -> None:
    """Turns each product that is not the field unit's into a start, and a sum that takes it."""
    inverting: dict[Block, bool] = {}
    for (_, block), fact in paths.solve(False, _leaves_inverting, or_).items():
        inverting[block] = inverting.get(block, False) or fact
    for block, fact in inverting.items():
        last: list[Node] = []
        for node in _turns(block, inverting=fact):
            if _is_product(node):
                start = Node(Op.START_PRODUCT, node.a, node.b, after=last, position=node.position)
                block.nodes.insert(block.nodes.index(node), start)
                node.op, node.a, node.b, last = Op.ADD, None, None, [start]
                node.fields = {"constant": Constant.INVERSE}
            node.after += last
            last = [node]


def _is_product(node: Node) -> bool:
    return node.op is Op.MULTIPLY and not node.sums


def _takes_inverse(node: Node) -> bool:
    return node.fields.get("constant") is Constant.INVERSE


def _leaves_inverting(block: Block, inverting: bool) -> bool:
    for node in block.nodes:
        inverting = node.op is Op.INVERT or (inverting and not _takes_inverse(node))
    return inverting


def _turns(block: Block, *, inverting: bool) -> list[Node]:
    """Returns the inverter's users in a valid order, with no product inside an inversion."""
    left, done, turns = list(block.nodes), set(), []
    if not any(map(_is_product, left)):
        return []
    while left:
        ready = [node for node in left if done.issuperset(node.predecessors)]
        allowed = [node for node in ready if not (inverting and _is_product(node))]
        if not allowed:
            raise refusal(
                "On a core for one curve, a product of integers needs the inverter: "
                "it must not come between an inversion's start and its result",
                ready[0].origin,
            )
        node = min(allowed, key=lambda each: each.op is Op.INVERT)
        left.remove(node)
        done.add(node)
        if _is_product(node) or node.op is Op.INVERT or _takes_inverse(node):
            turns.append(node)
            inverting = node.op is Op.INVERT
    return turns
