"""Modular inversion by divsteps. `model` can be imported without loading Amaranth."""
