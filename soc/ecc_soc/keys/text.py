"""Turns the bytes of a user's file into text or JSON, and names the file in errors."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

FileName = str | os.PathLike[str]

_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)
_PLAIN = str.maketrans(
    dict.fromkeys("\r\v\f\u2028\u2029", "\n") | dict.fromkeys("\ufeff\u200b\x1a") | {"\xa0": " "}
)


def decode(content: bytes) -> str:
    """Returns a file's text from UTF-8, UTF-16 or UTF-32, with plain spaces and line ends.

    Only comments hold what is not ASCII, so in any other encoding those characters are replaced.
    Markdown's fences, which come along from a README or a chat, are left out.
    """
    text = content.decode(json.detect_encoding(content), "replace")
    text = text.replace("\r\n", "\n").translate(_PLAIN)
    return _FENCE.sub("", text)


def json_value(text: str) -> Any:
    """Returns the value that `text` is in JSON, or None if it is not JSON."""
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def broken_json(text: str) -> str | None:
    """Returns what is wrong with a text that looks like a JSON object and is none, in words."""
    if not re.match(r'\s*(//.*\n\s*)?\{\s*"\w', text):
        return None
    try:
        json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        return f"JSON with a mistake ({error})"
    return None


def json_objects(text: str) -> Iterator[dict[str, Any]]:
    """Yields every object in a JSON text, at any depth, with its names in lower case."""
    values = [json_value(text)]
    for value in values:
        if isinstance(value, dict):
            yield {name.lower(): member for name, member in value.items()}
            values.extend(value.values())
        elif isinstance(value, list):
            values.extend(value)


@contextmanager
def blaming(name: FileName) -> Iterator[None]:
    """Puts a file's name before the message of a `ValueError` from the block."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error
