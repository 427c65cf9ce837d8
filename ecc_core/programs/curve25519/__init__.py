"""The commands on Curve25519: X25519 and Ed25519."""
