"""Edits of an ECP5's netlist and placement, with which nextpnr can fill the chip."""
