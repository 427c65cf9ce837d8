"""The commands that build the tables of the generator and of public keys."""

from ...compiler import Condition, Program
from ...compiler.field import Field
from ..known_keys import KnownKeys
from ..points import PairVariable
from .comb import Comb, PagedComb
from .curve import Curve
from .joint import JointSum
from .multiples import Multiples


class Tables:
    """The bodies of BUILD_TABLE and BUILD_KEY_TABLE. Only a core with pages has `known` keys."""

    def __init__(
        self,
        program: Program,
        field: Field,
        curve: Curve,
        multiples: Multiples,
        comb: Comb,
        joint: JointSum,
    ) -> None:
        self._program, self._field, self._curve = program, field, curve
        self._multiples, self._comb = multiples, comb
        self._key = PairVariable(program, "key", bound=1, public=True)
        self.known = None
        if isinstance(comb, PagedComb):
            self.known = KnownKeys(program, field, comb.pages.keys, comb.built, self._key.variables)
        with program.routine("generator's tables") as self._build, program.when(~comb.built):
            curve.point.value = curve.generator.value
            program.call(multiples.check_point)
            if self.known:
                self.known.clear()
                program.call(joint.tabulate_generator)
            comb.build()

    def build(self) -> None:
        """The body of BUILD_TABLE."""
        self._curve.begin()
        self._program.call(self._build)

    def build_for_key(self) -> None:
        """The body of BUILD_KEY_TABLE. A key is checked as VERIFY checks it, and first of all."""
        program, curve = self._program, self._curve
        curve.begin()
        for routine in (curve.take_point, self._multiples.check_point, self._build):
            program.call(routine)
        if self.known:
            program.call(curve.take_point)
            with program.when(self._comb.built), program.when(~self.find()):
                self.known.add(self._comb.fill)

    def find(self) -> Condition:
        """Subroutine: returns the condition that `Curve.point` is known. See `KnownKeys`."""
        assert self.known
        x, y = self._curve.point.value
        self._key.value = self._field.leave(x), self._field.leave(y)
        return self.known.find()
