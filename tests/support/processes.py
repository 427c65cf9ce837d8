"""Watches the processes that a program starts."""

import time
from contextlib import suppress

import psutil


def wait_for(condition, seconds=120):
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


def descendants_once(process, word):
    """All of them, as soon as one has `word` in its command line."""

    def look():
        assert process.poll() is None
        with suppress(psutil.NoSuchProcess):
            family = process.children(recursive=True)
            if any(word in " ".join(member.cmdline()) for member in family):
                return family

    return wait_for(look)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until_gone(processes):
    wait_for(lambda: not any(map(is_alive, processes)), 10)
