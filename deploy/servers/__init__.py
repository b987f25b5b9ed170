"""Real Kafka and PostgreSQL servers on loopback, for development, tests and benchmarks."""

from servers.kafka import Kafka
from servers.postgres import Postgres
from servers.server import NotInstalledError, ServerError

__all__ = ["Kafka", "NotInstalledError", "Postgres", "ServerError"]
