"""A module for each FPGA family, with its PLL, its parts and its `TOOLCHAIN`."""
