"""The commands on short Weierstrass curves: k·P, ECDH and ECDSA."""
