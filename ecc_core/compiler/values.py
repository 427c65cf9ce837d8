"""The values that a formula is written in: elements, conditions, variables and tables."""

from dataclasses import dataclass, replace
from typing import Any, NoReturn

from ..isa.encoding import Index, Op, Test
from .arithmetic import Arithmetic, Terms
from .errors import expect, expect_bound, origin, refusal
from .forms import UNCLEAR_FORM
from .graph import Assignment, Block, Node


class _InHardware:
    """A value that Python cannot compare or test, since it exists only when the core runs."""

    def _refuse(self, *_: object) -> NoReturn:
        raise refusal(
            f"This {type(self).__name__} is known only in hardware, so Python cannot test it: "
            "use compare or all_zero, with select, require or when"
        )

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __bool__ = __index__ = _refuse

    _instead = ""

    def _lacks(self, *_: object) -> Any:
        raise refusal(f"This {type(self).__name__} has no such operator: {self._instead}")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = __invert__ = _lacks
    __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _lacks
    __pow__ = __rpow__ = __lshift__ = __rlshift__ = __rshift__ = __rrshift__ = __abs__ = _lacks
    __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = _lacks

    def __hash__(self) -> int:
        return id(self)


class Scope:
    """The block that is being recorded, and the values that variables have in that block."""

    def __init__(self) -> None:
        self.values: dict[Variable, Element] = {}
        self._arithmetic: Arithmetic | None = None
        self._register_owner: str | None = None

    def is_borrowed(self, owner: str | None) -> bool:
        """Returns whether a user's code is being recorded, and `owner` is a built-in set."""
        return owner is not None and self._register_owner is None

    def check_writable(self, assignment: Assignment) -> None:
        """Refuses a write by a user's code to registers that a built-in set keeps."""
        if assignment.kept and self.is_borrowed(assignment.owner):
            raise refusal(
                f"{assignment.name} belongs to the loaded curve, and is read-only: "
                "use a variable or a Field of your own"
            )

    @property
    def arithmetic(self) -> Arithmetic:
        """The builder of the current block's sums and products."""
        if self._arithmetic is None:
            raise refusal("Code must be inside a command or a routine")
        return self._arithmetic

    @property
    def block(self) -> Block:
        """The block that is being recorded."""
        return self.arithmetic.block

    def element(self, node: Node) -> "Element":
        """Returns an instruction's result as an `Element`."""
        return Element(self, {node: 1})


class Element(_InHardware):
    """A number modulo p, in a formula.

    `+` and `-` add, and `x * y` is the Montgomery product. With a Python integer, `3 * x` scales,
    and `x + 1` adds 1 in whichever form x has. Sums cost nothing until they are used, and are
    then fused into as few instructions as the adder allows. An element that is not a constant
    lives until the next branch, loop or call: see `Variable`.
    """

    _instead = "it has +, - and *, and there are field.invert, program.shift and program.read_bit"

    def __init__(self, scope: Scope, terms: Terms) -> None:
        self._scope = scope
        self._made_in = scope.arithmetic
        self._scales = terms  # a term that has cancelled still tells the form

    @property
    def is_constant(self) -> bool:
        """Whether the element is a multiple of `Program.integer(1)`."""
        return self._made_in.is_constant(self._scales)

    def terms(self) -> Terms:
        """Returns the instructions whose results sum to the element, each with its factor."""
        return {node: scale for node, scale in self._all_terms().items() if scale}

    def node(self) -> Node:
        """Returns the instruction that computes the element, and emits it if need be."""
        return self._scope.arithmetic.total(self.terms())

    def settled(self) -> "Element":
        """Returns the element summed now, so that later sums use it whole, not term by term."""
        return self._scope.element(self.node())

    def __add__(self, other: "Element | int") -> "Element":
        terms = dict(self._all_terms())
        for node, scale in self._addend(other).items():
            terms[node] = terms.get(node, 0) + scale
        return Element(self._scope, terms)

    __radd__ = __add__

    def __neg__(self) -> "Element":
        return self * -1

    def __sub__(self, other: "Element | int") -> "Element":
        return self + -(other if isinstance(other, int) else an_element("A term", other))

    def __rsub__(self, other: int) -> "Element":
        return -self + other

    def __mul__(self, other: "Element | int") -> "Element":
        if isinstance(other, int):
            return Element(self._scope, {n: s * other for n, s in self._all_terms().items()})
        a, b = self.node(), an_element("A factor", other).node()
        return self._scope.element(self._scope.arithmetic.product(a, b))

    __rmul__ = __mul__

    def _all_terms(self) -> Terms:
        arithmetic = self._scope.arithmetic
        if arithmetic is self._made_in:
            return self._scales
        if not self.is_constant:
            raise refusal(
                "A value must be in a variable to cross a branch, a loop, a call, "
                "or a change of modulus or size"
            )
        return {arithmetic.one(): sum(self._scales.values())}

    def _addend(self, other: "Element | int") -> Terms:
        arithmetic = self._scope.arithmetic
        if not isinstance(other, int):
            if an_element("A term", other)._scope is not self._scope:
                raise refusal("A value must not come from another program")
            return other._all_terms()
        if other == 0:
            return {}
        if self.is_constant:
            if not self.terms():
                raise refusal(UNCLEAR_FORM)  # zero is the same in both forms, and 1 is not
            return {arithmetic.one(): other}
        terms = self._all_terms().items()
        like = [node for node, scale in terms if scale or not arithmetic.is_constant({node: 0})]
        return {arithmetic.one_like(like): other}


