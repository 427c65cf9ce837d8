"""The design-space explorer: it measures many multipliers at one size, and recommends one."""

from .grid import Point
from .records import Row, Settings, Status
from .sweep import Exploration, explore

__all__ = ["Exploration", "Point", "Row", "Settings", "Status", "explore"]
