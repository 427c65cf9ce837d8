"""Plants a fault in the gateware."""

import inspect
import textwrap


def plant(monkeypatch, method, old, new):
    """Compiles the method again with that change, at the same place in its file."""
    lines, first = inspect.getsourcelines(method)
    source = textwrap.dedent("".join(lines))
    assert source.count(old) == 1
    code = compile("\n" * (first - 1) + source.replace(old, new), inspect.getfile(method), "exec")
    exec(code, method.__globals__, defined := {})
    owner = method.__globals__[method.__qualname__.split(".")[0]]
    monkeypatch.setattr(owner, method.__name__, defined[method.__name__])
