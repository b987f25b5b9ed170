"""Real servers for any test. pyproject.toml loads this module as a plugin."""

import os
from contextlib import ExitStack

import pytest
from servers import Kafka, NotInstalledError, Postgres


def serve(server):
    with ExitStack() as stack:
        try:
            stack.enter_context(server)
        except NotInstalledError as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(str(error))
        yield server


@pytest.fixture(scope="session")
def kafka():
    """The broker that all tests share, so each names its own topics and groups."""
    yield from serve(Kafka(secure=True))


@pytest.fixture(scope="session")
def postgres():
    yield from serve(Postgres())


@pytest.fixture
def database(postgres):
    """The URL of an empty database."""
    url = postgres.new_database()
    yield url
    postgres.start()
    postgres.drop_database(url)


@pytest.fixture(autouse=True)
def revived_servers(request):
    """A test that fails while a server is down must not fail the tests after it."""
    for name in {"kafka", "postgres"}.intersection(request.fixturenames):
        request.getfixturevalue(name).start()
