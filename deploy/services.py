"""Starts and stops Kafka and PostgreSQL on this machine, for development."""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path

from servers import Kafka, Postgres, ServerError


def start(kafka: Kafka, postgres: Postgres) -> None:
    with ExitStack() as undo:
        for server in (postgres, kafka):
            if not server.running:
                undo.callback(server.stop)
            server.start(detached=True)
        undo.pop_all()
    print(f"export NEWSWEAVE_KAFKA={kafka.address}")
    print(f"export NEWSWEAVE_DATABASE={postgres.url()}")
    if kafka.secure:
        print(
            f"SASL/PLAIN over TLS: {kafka.secure_address}, user {kafka.user}, "
            f"password {kafka.password}, certificate {kafka.certificate}",
            file=sys.stderr,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["start", "stop"])
    parser.add_argument(
        "--directory",
        type=Path,
        default=Path(__file__).resolve().parents[1] / ".services",
        help="where data and logs are kept (default: %(default)s)",
    )
    parser.add_argument(
        "--secure", action="store_true", help="add a Kafka listener with SASL/PLAIN over TLS"
    )
    options = parser.parse_args()
    if options.action == "stop" and not options.directory.is_dir():
        sys.exit(f"Nothing was started in {options.directory}.")
    try:
        kafka = Kafka(options.directory / "kafka", secure=options.secure)
        postgres = Postgres(options.directory / "postgres")
        if options.action == "start":
            start(kafka, postgres)
        else:
            kafka.stop()
            postgres.stop()
    except (ServerError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
