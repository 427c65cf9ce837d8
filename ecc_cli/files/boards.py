"""The board of `fpmm build`: a built-in one, or a Python file with the user's own."""

from pathlib import Path

from ecc_boards import Board
from ecc_boards.catalog import BOARDS

from .scripts import is_script, read_variable


def find_board(text: str, revision: str | None) -> Board:
    """Returns the board that `text` names, at that revision."""
    if is_script(text):
        board = read_variable(Path(text), "board", _is_board, "an ecc_boards.Board")
    elif text in BOARDS:
        board = BOARDS[text]
    else:
        raise ValueError(
            f"The board must be one of {', '.join(BOARDS)}, not {text!r}. For any other, name a "
            "Python file that sets `board = ecc_boards.Board(PLATFORM)`, with the board's "
            "platform from Amaranth (see docs/guides/boards.md)"
        )
    return board.at_revision(revision)


def _is_board(value: object) -> bool:
    """Also builds each revision, so that a mistake in one is reported as the file's."""
    return isinstance(value, Board) and all(map(value.at_revision, value.revisions))
