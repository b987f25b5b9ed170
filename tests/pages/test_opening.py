"""`newsweave run --open`."""

import logging
import sys
from contextlib import ExitStack

import pytest
from server_fixtures import FIXTURES, Server
from site_fixtures import wait_for

from newsweave.service.browser import open_browser


def test_run_shows_its_files_in_the_browser(tmp_path, monkeypatch):
    opened = tmp_path / "opened"
    monkeypatch.setenv("BROWSER", f"sh -c 'echo $0 > {opened}' %s")
    with ExitStack() as stack:
        server = Server(stack, tmp_path, FIXTURES / "harbour/items.jsonl", "--open")
        assert wait_for(lambda: opened.exists() and opened.read_text()) == f"{server.url}/\n"
        assert wait_for(lambda: "Selwick" in server.client().get("/").text)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a screen")
def test_with_no_screen_the_address_is_logged(monkeypatch, caplog):
    for name in "BROWSER", "DISPLAY", "WAYLAND_DISPLAY":
        monkeypatch.delenv(name, raising=False)
    caplog.set_level(logging.INFO, "newsweave")
    open_browser("http://0.0.0.0:8000")
    assert wait_for(lambda: "visit http://127.0.0.1:8000/" in caplog.text)
