"""Raise a number to a power modulo an odd one, on the core."""

from argparse import ArgumentParser, Namespace

from ecc_core.abi import MAX_MODULUS_BITS
from ecc_soc.driver.rsa import BLIND_BITS, check_power
from ecc_soc.keys.numbers import parse_integer

from .. import options
from ..result import Result


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--base", required=True, metavar="B", help="decimal or 0x hex")
    parser.add_argument("--exponent", required=True, metavar="E")
    parser.add_argument(
        "--modulus", required=True, metavar="N", help=f"odd, of up to {MAX_MODULUS_BITS} bits"
    )
    parser.add_argument(
        "--public", action="store_true", help="the exponent is no secret, so the time may show it"
    )
    parser.add_argument("--order", metavar="M", help="add a random multiple of M to the exponent")
    parser.add_argument(
        "--blind-bits",
        type=options.integer_from(1, MAX_MODULUS_BITS),
        metavar="B",
        help=f"the width of that multiplier (default: {BLIND_BITS})",
    )
    options.add_simulated_core(parser)


def run(arguments: Namespace) -> Result:
    names = ("base", "exponent", "modulus")
    numbers = [parse_integer(getattr(arguments, name), f"The {name}") for name in names]
    if arguments.order is None and arguments.blind_bits is not None:
        raise ValueError("--blind-bits needs --order")
    choices = {
        "public": arguments.public,
        "order": None if arguments.order is None else parse_integer(arguments.order, "The order"),
        "blind_bits": arguments.blind_bits or BLIND_BITS,
    }
    options.require_rsa(arguments)
    if core := options.simulated_core(arguments):
        check_power(core.max_bits, *numbers, **choices)
    with options.accelerator(arguments) as device:
        result = device.modexp(*numbers, **choices)
    return Result({"result": hex(result)} | options.cycle_counts(device))
