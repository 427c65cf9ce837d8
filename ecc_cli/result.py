"""The result that a subcommand hands back."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Result:
    """A subcommand's answer: `data` for --json, `text` for people, and whether it `passed`."""

    data: dict[str, Any]
    text: str | None = None
    passed: bool = True

    def for_people(self) -> str:
        """Returns the text, or without one a line for each key of the data."""
        if self.text is not None:
            return self.text
        width = max(map(len, self.data))
        return "\n".join(f"{key:{width}}  {value}" for key, value in self.data.items())
