"""A model of the DSP48E1 as a multiplier with its two adders, from UG479."""

from .circuit import Bus
from .primitive import Primitive

_WIDTH = 48


def dsp48e1(cell: Primitive) -> None:
    """Adds a DSP48E1's model to its circuit. Only the choice of the addend may vary at run time."""
    circuit = cell.circuit

    def register(data: Bus, enable: str, reset: str) -> Bus:
        return circuit.register(
            data, cell.pin("CLK"), enable=cell.pin(enable), reset=cell.pin(reset)
        )

    def stage(name: str, data: Bus, reset: str = "") -> Bus:
        is_used = cell.number(f"{name}REG", 1)
        return register(data, f"CE{name}", reset or f"RST{name}") if is_used else data

    def factor(name: str, width: int) -> Bus:
        is_direct = cell.text(f"{name}_INPUT", "DIRECT") == "DIRECT"
        taps = [cell.bus(name if is_direct else f"{name}CIN", width)]
        for number in (1, 2)[2 - cell.number(f"{name}REG", 1) :]:
            taps.append(list(register(taps[-1], f"CE{name}{number}", f"RST{name}")))
        cell.drive(f"{name}COUT", taps[min(len(taps) - 1, cell.number(f"{name}CASCREG", 1))])
        return taps[-1]

    modes = {"INMODE": 5, "ALUMODE": 4, "OPMODE": 7, "CARRYINSEL": 3}
    inmode, alumode, opmode, carry_choice = (cell.bus(*mode) for mode in modes.items())
    is_static = not any(cell.number(f"{name}REG", 1) for name in modes if name != "OPMODE")
    cell.require(is_static and cell.text("USE_SIMD", "ONE48") == "ONE48", "that mode")
    cell.require(opmode[:4] == [1, 0, 1, 0] and not any(alumode[2:]), "no product in its sum")
    cell.require(
        not any([*inmode[:2], inmode[4], *carry_choice, cell.pin("CARRYIN")]), "that input"
    )

    # A register on OPMODE starts at zero, which leaves the product out of the first sum.
    chosen, multiplies = opmode[4:], 1
    if cell.number("OPMODEREG", 1):
        multiplies, *chosen = register([1, *chosen], "CECTRL", "RSTCTRL")

    a, b = factor("A", 30)[:25], factor("B", 18)
    if cell.text("USE_DPORT", "FALSE") == "TRUE":
        d = [circuit.both(bit, inmode[2]) for bit in stage("D", cell.bus("D", 25))]
        a = stage("AD", circuit.multiply_add(a, [1, inmode[3]], d, 25), "RSTD")
    product = stage("M", circuit.multiply_add(a, b, [0], 43))

    p, cascade, zero = circuit.nets(_WIDTH), cell.bus("PCIN", _WIDTH), [0] * _WIDTH
    shifted = [[*bus[17:], *[bus[-1]] * 17] for bus in (cascade, p)]
    addends = zip(
        zero, cascade, p, stage("C", cell.bus("C", _WIDTH)), p, *shifted, zero, strict=True
    )
    addend = [circuit.invert(circuit.select(chosen, bits), alumode[0]) for bits in addends]
    total = circuit.multiply_add(product, [multiplies, 0], addend, _WIDTH)
    circuit.connect(p, stage("P", [circuit.invert(bit, alumode[1]) for bit in total]))
    cell.drive("P", p)
    cell.drive("PCOUT", p)
