"""The folding multiplier: Montgomery products by a table, with no quotient loop."""

from .multiplier import Folding

__all__ = ["Folding"]
