"""Models of the Nexus's primitives. Their behaviour is as Yosys's library and RAM rules state."""

import re

from ..support.words import split
from .block_ram import Port, add_read, add_write, nine_bit_layout, nine_bit_memory
from .circuit import Bus, Memory
from .primitive import Models, Primitive


def _table(cell: Primitive, half: str = "") -> int:
    pins = [cell.pin(f"{pin}{half}") for pin in "ABCD"]
    return cell.circuit.lut(pins, cell.number(f"INIT{half}"))


def _wide_lut(cell: Primitive) -> None:
    cell.drive("Z", [cell.circuit.select([cell.pin("SEL")], [_table(cell, half) for half in "01"])])


def _carry(cell: Primitive) -> None:
    circuit, carry, injects = cell.circuit, cell.pin("CIN"), cell.text("INJECT", "YES") == "YES"
    for half in "01":
        pins, propagate = [cell.pin(f"{pin}{half}") for pin in "ABC"], _table(cell, half)
        generate = 0 if injects else circuit.lut(pins, cell.number(f"INIT{half}") & 0xFF)
        cell.drive(f"S{half}", [circuit.invert(propagate, 0 if injects else carry)])
        carry = circuit.select([propagate], [generate, carry])
    cell.drive("COUT", [carry])


def _flip_flop(cell: Primitive) -> None:
    sets = cell.kind[-2] in "BJ"
    held = cell.circuit.register(
        [cell.pin("D")],
        cell.pin("CK"),
        enable=cell.pin("SP", 1),
        reset=cell.pin("PD" if sets else "CD"),
        reset_value=sets,
        initial=sets,
        asynchronous=cell.kind[-2] in "BD",
    )
    cell.drive("Q", held)


def _lut_ram(cell: Primitive) -> None:
    write = cell.bus("WAD", 4), cell.bus("DI", 4), cell.pin("WCK"), cell.pin("WRE")
    cell.drive("DO", cell.lut_ram(cell.number("INITVAL"), *write)(cell.bus("RAD", 4)))


def _contents(cell: Primitive) -> Memory:
    lines = (split(cell.number(f"INITVAL_{line:02X}"), 10, 32) for line in range(64))
    return nine_bit_memory([word for line in lines for word in line])


