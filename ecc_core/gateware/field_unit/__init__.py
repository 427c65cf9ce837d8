"""The field unit of a core for one curve. `ecc_core.isa.kernels` describes what it runs."""
