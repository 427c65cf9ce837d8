"""The use of a core's pages: which tables each holds, and whose."""

from typing import NamedTuple

from ..compiler import Program

COMBS = 2
"""The tables of a point's comb, on a core with pages. Each has a page."""


class Layout(NamedTuple):
    """The numbers of one set's pages.

    Attributes
    ----------
    comb : int
        The first page of the generator's comb.
    multiples : int
        The page of the generator's odd multiples.
    spare : int
        A page for the set's own use.
    keys : range
        The first page of each known key's comb.
    """

    comb: int
    multiples: int
    spare: int
    keys: range


def layout(program: Program, name: str) -> Layout:
    """Returns the pages of the set `name`. The sets that have tables share the pages equally."""
    owners = program.features.table_sets
    share = program.machine.pages // len(owners)
    first = share * owners.index(name)
    keys = range(first + COMBS + 2, first + share - COMBS + 1, COMBS)
    return Layout(first, first + COMBS, first + COMBS + 1, keys)
