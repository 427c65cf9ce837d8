"""Adapters from a bus protocol to the port of the register block."""
