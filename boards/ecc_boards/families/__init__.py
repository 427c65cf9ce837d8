"""A module for each FPGA family, with all that a board of that family needs."""
