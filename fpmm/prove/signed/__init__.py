"""The algebra for a fixed modulus and signed limbs: linear identities, and intervals."""
