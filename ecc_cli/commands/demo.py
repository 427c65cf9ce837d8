"""Run ECDH between two fresh keys, and check it against `cryptography`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial

from cryptography.hazmat.primitives.asymmetric import ec, x25519

from ecc_core import Command
from ecc_core.curves import P256, Curve
from ecc_soc import Accelerator
from ecc_soc.driver.advice import built_for
from ecc_soc.references import REFERENCES, first_taken

from .. import options
from ..result import Result

Exchange = tuple[bytes, list[Callable[[], bytes]]]
"""The shared secret by `cryptography`, and each end's way to compute it on the core."""


def configure(parser: ArgumentParser) -> None:
    options.add_simulated_core(parser)


def _on_curve(device: Accelerator, curve: Curve) -> Exchange:
    alice, bob = keys = [ec.generate_private_key(REFERENCES[curve]) for _ in range(2)]
    numbers = [key.private_numbers() for key in keys]
    return alice.exchange(ec.ECDH(), bob.public_key()), [
        partial(
            device.ecdh, curve, own.private_value, (peer.public_numbers.x, peer.public_numbers.y)
        )
        for own, peer in (numbers, numbers[::-1])
    ]


def _on_25519(device: Accelerator) -> Exchange:
    alice, bob = (x25519.X25519PrivateKey.generate() for _ in range(2))
    return alice.exchange(bob.public_key()), [
        partial(device.x25519, own.private_bytes_raw(), peer.public_key().public_bytes_raw())
        for own, peer in ((alice, bob), (bob, alice))
    ]


def _exchange(device: Accelerator) -> tuple[str, Exchange]:
    """Returns an exchange on P-256 or on the core's own curve, with that curve's name."""
    if curve := first_taken(device):
        return curve.name, _on_curve(device, curve)
    if device.supports(Command.X25519):
        return "Curve25519", _on_25519(device)
    if "one_curve" in device.features:
        raise ValueError(
            f"{built_for(device.only_curve)}, which `cryptography` lacks: run `fpmm selftest`"
        )
    return P256.name, _on_curve(device, P256)  # the driver names the cores that would do


def run(arguments: Namespace) -> Result:
    secrets, cycles = [], []
    with options.accelerator(arguments) as device:
        name, (expected, ends) = _exchange(device)
        for end in ends:
            secrets.append(end())
            cycles.append(device.cycles)
    agree = secrets == [expected, expected]
    lines = [
        f"ECDH on {name} over Wishbone, on {options.place(arguments)}",
        f"  curve loaded   in {device.setup_cycles:,} cycles",
        f"  Alice's secret {secrets[0].hex()} in {cycles[0]:,} cycles",
        f"  Bob's secret   {secrets[1].hex()} in {cycles[1]:,} cycles",
        f"  cryptography's {expected.hex()}",
        "All three agree." if agree else "They DIFFER.",
    ]
    data = {"curve": name, "secret": secrets[0].hex(), "agree": agree}
    return Result(data | options.cycle_counts(device), "\n".join(lines), passed=agree)
