import pytest

from newsweave.reading.urls import web_address


@pytest.mark.parametrize(
    "url",
    [
        "http://www.example.com/news/quake/",
        "HTTPS://Example.com:443/news/quake#comments",
        "https://example.com/news/quake?utm_source=x&amp;utm_medium=y&fbclid=1",
        "https://m.example.com/news/%71uake",
        "https://amp.example.com/news/quake",
        "https://example.com/news/quake/amp/",
        "https://example.com/amp/news/quake",
        "https://example.com/news/quake.amp",
        "https://example.com/news/quake?amp",
        "https://example.com/news/quake?outputType=amp",
        "https://www.google.com/amp/s/www.example.com/news/quake/amp",
        "https://example-com.cdn.ampproject.org/c/s/example.com/news/quake",
        " example.com/news/quake ",
    ],
)
def test_addresses_of_one_page_agree(url):
    assert web_address(url)[1] == "example.com/news/quake"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("example.com/?id=7", "example.com/?id=8"),
        ("example.com/?Some-Title-With-No-Equals", "example.com/?Another-Title"),
        ("example.com/aB", "example.com/Ab"),
        ("example.com/#!/story/1", "example.com/#!/story/2"),
        ("example.com/camp", "example.com/c"),
        ("m.me/a", "www.me/a"),
    ],
)
def test_different_pages_stay_distinct(one, other):
    assert web_address(one)[1] != web_address(other)[1]


@pytest.mark.parametrize("url", ["javascript:alert(1)", "file:///a", "N/A", "", "http://"])
def test_what_is_not_a_web_address_is_dropped(url):
    assert web_address(url) == (None, None)
