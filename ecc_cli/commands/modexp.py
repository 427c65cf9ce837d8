"""Raise a number to a power modulo an odd number, on the core."""

from argparse import ArgumentParser, Namespace

from ecc_core.abi import MAX_MODULUS_BITS
from ecc_soc.driver.protocols.rsa import BLIND_BITS, check_power
from ecc_soc.keys.numbers import parse_integer

from .. import options
from ..files.numbers import add_secret, read_secrets
from ..options import widest
from ..result import Result


def configure(parser: ArgumentParser) -> None:
    add_secret(parser, "base", "B", "the base, in decimal or 0x hex")
    add_secret(parser, "exponent", "E", "the exponent, in decimal or 0x hex")
    parser.add_argument(
        "--modulus",
        required=True,
        metavar="N",
        help=f"an odd number of up to {MAX_MODULUS_BITS} bits",
    )
    parser.add_argument(
        "--public", action="store_true", help="the exponent is no secret, so the time may show it"
    )
    add_secret(parser, "order", "M", "add a random multiple of M to the exponent", required=False)
    parser.add_argument(
        "--blind-bits",
        type=options.integer_from(1, MAX_MODULUS_BITS),
        metavar="B",
        help=f"the bits of the random factor of --order (default: {BLIND_BITS})",
    )
    options.add_simulated_core(parser)


def run(arguments: Namespace) -> Result:
    base, exponent, order = read_secrets(arguments, "base", "exponent", "order")
    numbers = base, exponent, parse_integer(arguments.modulus, "The modulus")
    if order is None and arguments.blind_bits is not None:
        raise ValueError("--blind-bits needs --order")
    choices = {
        "public": arguments.public,
        "order": order,
        "blind_bits": arguments.blind_bits or BLIND_BITS,
    }
    options.require_rsa(arguments)
    options.check_modulus(arguments, numbers[-1])
    if core := options.simulated_core(arguments):
        check_power(widest(core), *numbers, **choices)
    with options.accelerator(arguments) as device:
        result = device.modexp(*numbers, **choices)
    return Result({"result": hex(result)} | options.cycle_counts(device))
