"""The cycles of whole protocols, in RTL simulation."""

import hashlib
from functools import partial

import ecc_soc
from ecc_core import Command, Configuration
from ecc_core.curves import Curve
from ecc_soc import Accelerator

from .cycles import usual_curve

_DIGEST = hashlib.sha256(b"sample").digest()


def count_cycles(configuration: Configuration) -> dict[str, int]:
    """Returns the cycles of ECDSA and CHECK_CURVE on `usual_curve`, and of X25519 and Ed25519."""
    cycles, knows_keys = {}, configuration.machine.pages > 0
    with ecc_soc.simulate(configuration) as device:
        if device.supports(Command.SIGN):
            cycles |= _ecdsa(device, usual_curve(configuration), knows_keys=knows_keys)
        if device.supports(Command.X25519):
            cycles |= _curve25519(device, knows_keys=knows_keys)
    return cycles


def _ecdsa(device: Accelerator, curve: Curve, *, knows_keys: bool) -> dict[str, int]:
    key = curve.n // 3
    sign = partial(device.ecdsa_sign, curve, key, _DIGEST, deterministic=True)  # figures repeat
    point, signature = device.public_key(curve, key), sign()
    cycles = {"sign_without_table": device.cycles}
    verify = partial(device.ecdsa_verify, curve, point, _DIGEST, signature)
    cycles["verify"] = _if_valid(device, verify())
    if device.supports(Command.BUILD_TABLE):
        device.build_table(curve)
        cycles |= {"table": device.table_cycles, "sign": _if_valid(device, sign() == signature)}
        cycles["verify_with_table"] = _if_valid(device, verify())
    if knows_keys:
        device.build_table(curve, public_key=point)
        cycles |= {"key_table": device.table_cycles, "verify_known": _if_valid(device, verify())}
    if device.supports(Command.CHECK_CURVE):
        device.check_curve(curve)
        cycles["check_curve"] = device.cycles
    return cycles


def _curve25519(device: Accelerator, *, knows_keys: bool) -> dict[str, int]:
    seed = bytes(range(32))
    device.x25519(seed)
    cycles = {"load_25519": device.setup_cycles, "x25519": device.cycles}
    public, signed = device.ed25519_public_key(seed), device.ed25519_sign(seed, _DIGEST)
    if device.supports(Command.ED25519_TABLE):
        cycles["ed25519_table"] = device.setup_cycles - cycles["load_25519"]
    cycles["ed25519_sign"] = device.cycles
    verify = partial(device.ed25519_verify, public, _DIGEST, signed)
    cycles["ed25519_verify"] = _if_valid(device, verify())
    if knows_keys:
        before = device.setup_cycles
        device.ed25519_build_table(public_key=public)
        cycles["ed25519_key_table"] = device.setup_cycles - before
        cycles["ed25519_verify_known"] = _if_valid(device, verify())
    return cycles


def _if_valid(device: Accelerator, is_valid: bool) -> int:
    """Returns the cycles of the last operation, whose result must have been right."""
    if not is_valid:
        raise ecc_soc.DeviceError("The core did not verify its own signature")
    return device.cycles
