"""Put a version in front of a boot image, which is then signed as a whole."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ecc_soc.riscv.images import STAMP_MARK, stamp
from ecc_soc.riscv.layout import MAX_VERSION
from fpmm.support.files import read_bytes

from ..files.disk import own_file
from ..options import integer_from, output_path
from ..result import Result


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("image", type=Path, metavar="IMAGE", help="a flat binary")
    parser.add_argument(
        "--version",
        required=True,
        type=integer_from(0, MAX_VERSION),
        metavar="N",
        help="the image's version, which the boot ROM compares with its --min-version",
    )
    parser.add_argument(
        "--out", required=True, type=output_path, metavar="FILE", help="the stamped image"
    )


def run(arguments: Namespace) -> Result:
    stamped = stamp(read_bytes(arguments.image), arguments.version)
    with own_file(arguments.out, STAMP_MARK) as draft:
        draft.write_bytes(stamped)
    data = {"version": arguments.version, "file": str(arguments.out)}
    return Result(data, f"Wrote {arguments.out}, of version {arguments.version}. Sign that file")
