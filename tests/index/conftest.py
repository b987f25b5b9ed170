import warnings

import pytest
from qdrant_client import QdrantClient

from newsweave.index import server


@pytest.fixture
def qdrant(monkeypatch):
    """The client's local mode, which every connection to a server then reaches."""
    client = QdrantClient(":memory:")
    monkeypatch.setattr(client, "close", lambda: None)
    monkeypatch.setattr(server, "connect", lambda *_: client)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Payload indexes have no effect|Local mode performs")
        yield client
