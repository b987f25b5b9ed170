import os
from pathlib import Path

import pytest

from newsweave.errors import InputError
from newsweave.settings import Settings


@pytest.fixture(autouse=True)
def toml(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith("NEWSWEAVE_"):
            monkeypatch.delenv(name)
    return tmp_path / "newsweave.toml"


def test_options_beat_variables_which_beat_the_file(toml, newsweave):
    toml.write_text('desk = "file"\ndata = "file"\ntimezone = "Asia/Tokyo"')
    file = newsweave.write([{"title": "Ferry sinks off Valdora", "published": "2014-03-10 09:00"}])
    variables = {"NEWSWEAVE_DESK": "variable", "NEWSWEAVE_DATA": "variable"}
    newsweave("ingest", file, "--desk", "option", env=variables)

    [item] = newsweave.export("items", "--data", "variable", "--desk", "option")
    assert item["published"] == "2014-03-10T00:00:00Z"


def test_an_empty_variable_is_not_a_setting(toml, monkeypatch):
    toml.write_text('desk = "file"')
    monkeypatch.setenv("NEWSWEAVE_DESK", "")
    assert Settings.load({"desk": None}).desk == "file"


def test_the_file_may_be_saved_by_notepad_and_spell_names_as_options_do(toml):
    toml.write_bytes('Date-Order = "day-first"\r\ndata = "~/nouvelles-é"\r\n'.encode("utf-8-sig"))
    settings = Settings.load({})
    assert (settings.date_order, settings.data) == ("day-first", Path.home() / "nouvelles-é")


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ('dsek = "north"', "dsek"),
        ('desk = ""', "desk"),
        ('timezone = "Mars/Olympus"', "timezone"),
        ('date_order = "year-first"', "date_order"),
        ("desk = north", "newsweave.toml"),
    ],
)
def test_a_mistake_in_the_file_is_named(toml, content, named):
    toml.write_text(content)
    with pytest.raises(InputError, match=named):
        Settings.load({})
