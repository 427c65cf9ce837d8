"""Synthesise a core or a multiplier with Yosys, and route it with nextpnr."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from functools import partial

from ecc_soc import Peripheral
from fpmm.cells.family import FAMILIES, synthesisable
from fpmm.flow import synthesise

from ..multiplier_options import add_core_or_multiplier, multiplier_maker, wants_core
from ..options import configuration, integer_from
from ..result import Result


def configure(parser: ArgumentParser) -> None:
    add_core_or_multiplier(parser)
    parser.add_argument("--family", required=True, choices=synthesisable(), help="the FPGA family")
    parser.add_argument(
        "--route",
        action="store_true",
        help="also place and route, on one part of the family",
    )
    parser.add_argument(
        "--seed",
        type=integer_from(0, 2**31 - 1),
        default=1,
        metavar="N",
        help="the placer's seed (default: 1)",
    )


def run(arguments: Namespace) -> Result:
    family = FAMILIES[arguments.family]
    if wants_core(arguments):
        make = partial(Peripheral, configuration(arguments), family=family)
    else:
        make = multiplier_maker(arguments, family)
    report = synthesise(make, family, route=arguments.route, seed=arguments.seed)
    figures = {key: value for key, value in asdict(report).items() if value is not None}
    return Result({"family": family.name, **figures})
