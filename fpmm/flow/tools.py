"""Runs the outside programs."""

import importlib.util
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

FIRST_RUN = "a tool's first run on a machine takes about a minute more"


class ToolError(Exception):
    """An outside program is missing, or has failed."""


def run(name: str, command: Sequence[str], directory: Path) -> None:
    try:
        result = subprocess.run(
            command, cwd=directory, capture_output=True, text=True, stdin=subprocess.DEVNULL
        )
    except OSError as error:
        raise ToolError(f"{name} could not start: {error.strerror}") from error
    if result.returncode:
        lines = (result.stdout + result.stderr).strip().splitlines()
        reasons = [line for line in lines if "error" in line.lower()] or lines[-1:]
        raise ToolError(f"{name} failed: {reasons[0] if reasons else result.returncode}")


def package_directory(package: str) -> Path:
    """Where a package is installed. Raises `ToolError` if it is not."""
    spec = importlib.util.find_spec(package.replace("-", "_"))
    if spec is None or spec.origin is None:
        name = package.replace("_", "-")
        raise ToolError(f"{name} is not installed: pip install 'fpmm-ecc[route]' adds it")
    return Path(spec.origin).parent


def yowasp(tool: str, arguments: Sequence[str], directory: Path, *, package: str = "") -> None:
    """The tools run in a sandbox, so all their files must be under `directory`.

    `package` names the tool that brings this one along, if it has no package of its own.
    """
    name, module = tool.replace("-", "_"), f"yowasp_{package or tool}".replace("-", "_")
    package_directory(module)
    start = f"import sys, {module} as tool; sys.exit(tool.run_{name}(sys.argv[1:]))"
    run(tool, [sys.executable, "-c", start, *arguments], directory)


def yosys(script: Sequence[str], directory: Path) -> None:
    (directory / "script.ys").write_text("\n".join(script) + "\n")
    yowasp("yosys", ["-q", "-l", "yosys.log", "script.ys"], directory)
