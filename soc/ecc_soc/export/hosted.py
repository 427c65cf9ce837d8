"""The C that needs more than the freestanding driver does: for PSA Crypto, and for Linux."""

from fpmm.export.multiplier import MARK

from .c import FIRMWARE

_COMMENTS = {".c": "/* {} */\n", ".h": "/* {} */\n", ".py": "# {}\n"}


def hosted_files(folder: str) -> dict[str, str]:
    """Returns the text of each file in `psa` or `linux`, by path from the C driver's folder."""
    paths = (path for path in sorted((FIRMWARE / folder).iterdir()) if path.suffix in _COMMENTS)
    return {
        f"{folder}/{path.name}": _COMMENTS[path.suffix].format(MARK) + path.read_text("utf-8")
        for path in paths
    }
