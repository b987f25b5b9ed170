import pytest

from newsweave.api.rates import WINDOW_SECONDS, Rates, published
from newsweave.store.outlines import Bins


@pytest.mark.both_databases
def test_rates_count_one_desks_new_rows_within_the_window(desk):
    rates = Rates(desk.store)
    desk.feed({"title": "Pier is shut", "published": 1_700_000_000})
    assert rates.look(desk.desk, 0) is None
    desk.feed({"title": "Ferry is late", "published": 1_700_000_150}, {"no": "title"})
    desk.feed({"title": "Tram is full", "published": 1_700_000_150}, desk=f"{desk.desk} too")
    assert rates.look(desk.desk, 30) == (30, {"items": 2, "clicks": 0, "rejects": 2})
    assert rates.look(desk.desk, WINDOW_SECONDS + 1).a_minute["items"] == 0
    with desk.store.reading() as connection:
        assert published(connection, desk.desk, Bins(1_700_000_000, 60, 4)) == [1, 0, 1, 0]
