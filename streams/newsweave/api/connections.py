"""How many connections may stay open. Each takes one of the process's files."""

import sys
from contextlib import suppress

MOST_SUBSCRIBERS = 10_000
"""Every open page is one."""

if sys.platform != "win32":
    import resource


def make_room() -> None:
    """A shell allows 1,024 files on Linux and 256 on macOS, until more are asked for."""
    if sys.platform != "win32":
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 2 * MOST_SUBSCRIBERS
        wanted = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def most_subscribers() -> int:
    """Half of the files are left for requests and the store."""
    if sys.platform != "win32" and (files := resource.getrlimit(resource.RLIMIT_NOFILE)[0]) > 0:
        return min(MOST_SUBSCRIBERS, files // 2)
    return MOST_SUBSCRIBERS
