"""A process that measures one design, and does not outlive whoever asked.

The asker holds the worker's standard input open. When it closes, by choice or because the asker
was killed, the worker stops itself and the tools that it started.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import asdict

from .codec import read_row, read_settings
from .grid import Point
from .measure import measure
from .records import Row, Settings, Status

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 3


def run_job(
    point: Point, settings: Settings, timeout: int, stop: threading.Event | None = None
) -> Row:
    """Measures a design in a new process. A crash, or `timeout` seconds, gives an `error` row."""
    job = json.dumps({"point": asdict(point), "settings": asdict(settings)})
    stop, deadline = stop or threading.Event(), time.monotonic() + timeout
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        # Out of the terminal's reach, so that Ctrl-C cannot look like a tool's failure.
        with subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import main; main()", job],
            stdin=subprocess.PIPE,
            stdout=out,
            stderr=err,
            start_new_session=True,
        ) as process:
            while process.poll() is None:
                if stop.wait(_POLL_SECONDS) or time.monotonic() > deadline:
                    return Row(point, Status.ERROR, f"Not finished after {timeout} s")
        out.seek(0)
        err.seek(0)
        if process.returncode == 0:
            return read_row(json.loads(out.read().splitlines()[-1]), routed=settings.route)
        if process.returncode < 0:
            return Row(point, Status.ERROR, f"Killed by signal {-process.returncode}")
        last_words = err.read().decode(errors="replace").strip().rpartition("\n")[2]
        return Row(point, Status.ERROR, f"The worker failed: {last_words}")


def _stop_with_asker() -> None:
    os.read(sys.stdin.fileno(), 1)
    if sys.platform == "win32":
        os._exit(1)
    with suppress(ProcessLookupError):
        os.killpg(os.getpid(), signal.SIGINT)  # lets temporary files be removed
        time.sleep(_GRACE_SECONDS)
        os.killpg(os.getpid(), signal.SIGKILL)


def main() -> None:
    """The worker's program. Its one argument is the job, and it prints the row, both in JSON."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts ignoring it
    threading.Thread(target=_stop_with_asker, daemon=True).start()
    data = json.loads(sys.argv[1])
    row = measure(Point(**data["point"]), read_settings(data["settings"]))
    print(json.dumps(asdict(row)))
