"""Verifies a stream of signed messages under a few known keys, and prints the rate."""

import hashlib
import random
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from itertools import tee
from typing import NamedTuple

from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.hashes import SHA256

import ecc_soc
from ecc_core.curves import P256

DEVICES = [ec.generate_private_key(ec.SECP256R1()) for _ in range(4)]
PUBLIC_KEYS = [(n.x, n.y) for n in (key.public_key().public_numbers() for key in DEVICES)]


class Message(NamedTuple):
    sender: int
    text: bytes
    signature: tuple[int, int]
    is_forged: bool


def arriving(count: int) -> Iterator[Message]:
    """Yields the devices' messages. One in eight has been changed on its way."""
    for number in range(count):
        sender, text = random.randrange(len(DEVICES)), b"reading %d" % number
        signature = utils.decode_dss_signature(DEVICES[sender].sign(text, ec.ECDSA(SHA256())))
        is_forged = number % 8 == 7
        yield Message(sender, text + b"0" * is_forged, signature, is_forged)


parser = ArgumentParser(description=__doc__)
parser.add_argument("--core", default="P-256+x8", help="the core to simulate (default: P-256+x8)")
parser.add_argument("--device", metavar="PORT", help="a board's serial port, in place of --core")
parser.add_argument("--messages", type=int, default=256, metavar="N", help="default: 256")
parser.add_argument("--mhz", type=float, default=120, help="the simulated clock (default: 120)")
arguments = parser.parse_args()
if arguments.messages < 1:
    parser.error("--messages must be at least 1")

port = arguments.device
with ecc_soc.connect(port) if port else ecc_soc.simulate(arguments.core) as accelerator:
    for public_key in PUBLIC_KEYS:
        accelerator.build_table(P256, public_key=public_key)
    start, dropped = time.perf_counter(), 0
    messages, checked = tee(arriving(arguments.messages))
    jobs = ((PUBLIC_KEYS[m.sender], hashlib.sha256(m.text).digest(), m.signature) for m in checked)
    for message, is_valid in zip(messages, accelerator.ecdsa_verify_many(P256, jobs), strict=True):
        assert bool(is_valid) != message.is_forged
        dropped += not is_valid
    seconds = time.perf_counter() - start if port else accelerator.cycles / arguments.mhz / 1e6

print(f"{arguments.messages} messages on {accelerator.cores} cores: {dropped} forgeries dropped")
basis = "by the wall clock" if port else f"if the clock is {arguments.mhz:g} MHz"
print(f"{accelerator.cycles:,} cycles: {arguments.messages / seconds:,.0f} a second, {basis}")
