"""Runs parsers in processes of their own, under a time limit.

A thread would not do: some markup keeps feedparser in one regular expression for hours, and that
holds the interpreter's lock. A process pool cannot stop one call and keep the others.
"""

import atexit
import faulthandler
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from threading import Lock
from typing import IO, TypeVar, cast

from newsweave.errors import InputError

# The second one lets small feeds past a huge one.
PROCESSES = 2
# A feed at the size limit took 12 s on a shared core.
TIME_LIMIT = 30.0

_T = TypeVar("_T")
_Worker = subprocess.Popen[bytes]


class Parsers:
    def __init__(self, seconds: float = TIME_LIMIT) -> None:
        self._seconds = seconds
        self._threads = ThreadPoolExecutor(PROCESSES, "parser")
        self._lock = Lock()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._closed = False

    async def run(self, parse: Callable[..., _T], *arguments: object) -> _T:
        from asyncio import wrap_future

        return await wrap_future(self._threads.submit(self.call, parse, *arguments))

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._busy:
                worker.kill()
        self._threads.shutdown(cancel_futures=True)
        while self._idle:
            _end(self._idle.pop())

    def call(self, parse: Callable[..., _T], *arguments: object) -> _T:
        """Raises InputError if `parse` fails or runs out of time."""
        with self._lock:
            if self._closed:
                raise InputError("parsing was stopped")
            worker = self._idle.pop() if self._idle else _start()
            self._busy.add(worker)
        try:
            _send((parse, arguments, self._seconds), cast(IO[bytes], worker.stdin))
            result, failure = pickle.load(cast(IO[bytes], worker.stdout))
        except (OSError, EOFError, pickle.UnpicklingError):
            _end(worker)
            raise InputError(f"parsing crashed, or took over {self._seconds:g} seconds") from None
        else:
            self._idle.append(worker)
        finally:
            with self._lock:
                self._busy.remove(worker)
        if failure:
            raise InputError(f"parsing failed with {failure}")
        return cast(_T, result)


@cache
def shared_parsers() -> Parsers:
    """For files. Its process is started by the first, and serves the rest."""
    parsers = Parsers()
    atexit.register(parsers.close)
    return parsers


def _start() -> _Worker:
    # -P keeps the working directory off its path, and its own session keeps Ctrl-C from it.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _end(worker: _Worker) -> None:
    with suppress(OSError), worker:
        worker.kill()


def _send(value: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(value))
    pipe.flush()


def _work() -> None:
    """Ends with its input, or at the time limit, so it does not outlive a killed service."""
    results, sys.stdout = sys.stdout.buffer, sys.stderr
    while True:
        parse, arguments, seconds = pickle.load(sys.stdin.buffer)
        # This watchdog needs no lock of the interpreter's.
        faulthandler.dump_traceback_later(seconds, exit=True)
        outcome: tuple[object, str | None]
        try:
            outcome = parse(*arguments), None
        except Exception as error:
            # Its message may quote what was parsed.
            outcome = None, type(error).__name__
        faulthandler.cancel_dump_traceback_later()
        _send(outcome, results)


if __name__ == "__main__":
    _work()
