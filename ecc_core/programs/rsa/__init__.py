"""The commands of modular exponentiation and RSA."""
