from concurrent.futures import ThreadPoolExecutor

import pytest

pytestmark = pytest.mark.both_databases


TITLES = {
    "quake": "Strong earthquake shakes northern Chile",
    "cars": "Toyota recalls six million vehicles",
    "film": "Superhero movie tops the weekend box office",
    "odd": "Xzqk Vjw Qxzj releases Zzyzx",
    "japanese": "東京都で震度5の地震が発生",
}


@pytest.fixture(autouse=True)
def stocked(newsroom, item):
    newsroom.feed(*(item(id_, title) for id_, title in TITLES.items()))


def test_an_item_is_found_by_words_that_it_does_not_have(find):
    assert find("Chilean quake") == []
    assert find("Chilean quake", by="meaning") == ["quake"]
    [story] = find.views("automobile recall", by="meaning", what="stories")
    assert story["headline"] == TITLES["cars"]


@pytest.mark.parametrize(
    "q", ["xzqj vjwq qxzk", "the xzqj vjwq", "asdfghjkl", "knitting patterns", "野球の試合"]
)
def test_an_unrelated_query_finds_nothing(find, q):
    assert find(q, by="meaning") == []


def test_a_language_that_the_encoder_does_not_know_is_found_by_its_words(find):
    assert find("地震", by="meaning") == ["japanese"]


def test_a_searcher_follows_additions_edits_and_deletions(newsroom, find, item):
    assert find("Chilean quake", by="meaning") == ["quake"]
    newsroom.feed(item("more", "Aftershocks follow the earthquake in Chile"))
    newsroom.feed(item("more", "Bakery wins a prize for its bread"))
    newsroom.feed(
        item("cars", "Second earthquake strikes Chile"), {"action": "delete", "id": "quake"}
    )
    assert find("Chilean quake", by="meaning") == ["cars"]


def test_a_filter_reaches_past_thousands_of_nearer_items(newsroom, find, item):
    newsroom.feed(*(item(n, "Chilean quake", n) for n in range(2100)))
    newsroom.feed(item("far", "Rescuers dig after the earthquake in Chile", source="Andes Post"))
    assert find("Chilean quake", by="meaning", source="Andes Post") == ["far"]


def test_threads_share_a_searcher_beside_the_writer(newsroom, find, item):
    with ThreadPoolExecutor(4) as pool:
        searches = []
        for n in range(10):
            searches += [pool.submit(find, "Chilean quake", by="meaning") for _ in range(4)]
            newsroom.feed(item(n, f"Earthquake number {n} shakes Chile", n))
    assert all("quake" in search.result() for search in searches)
    assert len(find("Chilean quake", by="meaning")) == 11
