"""Gives the 1 of `x + 1` the form of x: a plain integer, or Montgomery's.

The form of every value follows from the loads, the field's constants and the products.
"""

from enum import Enum
from functools import reduce

from ..isa.encoding import Constant, Op
from .errors import refusal
from .graph import Assignment, Block, Form, Node
from .paths import Paths

UNCLEAR_FORM = (
    "The compiler cannot tell whether this value is in Montgomery form: "
    "add a multiple of field.one.value if it is, and program.integer(n) if not"
)


class _Unknown(Enum):
    UNSET = "nothing yet"
    ANY = "zero, which has every form"
    MIXED = "no one form"


_Known = Form | _Unknown
_Forms = dict[Assignment, _Known]
_PLAIN = Form(0)


def resolve_constants(paths: Paths) -> dict[Assignment, Form]:
    """Gives the 1 in each `x + 1` the form of x, and refuses an x whose form is unclear.

    Returns the known forms of the kept variables, for the checks of a field's constants.
    """
    blocks = dict.fromkeys(block for _, block in paths.successors)
    constants = [node for block in blocks for node in block.nodes if node.like]
    if not constants and not any(block.guards for block in blocks):
        return {}
    solver = _Solver()
    known = None
    while known != (known := dict(solver.kept)):
        paths.solve({}, solver.through, _join_all)
    for node in constants:
        form = solver.constants[node]
        if form is _Unknown.UNSET:
            continue  # `check_state` refuses the read of a variable that was never set
        if not isinstance(form, Form) or form.power not in (0, 1) or (form.power and not form.one):
            raise refusal(UNCLEAR_FORM, node.origin)
        if form.power:
            node.a, node.fields = Node(None, assignment=form.one), {"scale": 1}
    return {assignment: form for assignment, form in solver.kept.items() if isinstance(form, Form)}


class _Solver:
    def __init__(self) -> None:
        self.kept: _Forms = {}
        self.constants: dict[Node, _Known] = {}

    def through(self, block: Block, before: _Forms) -> _Forms:
        """Returns the variables' forms at the end of a block."""
        after, results = dict(before), {}

        def form(node: Node) -> _Known:
            if node.op is not None:
                return results[node]
            assert node.assignment is not None
            held = self.kept if node.assignment.kept else before
            return node.assignment.form or held.get(node.assignment, _Unknown.UNSET)

        for node in block.recorded:
            operands = [form(operand) for operand in node.like or node.operands]
            if node.form:
                result = node.form
            elif node.op is Op.MULTIPLY:
                result = _product(*operands)
            elif node.fields.get("constant") is Constant.INVERSE:
                result = _inverse(form(node.inverse_of)) if node.inverse_of else _Unknown.MIXED
            elif node.op is Op.LOAD or (
                not operands and node.fields.get("constant") is Constant.ONE
            ):
                result = _PLAIN
            else:
                result = reduce(_join, operands) if operands else _Unknown.ANY
            results[node] = result
            if node.like:
                self.constants[node] = _join(result, self.constants.get(node, result))
            if (assignment := node.assignment) and (assignment.kept or assignment.partial):
                held = self.kept if assignment.kept else after
                held[assignment] = _join(result, held.get(assignment, result))
            elif assignment:
                after[assignment] = result
        return after


def _product(a: _Known, b: _Known) -> _Known:
    if _Unknown.UNSET in (a, b):
        return _Unknown.UNSET
    if not (isinstance(a, Form) and isinstance(b, Form)):
        other = _join(a, b)  # a zero counts as plain beside R², and else as like the other factor
        return _product(_PLAIN, other) if isinstance(other, Form) and other.power == 2 else other
    if a.one and b.one and a.one is not b.one:
        return _Unknown.MIXED
    power = a.power + b.power - 1
    return Form(power, a.one or b.one) if power else _PLAIN


def _inverse(form: _Known) -> _Known:
    if not isinstance(form, Form):
        return form
    return _PLAIN if form.power == 2 else Form(2 - form.power, form.one)


def _join(a: _Known, b: _Known) -> _Known:
    for vague in (_Unknown.UNSET, _Unknown.ANY):
        if vague in (a, b):
            return b if a is vague else a
    return a if a == b else _Unknown.MIXED


def _join_all(a: _Forms, b: _Forms) -> _Forms:
    return a | {assignment: _join(a.get(assignment, form), form) for assignment, form in b.items()}