def _port(cell: Primitive, side: str, clock: str, data: Bus, writes: int) -> Port:
    """Returns a block RAM's port. From 18 bits up, the lowest address pins enable its bytes."""
    circuit, pins = cell.circuit, cell.bus(f"AD{side}", 14)
    width = int(cell.text(f"DATA_WIDTH_{side}", "X18").removeprefix("X"))
    code = int(cell.text(f"CSDECODE_{side}", "000"), 2)
    selected = circuit.lut(cell.bus(f"CS{side}", 3), 1 << code)
    address, offsets = nine_bit_layout(width, pins)
    lanes = [circuit.both(writes, pin) for pin in pins[:4]] if width > 9 else [writes]
    return Port(
        clock=cell.pin(clock),
        enable=circuit.both(cell.pin(f"CE{side}", 1), selected),
        address=address,
        offsets=offsets,
        data=data[:width],
        enables=[lanes[bit // 9] for bit in range(width)],
        mode="hold",
        reads_first="SC" in cell.kind,
    )


def _read(cell: Primitive, memory: Memory, port: Port, other: Port, side: str = "") -> list[int]:
    suffix = f"_{side}" * bool(side)
    cell.require(cell.text(f"OUTREG{suffix}", "BYPASSED") == "BYPASSED", "an output register")
    word, enable = add_read(cell.circuit, memory, port, other)
    asynchronous, reset = cell.text(f"RESETMODE{suffix}", "SYNC") == "ASYNC", cell.pin(f"RST{side}")
    reset = reset if asynchronous else cell.circuit.both(reset, port.enable)
    controls = {"enable": enable, "reset": reset, "asynchronous": asynchronous}
    return [*cell.circuit.register(word, port.clock, **controls), *[0] * 36]


def _two_port_ram(cell: Primitive) -> None:
    """Models a block RAM with a port for writing and one for reading."""
    memory, clocks = _contents(cell), ("CLK", "CLK") if "SC" in cell.kind else ("CLKW", "CLKR")
    write = _port(cell, "W", clocks[0], cell.bus("DI", 36), 1)
    add_write(cell.circuit, memory, write)
    cell.drive("DO", _read(cell, memory, _port(cell, "R", clocks[1], (), 0), write)[:36])


def _dual_port_ram(cell: Primitive) -> None:
    memory = _contents(cell)
    a, b = (_port(cell, s, f"CLK{s}", cell.bus(f"DI{s}", 18), cell.pin(f"WE{s}")) for s in "AB")
    for side, port, other in (("A", a, b), ("B", b, a)):
        add_write(cell.circuit, memory, port)
        cell.drive(f"DO{side}", _read(cell, memory, port, other, side)[:18])


def _multiplier(cell: Primitive) -> None:
    a_bits, b_bits = map(int, re.findall(r"\d+", cell.kind))

    def stage(name: str, pin: str, data: Bus) -> Bus:
        if cell.text(f"REG{name}", "REGISTER") == "BYPASS":
            return data
        controls = {"enable": cell.pin(f"CE{pin}", 1), "reset": cell.pin(f"RST{pin}")}
        asynchronous = cell.text("RESETMODE", "SYNC") == "ASYNC"
        return cell.circuit.register(data, cell.pin("CLK"), **controls, asynchronous=asynchronous)

    def factor(name: str, bits: int) -> Bus:
        pins = cell.bus(name, bits)
        sign = cell.circuit.both(pins[-1], cell.pin(f"SIGNED{name}"))
        return stage(f"INPUT{name}", name, [*pins, sign])

    a, b, product = factor("A", a_bits), factor("B", b_bits), []
    carried: Bus = [0]
    if a_bits > 18:  # in two steps, since the simulator's numbers have 64 bits
        low = cell.circuit.multiply_add([*a[:18], 0], b, carried, 19 + b_bits)
        a, product, carried = a[18:], low[:18], low[18:]
    product = [*product, *cell.circuit.multiply_add(a, b, carried, len(a) - 1 + b_bits)]
    cell.drive("Z", stage("OUTPUT", "OUT", product))


def _multiply_add(cell: Primitive) -> None:
    """Models a multiplier with its adder, in the one mode that Yosys infers: no registers."""
    circuit, stages = cell.circuit, ("INPUTA", "INPUTB", "INPUTC", "PIPELINE", "OUTPUT")
    cell.require(all(cell.text(f"REG{s}", "") == "BYPASS" for s in stages), "a register")
    factors = (cell.bus(name, 18) for name in "AB")
    a, b = ([*pins, circuit.both(pins[-1], cell.pin("SIGNED"))] for pins in factors)
    product = circuit.multiply_add(a, b, [0], 54)
    cell.drive("Z", circuit.multiply_add(product, [1, cell.pin("ADDSUB")], cell.bus("C", 54), 54))


MODELS: Models = {
    "LUT4": lambda cell: cell.drive("Z", [_table(cell)]),
    "INV": lambda cell: cell.drive("Z", [cell.circuit.invert(cell.pin("A"))]),
    "VHI|VLO": lambda cell: cell.drive("Z", [int(cell.kind == "VHI")]),
    "WIDEFN9": _wide_lut,
    "CCU2": _carry,
    "FD1P3[BDIJ]X": _flip_flop,
    "DPR16X4": _lut_ram,
    "PDP(SC)?16K": _two_port_ram,
    "DP16K": _dual_port_ram,
    r"MULT\d+X\d+": _multiplier,
    "MULTADDSUB18X18": _multiply_add,
    "IB|OB": lambda cell: cell.drive("O", [cell.pin("I")]),
}
