"""Inverses and Montgomery products, a bit at a time. `model` loads no Amaranth."""
