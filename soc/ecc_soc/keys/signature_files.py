"""Reads signature files, and tells a signature from a file of another kind."""

import math
from contextlib import suppress
from pathlib import Path

from fpmm.files import read_bytes

from . import der, pem
from .foreign import foreign_bytes, foreign_text
from .key_files import entries
from .spellings import from_base64, from_hex, spelled
from .text import FileName, blaming, decode, json_value

# Of Ed25519, of r‖s on the curves of 192 bits and more, and of RSA.
_USUAL_BYTES = {48, 56, 60, 64, 80, 96, 128, 132, 192, 256, 384, 512}


def load_signature(path: FileName) -> bytes:
    """Reads a signature from a file, in binary or in any usual text spelling.

    A well-formed file of another kind, such as a key or an OpenPGP signature, raises a `ValueError`
    that names it. Anything else is returned, for `verify` to judge.
    """
    content = read_bytes(Path(path), may_be_empty=True)
    with blaming(path):
        text = decode(content)
        _refuse(foreign_text(text))
        _refuse_key(content)
        blocks = list(pem.blocks(text))
        if blocks and [block.label.endswith("SIGNATURE") for block in blocks] != [True]:
            _refuse(f"PEM of the kind {', '.join(block.label for block in blocks[:3])}")
        signature = blocks[0].der if blocks else spelled(text)
        if signature is None and isinstance(json_value(text), dict | list):
            _refuse('JSON without one "signature" in hex or base64')
        if signature is None:
            signature = content
        else:
            _refuse(foreign_text(decode(signature)))
        _refuse(foreign_bytes(signature))
        return signature


def may_be_signature(content: bytes, size: int) -> bool:
    """Returns whether a file could be a bare signature, of `size` bytes or of a usual size."""
    words = decode(content).split()
    if words and len(set(map(len, words[:-1]))) <= 1:  # wrapped evenly, as prose is not
        for read in (from_hex, from_base64):
            with suppress(ValueError):
                return _is_bare(read("".join(words)), size) or _is_bare(content, size)
    return _is_bare(content, size)


def _is_bare(content: bytes, size: int) -> bool:
    if der.ecdsa_signature(content):
        return True
    if len(content) not in {size, *_USUAL_BYTES}:
        return False
    with suppress(UnicodeDecodeError):
        content.decode()
        return False
    # A signature looks random. Text and code have far fewer different bytes.
    varied = len(set(content)) >= 0.7 * 256 * (1 - math.exp(-len(content) / 256))
    return varied and not der.parse(content) and not foreign_bytes(content)


def _refuse_key(content: bytes) -> None:
    try:
        entry = next(entries(content), None)
    except ValueError as error:
        raise ValueError(f"it is not a signature: {error}") from error
    if isinstance(entry, der.Contents):
        _refuse(entry.kind)
    _refuse(entry and "an encrypted key")


def _refuse(what: str | None) -> None:
    if what:
        raise ValueError(f"it is not a bare signature: it holds {what}")
