"""Cuts straight-line C++ into functions, and lets the parts of a design sleep.

A part falls asleep after a clock edge that changed nothing in it. Until something that it reads
from outside changes, each later edge would do the same, and so its statements are skipped.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

_LENGTH = 150  # statements: a compiler's time grows faster than a function's length
_LEAST_TO_SKIP = 12
_VARIABLE = re.compile(r"\bv(\d+)\b")
_READ = re.compile(rf"{_VARIABLE.pattern}|(?:SHORT|LONG)\(s, (\d+)\)")


@dataclass
class Part:
    """The statements of a part of a design and of the parts in it, and their registers' chunks."""

    statements: range
    registers: range = range(0)
    parts: list["Part"] = field(default_factory=list)


class Functions:
    """The C++ of `statements`, in which the variable `vN` is the result of the Nth.

    Attributes
    ----------
    text : str
        The C++ source, which defines the function `name`.
    links : int
        The limbs that functions pass on in the array `w`, or remember there while they sleep.
    sleepers : int
        The flags in the array `asleep`.
    """

    def __init__(self, name: str, statements: Sequence[str], whole: Part) -> None:
        self._name = name
        self._lines = list(statements)
        self._places: dict[int, int] = {}
        self._pieces: list[range] = []
        self.links = self.sleepers = 0
        calls = "".join(self._calls(whole))
        for origin, place in self._places.items():
            self._lines[origin] += f" w[{place}] = v{origin};"
        bodies = ("\n".join(self._lines[piece.start : piece.stop]) for piece in self._pieces)
        self.text = "".join(f"PART({name}{n}) {{\n{body}\n}}\n" for n, body in enumerate(bodies))
        self.text += f"PART({name}) {{\n{calls}}}\n"

    def _calls(self, part: Part) -> Iterator[str]:
        start, chunk = part.statements.start, part.registers.start
        for inner, inputs in self._sleepers(part):
            yield from self._call(range(start, inner.statements.start))
            yield from self._note(range(chunk, inner.registers.start))
            yield from self._unless_asleep(inner, inputs)
            start, chunk = inner.statements.stop, inner.registers.stop
        yield from self._call(range(start, part.statements.stop))
        yield from self._note(range(chunk, part.registers.stop))

    def _note(self, registers: range) -> Iterator[str]:
        """Yields the statement by which a model may count the toggles of a run of registers."""
        if registers:
            yield f"NOTE({registers.start}, {len(registers)});\n"

    def _sleepers(self, part: Part) -> Iterator[tuple[Part, list[str]]]:
        """Yields the largest inner parts that are worth skipping while idle, with their inputs."""
        for inner in part.parts:
            text = "".join(self._lines[inner.statements.start : inner.statements.stop])
            inputs = {
                read[0]: None
                for read in _READ.finditer(text)
                if int(read[1] or read[2]) not in (inner.statements if read[1] else inner.registers)
            }
            if len(inner.statements) >= _LEAST_TO_SKIP + 2 * len(inputs):
                yield inner, list(inputs)
            else:
                yield from self._sleepers(inner)

    def _unless_asleep(self, part: Part, inputs: Sequence[str]) -> Iterator[str]:
        flag, self.sleepers = f"asleep[{self.sleepers}]", self.sleepers + 1
        pairs = [(f"w[{self._link()}]", self._linked(each, range(0))) for each in inputs]
        changed = " | ".join(f"({kept} ^ {now})" for kept, now in pairs) or "0"
        yield f"if (!{flag} || {changed}) {{\nconst u32 before = TOGGLES;\n"
        yield from self._calls(part)
        yield f"if (({flag} = UNCHANGED(before, {part.registers.start}, {len(part.registers)}))) {{"
        yield "".join(f" {kept} = {now};" for kept, now in pairs) + " }\n}\n"

    def _call(self, statements: range) -> Iterator[str]:
        for first in range(0, len(statements), _LENGTH):
            piece = statements[first : first + _LENGTH]
            for index in piece:
                self._lines[index] = self._linked(self._lines[index], piece)
            yield f"{self._name}{len(self._pieces)}(s, n, w, asleep);\n"
            self._pieces.append(piece)

    def _linked(self, text: str, local: range) -> str:
        """Returns `text`, with each variable of another function replaced by its entry in `w`."""

        def place(match: re.Match[str]) -> str:
            if (origin := int(match[1])) in local:
                return match[0]
            if origin not in self._places:
                self._places[origin] = self._link()
            return f"w[{self._places[origin]}]"

        return _VARIABLE.sub(place, text)

    def _link(self) -> int:
        self.links += 1
        return self.links - 1
