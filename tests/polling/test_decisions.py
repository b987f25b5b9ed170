import pytest
from httpx2 import URL, Headers

from newsweave.polling import schedule
from newsweave.polling.feed import Feed
from newsweave.polling.reach import FetchError, is_public, site_of, step
from newsweave.polling.state import DEPARTED_ENTRIES, recent

PRIVATE = """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1
    :: ::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::10.0.0.1 64:ff9b::a00:1
    2002:a00:1::"""
PUBLIC = "93.184.216.34 2606:2800:220:1::1 ::ffff:93.184.216.34 64:ff9b::5db8:d822"


def test_addresses_are_told_apart_in_every_spelling():
    assert list(filter(is_public, [*PRIVATE.split(), *PUBLIC.split()])) == PUBLIC.split()


def test_a_name_with_both_kinds_of_address_gets_the_rights_of_neither():
    both = ["93.184.216.34", "10.0.0.1"]
    assert (step(True, both), step(True, []), step(True, both[1:])) == (False, False, True)
    with pytest.raises(FetchError):
        step(False, both)


@pytest.mark.parametrize(
    ("feed", "page", "same"),
    [
        ("http://feeds.example.com", "https://www.example.com", True),
        ("https://rss.example.co.uk", "https://EXAMPLE.co.uk.:443", True),
        ("https://ada.blogs.example", "https://www.ada.blogs.example", True),
        ("https://ada.blogs.example", "https://bob.blogs.example", False),
        ("https://ada.blogs.example", "https://blogs.example", False),
        ("https://blogs.example", "https://bob.blogs.example", False),
        ("https://feeds.burner.example", "https://www.example.com", False),
        ("https://rss.example", "https://www.example", False),
        ("https://example.com", "https://example.com.evil.example", False),
        ("https://example.com", "https://example.com@evil.example", False),
        ("https://example.com", "https://example.com:8443", False),
    ],
)
def test_a_site_is_one_host_under_its_usual_names(feed, page, same):
    assert (site_of(URL(feed)) == site_of(URL(page))) == same


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("/google-publisher/us_and_canada/rss.xml", "/google-publisher/us_and_canada/rss.xml"),
        ("/feed?token", "/feed?***"),
        ("/private/123e4567-e89b-12d3-a456-426614174000.rss", "/private/***.rss"),
        ("/qwertyuiopasdfghjkl/feed", "/***/feed"),
    ],
)
def test_an_address_is_shown_without_what_may_be_a_token(path, shown):
    assert Feed(f"https://ada:pw@example.com{path}").shown == f"https://example.com{shown}"


def test_the_wait_doubles_with_failures_up_to_an_hour():
    waits = [schedule.wait(300, failures, 0) for failures in (0, 1, 2, 3, 4, 10_000)]
    assert waits == [300, 600, 1200, 2400, 3600, 3600]
    assert (schedule.wait(7200, 5, 0), schedule.wait(300, 1, 5)) == (7200, 600)


@pytest.mark.parametrize(
    ("headers", "ttl", "seconds"),
    [
        ({"Cache-Control": "s-maxage=900, max-age=600", "Age": "100"}, 0, 500),
        ({"Cache-Control": "max-age=600"}, 900, 900),
        ({"Cache-Control": "max-age=31536000"}, 0, 3600),
        ({"Cache-Control": "no-cache, max-age=600"}, 0, 0),
        ({"Cache-Control": "max-age=-1", "Age": "old"}, -60, 0),
    ],
)
def test_freshness_is_believed_within_bounds(headers, ttl, seconds):
    assert schedule.fresh_for(Headers(headers), ttl) == seconds


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "120"}, 120),
        ({"Retry-After": "99999999"}, 86400),
        ({"Retry-After": "Mon, 10 Mar 2014 08:10:00 GMT"}, 600),
        ({"Retry-After": "Mon, 10 Mar 2014 09:10:00 GMT", "Date": "10 Mar 2014 09:09 GMT"}, 60),
        ({"Retry-After": "Mon, 10 Mar 2014 07:00:00 GMT"}, 0),
        ({"Retry-After": "soon"}, 0),
        ({}, 0),
    ],
)
def test_retry_after_is_seconds_or_a_date(headers, seconds):
    assert schedule.retry_after(Headers(headers), 1394438400) == seconds


def test_memory_of_entries_is_bounded_but_holds_the_whole_feed():
    kept = recent(range(5000), range(4000, 6000))
    assert kept == list(range(4000 - DEPARTED_ENTRIES, 6000))
