"""The list of the public keys whose combs are in the pages, for both curve types."""

from collections.abc import Sequence

from ..compiler import Condition, Program, Routine, Variable
from ..compiler.field import Field


class KnownKeys:
    """Finds the pages of a public key's comb, and gives a new key those of the oldest.

    The list is valid only while the generator's comb is `built`, so a load, an abort and a reset
    all empty it. Building that comb must `clear` it.

    The key at hand is in the variables `name`, which are integers that only this key has. The
    variables `notes` are field elements that are kept with the key.
    """

    def __init__(
        self,
        program: Program,
        field: Field,
        pages: range,
        built: Condition,
        name: Sequence[Variable],
        notes: Sequence[Variable] = (),
    ) -> None:
        self._program = program
        self._name, self._notes = name, notes
        self._places = {
            page: [
                program.variable(f"known {each.name}", bound=each.bound, kept=True)
                for each in (*name, *notes)
            ]
            for page in pages
        }
        self._oldest = program.variable("oldest key's place", bound=len(pages), kept=True)
        self._found = program.variable("key is known", bound=1, public=True)
        with program.routine("search for the key") as self._search:
            self._found.value = program.integer(0)
            for note in notes:
                note.value = field.one.value
            with program.when(built):
                for page, held in self._places.items():
                    self._try(page, held, 0)

    def clear(self) -> None:
        """Empties the list."""
        self._oldest.value = self._program.integer(0)
        for held in self._places.values():
            self._vacate(held)

    def find(self) -> Condition:
        """Subroutine: returns the condition that the key is known.

        If it is, its first page is the base, and `notes` are as they were when it was added.
        """
        program = self._program
        program.call(self._search)
        return program.compare(program.integer(0), self._found.value).less

    def add(self, fill: Routine) -> None:
        """Adds a key that is not known. `fill` builds its comb from the base up, or may fail."""
        program, oldest = self._program, self._oldest

        def is_oldest(place: int) -> Condition:
            return program.compare(oldest.value, program.integer(place)).equal

        for place, (page, held) in enumerate(self._places.items()):
            with program.when(is_oldest(place)):
                self._vacate(held)
                program.set_base(page)
        program.call(fill)
        for place, held in enumerate(self._places.values()):
            with program.when(is_oldest(place)):
                for kept, given in zip(held, (*self._name, *self._notes), strict=True):
                    kept.value = given.value
        following = program.trusted(oldest.value + program.integer(1))
        is_last = is_oldest(len(self._places) - 1)
        oldest.value = program.select(is_last, program.integer(0), following)

    def _try(self, page: int, held: list[Variable], part: int) -> None:
        """Chooses a place, if its key's name is the wanted one from the part `part` on."""
        program = self._program
        if part < len(self._name):
            with program.when(program.compare(self._name[part].value, held[part].value).equal):
                self._try(page, held, part + 1)
            return
        program.set_base(page)
        self._found.value = program.integer(1)
        for note, kept in zip(self._notes, held[part:], strict=True):
            note.value = kept.value

    def _vacate(self, held: list[Variable]) -> None:
        """Gives a place the name −1, which is wider than any number that a host can load."""
        held[0].value = self._program.trusted(-self._program.integer(1))