def an_element(name: str, value: object) -> Element:
    """Returns `value`, or raises `CompileError` with a hint if it is not an `Element`."""
    hints = {Variable: ": use its .value", int: ": use program.integer", tuple: ": unpack it"}
    return expect(name, value, Element, hints.get(type(value), ""))


@dataclass(frozen=True, eq=False)
class Condition(_InHardware):
    """A truth value that the core tests at run time. `~` gives the opposite."""

    _instead = "it has only ~, so nest `when`s, or use one `require` or `select` for each"

    test: Test
    state: str
    secret: bool = False
    inverted: bool = False
    source: Node | None = None
    """If given, the instruction that must be the last to have written `state`."""

    def __invert__(self) -> "Condition":
        return replace(self, inverted=not self.inverted)

    def revealed(self) -> "Condition":
        """Returns the condition marked as public. A branch on it then shows in the timing."""
        return replace(self, secret=False)

    def lasting(self) -> "Condition":
        """Returns the condition in a form that outlives a branch or a barrier.

        The caller vouches that nothing overwrites the tested state before the condition is used.
        """
        return replace(self, source=None)


@dataclass(frozen=True, eq=False)
class Comparison(_InHardware):
    """The result of comparing two integers, exactly as they stand in their registers."""

    _instead = "use its .less or .equal"

    less: Condition
    equal: Condition
    difference: Element
    """Left minus right. It has wrapped if `less` holds."""


class _Storage(_InHardware):
    def __init__(self, scope: Scope, assignment: Assignment, bound: float) -> None:
        self.name = assignment.name
        self.assignment = assignment
        self.bound = expect_bound(f"The bound of {assignment.name}", bound)
        self._scope = scope

    def check(self, node: Node, where: str = "") -> Node:
        """Returns `node`, or refuses it if it is too large or too secret for these registers."""
        if self.assignment.public and node.secret:
            raise refusal(f"{self.name} is public, but is given a secret", where)
        if node.bound > self.bound:
            limits = f"{self.bound:g}·p, but may reach {node.bound:.3g}·p"
            raise refusal(f"{self.name} must stay below {limits}", where)
        return node


class Variable(_Storage):
    """A register that keeps its `value` across branches, loops and calls."""

    _instead = "use its .value"

    def __init__(self, scope: Scope, assignment: Assignment, bound: float) -> None:
        super().__init__(scope, assignment, bound)
        self.public = assignment.public
        self.set_at = ""
        self.constants: tuple[Variable, Variable] | None = None  # of a field's p: R and R²
        self.stored: Node | None = None  # what the register holds, if this block has used that

    @property
    def value(self) -> Element:
        """The variable's value. Every path to a read must have set it."""
        values = self._scope.values
        if self not in values:
            self.stored = Node(
                None, bound=self.bound, secret=not self.public, assignment=self.assignment
            )
            values[self] = self._scope.element(self.stored)
        return values[self]

    @value.setter
    def value(self, value: Element) -> None:
        an_element(f"The value of {self.name}", value).terms()
        self._scope.check_writable(self.assignment)
        self._scope.values[self], self.set_at = value, origin()


class Table(_Storage):
    """Registers indexed by the digit or the entry counter, in the same time for each entry."""

    _instead = "use one of its entries"

    def __init__(
        self, scope: Scope, assignment: Assignment, bound: float, page: int | None = None
    ) -> None:
        super().__init__(scope, assignment, bound)
        self._page = page  # for a table in a page: the immediate of the PAGE that turns to it

    def __getitem__(self, index: Index) -> Element:
        base = Node(None, assignment=self.assignment)
        node = Node(Op.MOVE, base, fields={"index": index}, bound=self.bound, secret=True)
        self._scope.block.add(node, reads=[self._state, _counter(index), *self._turn(node)])
        return self._scope.element(node)

    def __setitem__(self, index: Index, value: Element) -> None:
        self._scope.check_writable(self.assignment)
        source = self.check(an_element(f"An entry of {self.name}", value).node())
        node = Node(
            Op.MOVE, source, fields={"index": index, "index_d": 1}, assignment=self.assignment
        )
        reads = [_counter(index), "effects"] if self.assignment.kept else [_counter(index)]
        self._scope.block.add(node, reads=reads + self._turn(node), writes=[self._state])

    def _turn(self, move: Node) -> list[str]:
        """Turns to the table's page, if it is in one. Returns the state that `move` then reads."""
        if self._page is None:
            return []
        block, fields = self._scope.block, {"immediate": self._page}
        if (last := block.writer("page")) is None or last.fields != fields:
            block.add(Node(Op.PAGE, fields=fields), writes=["page"])
        move.fields["paged"] = 1
        return ["page"]

    @property
    def _state(self) -> str:
        return f"table {id(self.assignment)}"


def _counter(index: Index) -> str:
    return "digit" if expect("An index", index, Index) is Index.DIGIT else "entry"
