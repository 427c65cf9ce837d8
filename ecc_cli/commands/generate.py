"""Write a multiplier as Verilog with a testbench, or a core with its C driver."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ecc_soc import export
from fpmm.cells import FAMILIES
from fpmm.verilog import MARK, multiplier_files

from ..files.clashes import refuse_inputs
from ..files.disk import write_generated
from ..multiplier_options import add_core_or_multiplier, multiplier_maker, wants_core
from ..options import configuration
from ..result import Result


def configure(parser: ArgumentParser) -> None:
    add_core_or_multiplier(parser)
    parser.add_argument("--family", choices=FAMILIES, default="portable", help="default: portable")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")


def run(arguments: Namespace) -> Result:
    family = FAMILIES[arguments.family]
    figures = {}
    if wants_core(arguments):
        module, files = export.MODULE, export.core_files(configuration(arguments), family)
    else:
        unit = multiplier_maker(arguments, family)()
        module = arguments.multiplier.replace("-", "_")
        files = multiplier_files(unit, module)
        figures = {"words": unit.max_words, "word_bits": unit.word_bits}
        figures |= {"latency": unit.latency, "interval": unit.interval}
    refuse_inputs((arguments.out / name for name in files), arguments)
    paths = [str(path) for path in write_generated(arguments.out, files, mark=MARK)]
    text = "\n".join(f"Wrote {path}" for path in paths)
    return Result({"module": module, "files": paths, **figures}, text)
