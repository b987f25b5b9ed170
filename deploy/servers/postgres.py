"""A PostgreSQL cluster, run from the programs that are installed."""

import os
import pwd
import secrets
import signal
from pathlib import Path
from typing import Any

from servers.server import HOST, Command, Server, ServerError, program, run

_DEBIAN = Path("/usr/lib/postgresql")


class Postgres(Server):
    _port_count = 1
    _ready_message = b"database system is ready to accept connections"
    # SIGTERM would wait for every client to leave.
    _stop_signal = signal.SIGINT
    # Ends every backend with no checkpoint. SIGKILL would leave them running without their parent.
    _kill_signal = signal.SIGQUIT

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://{self.user}:{self.password}@{HOST}:{self._ports[0]}/{database}"

    def new_database(self) -> str:
        """Create an empty database and return its URL."""
        name = f"newsweave_{secrets.token_hex(6)}"
        self._client("createdb", name)
        return self.url(name)

    def drop_database(self, url: str) -> None:
        self._client("dropdb", "--force", url.rpartition("/")[2])

    def _prepare(self) -> Command:
        if not (self._data / "PG_VERSION").exists():
            self._initialise()
        return [
            _program("postgres"),
            *("-D", self._data),
            f"--listen_addresses={HOST}",
            f"--port={self._ports[0]}",
            "--unix_socket_directories=",
        ]

    def _initialise(self) -> None:
        initdb = _program("initdb")
        password = self.directory / "password"
        password.write_text(self.password)
        if account := _account():
            for path in (self.directory, password):
                os.chown(path, account["user"], account["group"])
            try:
                run(["test", "-r", password], **account)
            except ServerError:
                raise ServerError(
                    "PostgreSQL does not run as root, and other users cannot reach "
                    f"{self.directory}. Name another directory."
                ) from None
        command: Command = [
            initdb,
            f"--pgdata={self._data}",
            f"--username={self.user}",
            f"--pwfile={password}",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            "--locale=C",
            # Most servers sort text by language, not by bytes as SQLite does. Tests should see it.
            "--locale-provider=icu",
            "--icu-locale=en-US",
            "--no-sync",
        ]
        run(command, **self._process_options())

    def _client(self, name: str, *arguments: str) -> None:
        place = [f"--host={HOST}", f"--port={self._ports[0]}", f"--username={self.user}"]
        run([_program(name), *place, *arguments], env=_environment(PGPASSWORD=self.password))

    def _process_options(self) -> dict[str, Any]:
        return super()._process_options() | _account() | {"env": _environment()}


def _program(name: str) -> str:
    """Take every program from beside `initdb`, so that all are of one version."""
    # Debian keeps the server's programs off PATH.
    debian = sorted(map(str, _DEBIAN.glob("*/bin")), reverse=True)
    package = "PostgreSQL 15 or later"
    initdb = program("initdb", package, os.pathsep.join([*os.get_exec_path(), *debian]))
    return program(name, package, str(Path(initdb).resolve().parent))


def _account() -> dict[str, Any]:
    """PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    try:
        account = pwd.getpwnam("postgres")
    except KeyError:
        account = pwd.getpwnam("nobody")
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


def _environment(**extra: str) -> dict[str, str]:
    """A developer's PGHOSTADDR or PGSERVICE must not send these programs to another server."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
    return kept | {"LC_ALL": "C"} | extra
