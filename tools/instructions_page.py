"""Prints the manual's page on the instruction set, from the docstrings in `isa/encoding.py`."""

import ast
import inspect
from collections.abc import Iterable
from enum import Enum
from itertools import pairwise

from ecc_core.isa import encoding as isa
from ecc_core.isa import kernels


def _docstrings(kind: type[Enum]) -> dict[str, str]:
    """Returns the docstring of each member of an enumeration, by the member's name."""
    (definition,) = ast.parse(inspect.getsource(kind)).body
    found = {}
    for pair in pairwise(ast.iter_child_nodes(definition)):
        match pair:
            case ast.Assign(targets=[ast.Name(id=name)]), ast.Expr(ast.Constant(str(text))):
                found[name] = " ".join(text.split())
    return found


def _table(header: list[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def _section(title: str, kind: type[Enum]) -> str:
    rows = [(kind[name].value, name, text) for name, text in _docstrings(kind).items()]
    table = _table(["Code", "Name", "Meaning"], rows)
    return f"## {title}\n\n{inspect.getdoc(kind)}\n\n{table}"


def page() -> str:
    """Returns the text of docs/reference/instructions.md."""
    kinds = {
        "Operations": isa.Op,
        "Tests": isa.Test,
        "Constants of a sum": isa.Constant,
        "Steps": isa.Step,
        "Recoders": isa.Recoder,
        "Targets": isa.Target,
        "Sizes": isa.Size,
        "Indices": isa.Index,
    }
    parts = [
        "# Instruction set",
        "<!-- Made by `uv run python -m tools.instructions_page > "
        "docs/reference/instructions.md`. -->",
        "The compiler turns [a program](../guides/programs.md) into these instructions. "
        "[`encoding.py`](../../ecc_core/isa/encoding.py) has their bit fields "
        "and the machine's limits.",
        (inspect.getdoc(isa) or "").partition("\n\n")[2],
        *(_section(title, kind) for title, kind in kinds.items()),
        "## Kernels",
        (inspect.getdoc(kernels) or "").partition("\n\n")[2],
        _section("Gates of a kernel's terms", kernels.Gate),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    print(page(), end="")
