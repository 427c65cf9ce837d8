"""A script for nextpnr's `--post-route`, which writes the routed design to `routed.json`.

nextpnr's SDF would not do alone: it has only guesses for the wires into a LUT whose pins the router
has permuted. The script runs in nextpnr's own Python, and so imports nothing of ours.
"""

import json
from typing import Any

_LUT_INPUTS = ("A1", "A2", "A3", "A4", "A5", "A6")


def _attributes(cell: Any) -> dict[str, str]:
    return {str(name): str(value) for name, value in cell.attrs}


def _wires(context: Any, net: Any, cells: dict[str, dict[str, str]]) -> list[list[Any]]:
    """Returns a row for each sink that the net reaches: both ends, and the delay in ps."""
    pips = {str(wire): entry.pip for wire, entry in net.wires}
    delays: dict[str, float] = {}

    def delay(wire: str) -> float:
        if wire not in delays:
            pip = pips.get(wire)
            delays[wire] = 0
            if pip is not None and str(pip) not in ("", "None"):
                own = context.getPipDelay(pip).maxDelay()
                delays[wire] = own + delay(str(context.getPipSrcWire(pip)))
        return delays[wire]

    rows = []
    for user in net.users:
        name, pin = str(user.cell.name), str(user.port)
        candidates = [pin]
        if str(user.cell.type) == "SLICE_LUTX" and pin in _LUT_INPUTS:
            # Two functions that share a LUT are wired to each other's inputs, which they ignore.
            is_logic = cells[name].get("X_ORIG_TYPE", "").startswith("LUT")
            if is_logic and not cells[name].get(f"X_ORIG_PORT_{pin}", "").strip():
                continue
            candidates = _LUT_INPUTS
        ends = (str(context.getBelPinWire(user.cell.bel, each)) for each in candidates)
        if found := [delay(end) for end in ends if end in pips]:
            rows.append([str(net.driver.cell.name), str(net.driver.port), name, pin, max(found)])
    return rows


def write_routed(context: Any) -> None:
    """Writes the wires of nextpnr's `context`, and the names of the LUTs that hold state."""
    cells = {str(name): _attributes(cell) for name, cell in context.cells}
    nets = (net for _, net in context.nets if net.driver.cell is not None)
    routed = {
        "wires": [row for net in nets for row in _wires(context, net, cells)],
        "lut_rams": [name for name in cells if "X_LUT_AS_DRAM" in cells[name]],
        "shift_registers": [name for name in cells if "X_LUT_AS_SRL" in cells[name]],
    }
    with open("routed.json", "w") as file:
        json.dump(routed, file)


if "ctx" in globals():
    write_routed(globals()["ctx"])
