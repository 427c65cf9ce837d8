"""The JSON keys of the released subcommands. `fpmm_json` holds every test's result to them."""

_COUNTS = "cycles setup_cycles"
_KEYS = {
    "demo": f"secret agree {_COUNTS}",
    "mul": f"curve x y {_COUNTS}",
    "modexp": f"result {_COUNTS}",
    "ecdh": f"secret {_COUNTS}",
    "keygen": f"curve {_COUNTS}",
    "sign": f"signature {_COUNTS}",
    "verify": f"valid {_COUNTS}",
    "vectors": "passed failed skipped failures",
    "synth": "dsp lut ff bram",
    "check": "checked wrong latency interval eight_products",
    "generate": "module files",
    "boot": "booted ended cycles boot_cycles output",
    "audit timing": "constant_time microcode gateware readback stated_errors",
    "audit leakage": "threshold traces routines plot",
    "audit faults": "harmless detected hung wrong sign verify",
    "papers": "rows",
    "bench": "cores multipliers simulator goals peers tools",
    "build": "bitstream clock_mhz fmax_mhz",
    "selftest": "passed failed checks max_bits",
}


def missing_keys(arguments, answer):
    """Those that the release gave for a command line which succeeded, and that `answer` lacks."""
    words = list(map(str, arguments))
    keys = _KEYS.get(" ".join(words[:2])) or _KEYS.get(words[0], "")
    return set(keys.split()) - answer.keys()
