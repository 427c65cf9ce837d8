"""Rewrites a block's arithmetic modulo the prime as the field unit's operations.

An operation is a sum, or a product of two sums. So most recorded sums vanish into the operations
that use them, and only those that a variable keeps, or that grow too long, are written.
"""

from fpmm.multipliers.solinas.array import GAP
from fpmm.multipliers.solinas.sums import WEIGHT

from ...isa.encoding import Constant, Op
from ...isa.kernels import Gate
from ..arithmetic import Terms
from ..graph import FIELD_BANK, Assignment, Block, Node, Summand, ancestors
from .partition import Holder

_ARITHMETIC = (Op.ADD, Op.MULTIPLY)


def lower(block: Block, in_field: set[Holder], constants: set[Node], one: Assignment) -> None:
    """Rewrites a block in place. `one` is the variable of the field unit that holds 1."""
    _Lowering(block, in_field, constants, one).run()


class _Lowering:
    def __init__(
        self, block: Block, in_field: set[Holder], constants: set[Node], one: Assignment
    ) -> None:
        self._block, self._in_field, self._constants = block, in_field, constants
        self._old: dict[Assignment, Node] = {}
        self._one = self._old_value(one)
        self._terms: dict[Node, Terms] = {}
        self._nodes: list[Node] = []
        # These are written between two `require`s, so their reads and writes keep their places.
        written = (node.assignment for node in block.nodes if node.assignment in in_field)
        self._kept = {each for each in written if each and each.kept and each.size == 1}

    def run(self) -> None:
        updates: list[tuple[Assignment, Node]] = []
        for node in self._block.nodes:
            if node in self._constants:
                self._terms[node] = self._add(node)
            if node.op is Op.EXPORT:
                self._operation(node, self._summands(node.a))
            elif node not in self._in_field:
                self._nodes.append(node)
            else:
                updates += self._take_variable(node)
                self._rewrite(node)
        results: dict[Node, Assignment] = {}
        for variable, value in updates:
            results[self._own_operation(value, results)] = variable
        self._drop_dead_code(list(results))
        for value, variable in results.items():
            self._assign(variable, value)
        self._block.nodes = self._nodes

    def _take_variable(self, node: Node) -> list[tuple[Assignment, Node]]:
        """Detaches a result from its variable, whose old value may now be read later."""
        variable = node.assignment
        if variable is None or variable in self._kept or variable.size > 1:
            return []
        node.assignment = None
        if node.op in _ARITHMETIC:
            node.after = []
        return [(variable, node)]

    def _rewrite(self, node: Node) -> None:
        if node.op is Op.IMPORT:
            node.multiplier = FIELD_BANK
            self._nodes.append(node)
        elif node.op is Op.SELECT:
            gates = (Gate.UNLESS, Gate.IF) if node.fields["invert"] else (Gate.IF, Gate.UNLESS)
            arms = map(self._summands, (node.a, node.b), gates)
            self._operation(node, [summand for arm in arms for summand in arm])
        elif node.op is Op.MOVE:
            self._operation(node, self._summands(node.a))
        elif (terms := self._as_sum(node)) is None:
            self._multiply(node)
        else:
            self._terms[node] = terms
            touched = (each.assignment for each in (node, *node.operands))
            if not self._kept.isdisjoint(touched):
                self._write(node)
            elif node in self._constants:
                self._nodes.append(node)  # the other unit may want it too

    def _as_sum(self, node: Node) -> Terms | None:
        """Returns the terms of a sum, or of a product by 0 or 1, and None for any other product."""
        if node.op is Op.ADD:
            return self._add(node)
        a, b = self._terms_of(node.a), self._terms_of(node.b)
        if not (a and b):
            return {}
        return b if a == {self._one: 1} else a if b == {self._one: 1} else None

    def _add(self, node: Node) -> Terms:
        fields = node.fields
        scales = [
            (node.a, fields.get("scale", 0) * (-1 if fields.get("subtract_a") else 1)),
            (node.b, fields.get("use_b", 0) * (-1 if fields.get("subtract_b") else 1)),
        ]
        while True:
            total = {self._one: int(fields.get("constant") is Constant.ONE)}
            for operand, scale in scales:
                for source, factor in self._terms_of(operand).items():
                    total[source] = total.get(source, 0) + scale * factor
            total = {source: factor for source, factor in total.items() if factor}
            if _weight(total) <= WEIGHT:
                return total
            self._write(max(node.operands, key=lambda each: _weight(self._terms_of(each))))

    def _multiply(self, node: Node) -> None:
        if self._terms_of(node.a) == self._terms_of(node.b):
            self._operation(node, self._summands(node.a))
            return
        shorter, longer = sorted(node.operands, key=lambda each: len(self._summands(each)))
        if len(self._summands(shorter)) > GAP:
            self._write(shorter)
        self._operation(node, self._summands(longer), self._summands(shorter))

    def _write(self, value: Node) -> Node:
        """Gives a sum an operation of its own, which later sums then use whole."""
        shared = value in self._constants and value.assignment not in self._kept
        node = Node(Op.ADD, origin=value.origin) if shared else value
        node.op = Op.ADD
        self._operation(node, self._summands(value))
        self._terms[value] = {node: 1}
        return node

    def _operation(self, node: Node, *sums: list[Summand]) -> None:
        node.a, node.b, node.sums = None, None, sums
        node.multiplier = None if node.op is Op.EXPORT else FIELD_BANK
        self._nodes.append(node)

    def _old_value(self, variable: Assignment) -> Node:
        return self._old.setdefault(variable, Node(None, assignment=variable))

    def _terms_of(self, value: Node | None) -> Terms:
        if value is None:
            return {}
        if value.op is None and value.assignment:
            return {self._old_value(value.assignment): 1}
        return self._terms.get(value, {value: 1})

    def _summands(self, value: Node | None, gate: Gate = Gate.ALWAYS) -> list[Summand]:
        """Returns a value as reads of registers, each of which counts once or twice."""
        return [
            Summand(source, min(2, abs(factor) - done) * factor // abs(factor), gate)
            for source, factor in self._terms_of(value).items()
            for done in range(0, abs(factor), 2)
        ]

    def _own_operation(self, value: Node, taken: dict[Node, Assignment]) -> Node:
        """Returns an operation that computes `value`, and that writes no variable yet."""
        terms = self._terms_of(value)
        if list(terms.values()) == [1]:
            (source,) = terms
            if source.op and source.assignment is None and source not in taken:
                return source
        self._operation(node := Node(Op.ADD, origin=value.origin), self._summands(value))
        return node

    def _drop_dead_code(self, results: list[Node]) -> None:
        def is_needed(node: Node) -> bool:
            only_a_value = node.multiplier == FIELD_BANK or node in self._constants
            return node.assignment is not None or not only_a_value

        live = ancestors([*results, *filter(is_needed, self._nodes)], data_only=True)
        self._nodes = [node for node in self._nodes if node in live]
        for node in self._nodes:
            node.after = [earlier for earlier in node.after if earlier in live]

    def _assign(self, variable: Assignment, value: Node) -> None:
        """Leaves a value in its variable, after the last read of what the variable held."""
        old = self._old_value(variable)
        readers = [node for node in self._nodes if old in node.operands and node is not value]
        if value in ancestors(readers):
            self._operation(copy := Node(Op.ADD, origin=value.origin), [Summand(value, 1)])
            value = copy
        value.assignment = variable
        value.after += readers


def _weight(terms: Terms) -> int:
    return sum(map(abs, terms.values()))
