"""Keeps two built-in sets loaded at once, and changes between them at a command's entry.

The two *residents* have kept registers of their own, and the load of either leaves the other's
flags alone. The core has a spare size and stride, which hold those of the resident that is not in
use. The first resident is in use while `Test.SWAPPED` is false.

To every other set, a change between the residents is as a load: its flags are cleared.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ..isa.encoding import FLAGS, Op, Size, Test, encode


@dataclass(frozen=True)
class Resident:
    """A built-in set that stays loaded beside another.

    `load` is the code of its loading command, which sets the flag `loaded`. `spared` is a mask of
    the other resident's flags, and `swapped` is the value of `Test.SWAPPED` while this is in use.
    """

    name: str
    load: int
    loaded: Test
    spared: int
    swapped: bool

    def unless_in_use(self, address: int, instruction: int) -> list[int]:
        """Returns code for `address` that runs one instruction if the other resident is in use."""
        skip = encode(Op.JUMP, test=Test.SWAPPED, invert=not self.swapped, immediate=address + 2)
        return [skip, instruction]

    def resumption(
        self, address: int, residents: Sequence["Resident"], keep: list[int]
    ) -> list[int]:
        """Returns the routine for `address` that puts this resident in use, if it is loaded.

        `keep` is the code that lets users' kept variables outlive a change of the size.
        """
        others = (1 << FLAGS) - 1 - sum(each.spared for each in residents)
        change = [encode(Op.FLAG, immediate=others), *keep, SWAP, encode(Op.SEEK)]
        end = address + 1 + len(change)
        skip = encode(Op.JUMP, test=self.loaded, invert=1, immediate=end)
        return [skip, *change, encode(Op.RETURN)]


SWAP = encode(Op.SIZE, immediate=Size.SWAP.value)
