import os
from collections.abc import Callable
from pathlib import Path

import pytest

from newsweave_models.encoders import hub
from newsweave_models.errors import ModelError


@pytest.fixture(scope="session")
def downloaded() -> Callable[[str], Path]:
    """Fetch a real model. Someone offline skips the test, but CI must not pass by skipping."""

    def fetch(name: str) -> Path:
        try:
            return hub.fetch(name, None)
        except ModelError as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(str(error))

    return fetch
