"""nextpnr's runs, with a stand-in whose static placer takes a chosen number of steps."""

from types import SimpleNamespace

import pytest

from fpmm.cells.description import Router
from fpmm.flow import watchdog
from fpmm.flow.routing import place_and_route
from fpmm.flow.tools import ToolError

STAND_IN = """
import time

def run_placer(arguments):
    placer, steps = "static" if "static" in arguments else "usual", int(arguments[0])
    with open(arguments[arguments.index("--log") + 1], "w") as log:
        for step in range(steps if placer == "static" else 0):
            print(f"Info: iter={step} steplen=1.8", file=log, flush=True)
        print("Info: \t MULT18X18D:   128/  156    82%", file=log)
        print("Info: \t TRELLIS_IO:     4/  365     1%", file=log)
        if "congested" in arguments:
            print("Info: Routing 20000 arcs.\\nInfo:    241000 |  9000  1000 |", file=log)
        step = "Strict legalising" if placer == "static" else "Spreading"
        print(f"Info: {step} 128 cells...", file=log)
    if (placer == "static" and "forever" in arguments) or "both-forever" in arguments:
        time.sleep(60)
        raise SystemExit("error: nobody stopped it")
    if f"{placer}-fails" in arguments:
        raise SystemExit("error: no room")
    with open("placed", "w") as result:
        result.write(placer)
"""


@pytest.fixture
def place(tmp_path, monkeypatch):
    (tmp_path / "yowasp_placer.py").write_text(STAND_IN)
    monkeypatch.syspath_prepend(tmp_path)

    def place(*options):
        place_and_route(Router("placer", (), ("--placer", "static")), options, tmp_path, log="log")
        return (tmp_path / "placed").read_text()

    return place


def test_a_placer_that_never_settles_gives_way_for_that_seed_alone(place):
    assert [place("4000", "forever"), place("700")] == ["usual", "static"]


def test_the_choice_depends_on_steps_and_not_on_time(place):
    assert [place("3000"), place("3001")] == ["static", "usual"]
    assert place("3001", "static-fails") == "usual"


def test_a_stuck_placer_gives_way_and_a_second_fails_with_the_reason(place, monkeypatch):
    monkeypatch.setattr(watchdog, "MOST_SILENCE", 2)
    assert place("700", "forever") == "usual"
    reason = r"cannot be placed.* at 'Spreading 128 cells\.\.\.'. It takes 128 of 156 MULT"
    with pytest.raises(ToolError, match=reason):
        place("700", "both-forever")


@pytest.mark.parametrize(
    ("line", "seconds", "stops"),
    [
        ("at iteration #5", 600, False),
        ("359000 |    56052     287983 |", 600, False),
        ("at iteration #5", 3000, True),
        ("Legalising", 600, True),
    ],
)
def test_the_annealer_and_the_router_are_given_longer(line, seconds, stops, tmp_path, monkeypatch):
    dog, later = watchdog.Watchdog(tmp_path / "log"), watchdog.time.monotonic() + seconds
    (tmp_path / "log").write_text(f"Info:   {line}\n")
    assert not dog.should_stop()
    monkeypatch.setattr(watchdog, "time", SimpleNamespace(monotonic=lambda: later))
    assert dog.should_stop() == stops


@pytest.mark.parametrize(("left", "stops"), [((154, 160, 154), True), ((154, 160, 153), False)])
def test_a_router_that_gains_nothing_is_stopped(left, stops, tmp_path, monkeypatch):
    dog, start = watchdog.Watchdog(tmp_path / "log"), watchdog.time.monotonic()
    for turn, arcs in enumerate(left):
        with (tmp_path / "log").open("a") as log:
            print(f"Info:  {turn}000 |  603  291 |  372  568 |  {arcs}|  90.29  461.97|", file=log)
        clock = SimpleNamespace(monotonic=lambda turn=turn: start + 1500 * turn)
        monkeypatch.setattr(watchdog, "time", clock)
        stopped = dog.should_stop()
    assert stopped == stops == ("154 arcs have had no room" in (dog.failure or ""))


def test_a_router_that_never_ends_fails_with_the_reason(place):
    with pytest.raises(ToolError, match="cannot be routed: wires still collide"):
        place("700", "forever", "congested")


@pytest.mark.parametrize("options", [("700", "static-fails"), ("4000", "usual-fails")])
def test_a_failure_is_reported(place, options):
    with pytest.raises(ToolError, match="no room"):
        place(*options)
