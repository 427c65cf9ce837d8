"""Copies the source folder of Mbed TLS 3.6 or 4, and hooks the PSA driver into the copy.

The copy gains two headers and one line that includes them, and two lines of psa_crypto.c change.
Build its libraries, in 3.6 with MBEDTLS_USE_PSA_CRYPTO, and link them with ecc*.c and psa/ecc*.c.
"""

import argparse
import re
import shutil
import sys
import tempfile
from pathlib import Path

HEADERS = ("ecc_psa_hook.h", "ecc_psa_entries.h")
LINE = f'\n#include "{HEADERS[0]}"\n'.encode()
WRAPPERS = "psa_crypto_driver_wrappers.h"  # a checkout makes it from a template when it is built
KNOWN = "Mbed TLS 3.6 or 4, or TF-PSA-Crypto 1"
# A name, the header with its version, its psa_crypto.c, and how the versions that fit begin.
LIBRARIES = (
    ("Mbed TLS", "include/mbedtls/build_info.h", "library/psa_crypto.c", "3.6."),
    ("Mbed TLS", "include/mbedtls/build_info.h", "tf-psa-crypto/core/psa_crypto.c", "4."),
    ("TF-PSA-Crypto", "include/tf-psa-crypto/build_info.h", "core/psa_crypto.c", "1."),
)
# The library would not tell a driver that a key is destroyed, and would let no opaque key agree.
CHANGES = {
    b"status = psa_remove_key_data_from_memory(slot);": b"status = ecc_psa_hook_remove_key(slot);",
    b"if (psa_key_lifetime_is_external((*p_slot)->attr.lifetime))": (
        b"if (ecc_psa_hook_is_out_of_reach(*p_slot, alg))"
    ),
}
BUILT = ("*.o", "*.a", "*.so", "*.so.*", "*.dylib", "CMakeCache.txt")  # without the hook


def find_core(source: Path) -> Path:
    """Returns psa_crypto.c's path within `source`. Refuses a library that the hook does not fit."""
    for name, about, core, versions in LIBRARIES:
        if (source / about).is_file() and (source / core).is_file() and wrappers(source):
            found = re.search(rb'VERSION_STRING\s+"([^"]+)"', (source / about).read_bytes())
            if not (version := found[1].decode() if found else "unknown").startswith(versions):
                raise ValueError(f"{source} is {name} {version}, and the hook is for {KNOWN}")
            return Path(core)
    raise ValueError(f"{source} is not the source folder of {KNOWN}, with its submodules")


def wrappers(source: Path) -> list[Path]:
    """Returns the template of the drivers' wrappers, and then the file that is made from it."""
    return [path for name in (f"{WRAPPERS}.jinja", WRAPPERS) for path in source.rglob(name)]


def changed(core: Path) -> bytes:
    """Returns the text of psa_crypto.c with `CHANGES` applied, unless it has them already."""
    text = core.read_bytes()
    for old, new in CHANGES.items():
        if text.count(old) + text.count(new) != 1:
            raise ValueError(f"{core} must have this exactly once: {old.decode()}")
        text = text.replace(old, new)
    return text


def hook(source: Path, copy: Path) -> None:
    """Copies Mbed TLS and hooks the driver into the copy. A failure leaves no partial copy."""
    core = find_core(source)
    if copy.exists():
        raise ValueError(f"{copy} exists already: name a new folder")
    if source.resolve() in copy.resolve().parents:
        raise ValueError(f"{copy} is inside {source}, which is to stay as it is")
    hooked = changed(source / core)
    copy.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=copy.parent) as scratch:
        draft = Path(scratch, "mbedtls")
        ignored = shutil.ignore_patterns(".git", *BUILT)
        shutil.copytree(source, draft, ignore=ignored, ignore_dangling_symlinks=True)
        for path in (draft, *draft.rglob("*")):  # the source may be read-only
            path.chmod(path.stat().st_mode | 0o200)
        (draft / core).write_bytes(hooked)
        for name in HEADERS:
            shutil.copyfile(Path(__file__).with_name(name), draft / core.with_name(name))
        for path in wrappers(draft):  # in this order, the file stays newer than its template
            if LINE not in (text := path.read_bytes()):
                path.write_bytes(text + LINE)
        draft.rename(copy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help=f"{KNOWN}, which is only read")
    parser.add_argument("copy", type=Path, help="the folder to make")
    arguments = parser.parse_args()
    try:
        hook(arguments.source, arguments.copy)
    except (ValueError, OSError) as error:
        sys.exit(f"error: {error}")
    print(f"Wrote {arguments.copy}")


if __name__ == "__main__":
    main()
