"""`--multiplier` and the options that go with it."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable
from functools import partial
from typing import Any

from fpmm import Multiplier
from fpmm.cells import Family
from fpmm.multipliers import catalog

from .options import add_core, add_method

_OPTIONS: dict[str, dict[str, Any]] = {
    "bits": {"type": int, "metavar": "N", "help": "the width of the modulus"},
    "min_bits": {
        "type": int,
        "metavar": "N",
        "help": "the smallest modulus width that can be chosen at run time",
    },
    "backpressure": {"action": BooleanOptionalAction, "help": "whether products can be stalled"},
    "word_bits": {"type": int, "metavar": "W", "help": "the width of a word"},
    "words": {"type": int, "metavar": "S", "help": "the number of words in an operand"},
    "slots": {
        "type": int,
        "metavar": "N",
        "help": "the number of pipeline slots, each with a product in flight",
    },
    "latency_reduction": {
        "action": BooleanOptionalAction,
        "help": "start each outer iteration with no idle cycles",
    },
    "variant": {"choices": ("fast", "small"), "help": "the pipeline depth of the first DSP block"},
    "ram": {"choices": ("block", "distributed"), "help": "the kind of RAM for operands"},
    "spec": {"metavar": "NAME", "help": "one of the paper's designs, such as F44D"},
    "elements": {"type": int, "metavar": "N", "help": "the number of processing elements"},
    "dsp": {"type": int, "metavar": "N", "help": "the number of DSP blocks"},
    "prime": {
        "metavar": "P",
        "help": "the fixed modulus: a number, a sum such as 2^255-19, or a curve such as P-256",
    },
    "rows": {"type": int, "metavar": "N", "help": "the number of DSP blocks for each limb"},
}


def add_multiplier(parser: ArgumentParser, choice: Any = None) -> None:
    """Adds `--multiplier` and its options. It is required, unless it joins the group `choice`."""
    (choice or parser).add_argument(
        "--multiplier",
        choices=catalog.DESIGNS,
        required=choice is None,
        help="the multiplier's design",
    )
    group = parser.add_argument_group("the multiplier's options")
    for name, settings in _OPTIONS.items():
        takers = [design for design, entry in catalog.DESIGNS.items() if name in entry.options]
        text = settings["help"] + (f" ({', '.join(takers)})" if takers else "")
        group.add_argument(f"--{name.replace('_', '-')}", **{**settings, "help": text})


def add_core_or_multiplier(parser: ArgumentParser) -> None:
    """Adds `--core` and `--multiplier`, of which exactly one must be given."""
    choice = parser.add_mutually_exclusive_group(required=True)
    add_core(choice, None, "the whole Wishbone peripheral")
    add_multiplier(parser, choice)
    add_method(parser)


def wants_core(arguments: Namespace) -> bool:
    """Returns whether `--core` was chosen over `--multiplier`. Refuses a mix of their options."""
    options = given_options(arguments)
    if arguments.core is None and arguments.method:
        raise ValueError("--method goes with --core")
    if arguments.core is not None and options:
        raise ValueError(f"--{next(iter(options)).replace('_', '-')} goes with --multiplier")
    return arguments.core is not None


def given_options(arguments: Namespace) -> dict[str, Any]:
    """Returns the multiplier's options that the command line gives, by parameter name."""
    values = {name: getattr(arguments, name) for name in _OPTIONS}
    return {name: value for name, value in values.items() if value is not None}


def multiplier_maker(arguments: Namespace, family: Family) -> Callable[[], Multiplier]:
    """Returns a function that builds the chosen multiplier. Refuses bad parameters at once."""
    options = given_options(arguments)
    if not options.keys() & {"bits", "spec", "prime"}:
        takes_prime = "prime" in catalog.DESIGNS[arguments.multiplier].options
        raise ValueError(f"--multiplier needs {'--prime or ' * takes_prime}--bits")
    make = partial(catalog.make, arguments.multiplier, family=family, **options)
    make()
    return make
