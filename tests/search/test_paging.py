import pytest

from newsweave.errors import InputError
from newsweave.search.cursors import REMEMBERED
from newsweave.search.searcher import RANKED

pytestmark = pytest.mark.both_databases


def test_pages_reach_every_match_of_a_common_word(newsroom, find, item):
    many = RANKED + 50
    newsroom.feed(
        item("old", "Volcano wakes in Iceland, says the minister", -9000, source="Saga"),
        *(item(n, f"The harbour is closed{' again' * (n % 3)}", n // 7) for n in range(many)),
    )
    for order in ("relevance", "newest"):
        assert len(find("the", order=order, limit=190)) == many + 1
    assert len(find("harbour closed", by="meaning", limit=190)) == many
    assert find("the", source="saga") == ["old"]
    assert newsroom.items()["old"]["story"] in find("the", what="stories", limit=1)
    _, cursor = find.page("the", limit=200)
    assert len(cursor) * REMEMBERED / 200 < 7000


@pytest.mark.parametrize("by", ["words", "meaning"])
@pytest.mark.parametrize("order", ["relevance", "newest"])
def test_nothing_comes_twice_or_goes_missing_while_the_store_changes(
    newsroom, find, item, by, order
):
    newsroom.feed(*(item(n, f"{('Flood', 'Storm')[n % 2]} warning {n}", n) for n in range(12)))
    q = "flood OR storm" if by == "words" else "flood storm warning"
    shown, cursor = [], None
    for turn in range(100):
        views, cursor = find.page(q, by=by, order=order, limit=3, cursor=cursor)
        shown += [view["id"] for view in views]
        if cursor is None:
            break
        # One word grows common, and an item that was shown moves back in time.
        newsroom.feed(
            *(item(f"{turn}-{n}", "Flood warning", 100 + n) for n in range(2)),
            item(views[0]["id"], f"Flood and storm warning, revised {turn}", -50),
        )
    assert len(shown) == len(set(shown))
    assert set(map(str, range(12))) <= set(shown)


def test_a_cursor_works_only_whole_and_for_its_own_search(newsroom, find, item):
    newsroom.feed(item(1, "Flood in town"), item(2, "Flood on farms"))
    _, cursor = find.page("flood", limit=1)
    assert len(find.page("flood", limit=5, cursor=cursor)[0]) == 1
    for wrong in [
        *({"cursor": bad} for bad in ("x", "é", cursor[:-2], cursor + "AAAAAA", "A" * 10**6)),
        *({"order": "newest"}, {"what": "events"}, {"desk": "other"}, {"stance": 1}),
    ]:
        with pytest.raises(InputError, match="cursor is damaged or belongs to another search"):
            find.page("flood", **{"cursor": cursor} | wrong)
