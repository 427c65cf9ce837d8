"""Make a key pair: the host draws the private key, and the core computes the public one."""

import os
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack

from ecc_soc.keys import generate_key, private_pem, public_pem

from .. import options
from ..files.curves import NAMES_25519, find_curve
from ..files.disk import is_stream, output
from ..result import Result


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--curve", required=True, metavar="NAME|FILE", help="as for mul, or X25519 or Ed25519"
    )
    path = options.output_path
    parser.add_argument("--out", required=True, type=path, metavar="FILE", help="the private key")
    parser.add_argument("--public", type=path, metavar="FILE", help="the public key")
    parser.add_argument("--force", action="store_true", help="replace files that exist")
    options.add_simulated_core(parser)


def run(arguments: Namespace) -> Result:
    if arguments.curve.lower() == "curve25519":
        raise ValueError("Curve25519 has two kinds of key: X25519 for ecdh, and Ed25519 for sign")
    curve = arguments.curve
    if curve.lower() not in NAMES_25519:
        curve = find_curve(curve)
        options.check_curve(arguments, curve)
    paths = [path for path in (arguments.out, arguments.public) if path is not None]
    for path in paths:
        if os.path.lexists(path) and not is_stream(path) and not arguments.force:
            raise ValueError(f"{path} exists, so it is left alone: --force replaces it")
    with ExitStack() as files:
        drafts = [
            files.enter_context(output(path, mode=mode, replace=arguments.force))
            for path, mode in zip(paths, (0o600, 0o666), strict=False)
        ]
        with options.accelerator(arguments) as device:
            key = generate_key(device, curve)
        for draft, encode in zip(drafts, (private_pem, public_pem), strict=False):
            draft.write_bytes(encode(key))
    return Result({"curve": key.name} | options.cycle_counts(device))
