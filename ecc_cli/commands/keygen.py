"""Make a key pair: the host draws the private key, and the core computes the public one."""

import os
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from typing import NoReturn

from ecc_soc.keys import generate_key, public_pem, save_private_key
from fpmm.support.files import PRIVATE

from .. import options
from ..files.curves import NAMES_25519, find_curve
from ..files.disk import is_stream, output
from ..result import Result


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--curve",
        required=True,
        metavar="NAME|FILE",
        help="a curve's name, X25519, Ed25519, or a file of EC PARAMETERS or TOML",
    )
    path = options.output_path
    parser.add_argument(
        "--out", required=True, type=path, metavar="FILE", help="the file for the private key"
    )
    parser.add_argument("--public", type=path, metavar="FILE", help="the file for the public key")
    parser.add_argument("--force", action="store_true", help="replace files that exist")
    options.add_simulated_core(parser)


def run(arguments: Namespace) -> Result:
    if arguments.curve.lower() == "curve25519":
        raise ValueError("Curve25519 has two kinds of key: X25519 for ecdh, and Ed25519 for sign")
    if (core := options.simulated_core(arguments)) and core.key_slots:
        _refuse_key_store(f"The {arguments.core.name} core", "--core")
    curve = arguments.curve
    if curve.lower() not in NAMES_25519:
        curve = find_curve(curve)
        options.check_curve(arguments, curve)
    else:
        options.check_25519(arguments)
    paths = [path for path in (arguments.out, arguments.public) if path is not None]
    for path in paths:
        if os.path.lexists(path) and not is_stream(path) and not arguments.force:
            raise ValueError(f"{path} exists, so it is left alone: --force replaces it")
    with ExitStack() as files:
        drafts = [
            files.enter_context(output(path, mode=mode, replace=arguments.force))
            for path, mode in zip(paths, (PRIVATE, 0o666), strict=False)
        ]
        with options.accelerator(arguments) as device:
            if "key_store" in device.features:
                _refuse_key_store("The board's core", "--device")
            key = generate_key(device, curve)
        save_private_key(drafts[0], key, replace=True)
        for draft in drafts[1:]:
            draft.write_bytes(public_pem(key))
    return Result({"curve": key.name, "drawn_by": "host"} | options.cycle_counts(device))


def _refuse_key_store(core: str, option: str) -> NoReturn:
    raise ValueError(
        f"{core} has a key store, whose keys never leave it, and this key is drawn by the host: "
        f"leave out {option} for a key file, or make a stored key with Accelerator.generate_key"
    )
