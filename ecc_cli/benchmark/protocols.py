"""The cycles of whole protocols, in RTL simulation."""

import hashlib
from functools import partial

import ecc_soc
from ecc_core import Command, Configuration
from ecc_core.curves import P256

_DIGEST = hashlib.sha256(b"sample").digest()


def count_cycles(configuration: Configuration) -> dict[str, int]:
    """Returns the cycles of ECDSA on P-256, of CHECK_CURVE, and of X25519 and Ed25519."""
    key, seed, cycles = P256.n // 3, bytes(range(32)), {}
    with ecc_soc.simulate(configuration) as device:
        sign = partial(device.ecdsa_sign, P256, key, _DIGEST, deterministic=True)  # figures repeat
        point, signature = device.public_key(P256, key), sign()
        cycles["sign_without_table"] = device.cycles
        valid = device.ecdsa_verify(P256, point, _DIGEST, signature)
        cycles["verify"] = device.cycles
        if device.supports(Command.BUILD_TABLE):
            device.build_table(P256)
            valid &= sign() == signature
            cycles |= {"table": device.table_cycles, "sign": device.cycles}
            valid &= device.ecdsa_verify(P256, point, _DIGEST, signature)
            cycles["verify_with_table"] = device.cycles
            if configuration.machine.pages:
                device.build_table(P256, public_key=point)
                valid &= device.ecdsa_verify(P256, point, _DIGEST, signature)
                cycles |= {"key_table": device.table_cycles, "verify_known": device.cycles}
        if device.supports(Command.CHECK_CURVE):
            device.check_curve(P256)
            cycles["check_curve"] = device.cycles
        if device.supports(Command.X25519):
            device.x25519(seed)
            cycles |= {"load_25519": device.setup_cycles, "x25519": device.cycles}
            public, signed = device.ed25519_public_key(seed), device.ed25519_sign(seed, _DIGEST)
            cycles["ed25519_table"] = device.setup_cycles - cycles["load_25519"]
            cycles["ed25519_sign"] = device.cycles
            valid &= device.ed25519_verify(public, _DIGEST, signed)
            cycles["ed25519_verify"] = device.cycles
            if configuration.machine.pages:
                before = device.setup_cycles
                device.ed25519_build_table(public_key=public)
                cycles["ed25519_key_table"] = device.setup_cycles - before
                valid &= device.ed25519_verify(public, _DIGEST, signed)
                cycles["ed25519_verify_known"] = device.cycles
    if not valid:
        raise ecc_soc.DeviceError("The core did not verify its own signature")
    return cycles
