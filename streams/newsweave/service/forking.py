"""Runs an iterator in a second process, since a thread would share the interpreter's lock."""

import gc
import os
import pickle
import signal
import socket
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, TypeVar

from newsweave.errors import NewsweaveError

T = TypeVar("T")


@contextmanager
def ahead(values: Iterator[T]) -> Iterator[Iterator[T]]:
    """The same values and exceptions, worked out as far ahead as a socket's buffer allows.

    Enter it before any thread is started or lock is taken. The other process is a fork, which
    needs no imports and has the open files, standard input among them. It ends with this one.
    """
    if not hasattr(os, "fork"):
        yield values
        return
    # Looking for cycles would write to every page that the two share.
    gc.freeze()
    ours, theirs = socket.socketpair()
    if not (child := os.fork()):
        ours.close()
        _send(values, theirs)
    theirs.close()
    try:
        yield _received(ours)
    finally:
        ours.close()
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _received(channel: socket.socket) -> Iterator[Any]:
    with channel.makefile("rb") as file:
        while True:
            try:
                value = pickle.load(file)
            except (EOFError, pickle.UnpicklingError):
                raise NewsweaveError("the process that reads the input was killed") from None
            if isinstance(value, StopIteration):
                return
            if isinstance(value, Exception):
                raise value
            yield value


def _send(values: Iterator[object], channel: socket.socket) -> NoReturn:
    def end_with_parent() -> None:
        try:
            channel.recv(1)
        finally:
            os._exit(0)

    try:
        # Ctrl-C reaches both, and it is for the parent to answer.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=end_with_parent, daemon=True).start()
        try:
            while True:
                channel.sendall(pickle.dumps(next(values), pickle.HIGHEST_PROTOCOL))
        except Exception as error:
            error.add_note(traceback.format_exc())
            channel.sendall(pickle.dumps(error))
    finally:
        os._exit(0)
