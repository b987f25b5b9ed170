"""The life of a server process whose ports, password, data and log are kept in one directory."""

import fcntl
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

HOST = "127.0.0.1"
# A start or a stop takes seconds. This leaves room for a small machine under load.
PATIENCE_SECONDS = 120
_POLL_SECONDS = 0.02
_QUOTED_CHARS = 2_000

Command = Sequence[str | Path]


class ServerError(Exception):
    pass


class NotInstalledError(ServerError):
    """This machine lacks something that the server needs."""


class Server(ABC):
    """As a context manager, starts the server and at the end kills it."""

    user = "newsweave"
    _port_count: int
    _ready_message: bytes
    _stop_signal: signal.Signals
    _kill_signal: signal.Signals

    def __init__(self, directory: Path | None = None) -> None:
        """With no directory, a temporary one is made, which leaving the `with` block removes."""
        self._temporary = directory is None
        self.directory = (directory or Path(tempfile.mkdtemp(prefix="newsweave-"))).resolve()
        self.log = self.directory / "server.log"
        self._data = self.directory / "data"
        self._lock = self.directory / "server.pid"
        self._children = ExitStack()

        identity = self.directory / "server.json"
        if not identity.exists():
            self._claim_directory()
            chosen = {"ports": _free_ports(self._port_count), "password": secrets.token_hex(16)}
            identity.write_text(json.dumps(chosen))
        saved = json.loads(identity.read_text())
        self._ports: list[int] = saved["ports"]
        self.password: str = saved["password"]

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        if self._temporary:
            shutil.rmtree(self.directory)

    @property
    def running(self) -> bool:
        # The server inherits the lock, so a stale process id is never taken for a live server.
        with self._lock.open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    @property
    def pid(self) -> int:
        return int(self._lock.read_text())

    def start(self, *, detached: bool = False) -> None:
        """Return once clients can connect. Unless detached, the server ends with this process."""
        if self.running:
            return
        self._children.close()
        command = self._prepare()
        with self._lock.open("w") as lock, self.log.open("ab") as log:
            fcntl.flock(lock, fcntl.LOCK_EX)
            earlier = log.tell()
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[lock.fileno()],
                start_new_session=True,
                **self._process_options(),
            )
            lock.write(str(process.pid))
        self._children.callback(process.wait)
        if not detached:
            self._watch(process.pid)

        def ready() -> bool:
            return self._ready_message in self.log.read_bytes()[earlier:]

        _wait_until(lambda: ready() or process.poll() is not None)
        if not ready():
            self.kill()
            said = self.log.read_bytes()[earlier:].decode(errors="replace")[-_QUOTED_CHARS:]
            raise ServerError(f"{type(self).__name__} did not start. {self.log} ends:\n{said}")

    def stop(self) -> None:
        """Shut down in good order."""
        self._end(self._stop_signal)

    def kill(self) -> None:
        """End as in a crash, so that the next start has to recover."""
        self._end(self._kill_signal)

    def restart(self) -> None:
        self.stop()
        self.start()

    @abstractmethod
    def _prepare(self) -> Command:
        """Create what the directory still lacks, and return the command that runs the server."""

    def _process_options(self) -> dict[str, Any]:
        return {"cwd": self.directory}

    def _claim_directory(self) -> None:
        self.directory.mkdir(parents=True, exist_ok=True)
        if any(self.directory.iterdir()):
            raise ServerError(f"{self.directory} holds other files. Name another directory.")
        self.directory.chmod(0o700)
        (self.directory / ".gitignore").write_text("*\n")

    def _watch(self, pid: int) -> None:
        # The pipe closes however this process ends, even by `kill -9`, when no handler would run.
        watcher = subprocess.Popen(
            ["sh", "-c", f"read _; kill -{self._kill_signal.value} {pid}"],
            stdin=subprocess.PIPE,
            start_new_session=True,
        )
        self._children.enter_context(watcher)
        self._children.callback(watcher.kill)

    def _end(self, how: signal.Signals) -> None:
        if self.running:
            with suppress(ProcessLookupError):
                os.kill(self.pid, how)
                # A test may have paused it.
                os.kill(self.pid, signal.SIGCONT)
            if not _wait_until(lambda: not self.running):
                raise ServerError(f"{type(self).__name__} did not stop. See {self.log}.")
        self._children.close()


def program(name: str, package: str, path: str | None = None) -> str:
    if found := shutil.which(name, path=path):
        return found
    raise NotInstalledError(f"`{name}` was not found. Install {package}.")


def run(command: Command, **options: Any) -> None:
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace", **options
    )
    if done.returncode:
        raise ServerError(f"{command[0]} failed:\n{done.stdout[-_QUOTED_CHARS:]}")


def _free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def _wait_until(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True
