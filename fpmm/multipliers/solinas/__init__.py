"""Multiplication modulo a sparse prime that is fixed when the hardware is built."""
