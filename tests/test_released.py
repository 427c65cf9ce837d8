"""What a release offered is still there. Each file in released/ lists one release's facts."""

from pathlib import Path

import pytest

from tests.released import surface
from tests.released.json_keys import missing_keys

RELEASES = sorted((Path(__file__).parent / "released").glob("*.txt"))


def broken(released, today):
    """Facts that are gone, and arguments that a released function newly requires."""
    lost = {fact for fact in released - today if not fact.startswith("required ")}
    required = (fact for fact in today - released if fact.startswith("required "))
    return lost | {fact for fact in required if fact[9:].partition("(")[0] in released}


@pytest.mark.parametrize("kind", surface.KINDS)
@pytest.mark.parametrize("path", RELEASES, ids=lambda path: path.stem)
def test_nothing_is_taken_away(path, kind):
    lines = (line.partition(": ") for line in path.read_text("utf-8").splitlines())
    released = {fact for label, _, fact in lines if label == kind}
    assert len(released) > 100
    assert not broken(released, set(surface.KINDS[kind]()))


def test_a_break_is_noticed():
    released = {"f", "f(0: a)", "required f(a)"}
    assert not broken(released, released | {"f(1: b=0)", "g", "required g(c)"})
    assert broken(released, {"f", "f(0: b)"}) == {"f(0: a)"}
    assert broken(released, released | {"required f(b)"}) == {"required f(b)"}
    assert missing_keys(["audit", "faults"], {"harmless": 1}) >= {"wrong"}
