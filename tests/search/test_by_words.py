import itertools

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from newsweave.errors import InputError
from newsweave.search.query import MAX_QUERY_DEPTH, And, Not, Or, Phrase, parse

pytestmark = pytest.mark.both_databases


def holds(query, fields):
    match query:
        case Phrase(words):
            return any(f" {' '.join(words)} " in f" {field} " for field in fields)
        case Not(part):
            return not holds(part, fields)
        case And(parts) | Or(parts):
            return (all if isinstance(query, And) else any)(holds(p, fields) for p in parts)


def test_any_query_finds_just_the_items_that_satisfy_it(newsroom, find, item):
    texts = [" ".join(some) for n in (1, 2) for some in itertools.permutations("abc", n)]
    fields = dict(enumerate(itertools.product(texts, ["", "c b", "d " * 300 + "a c"])))
    newsroom.feed(*(item(n, title, n, text=text) for n, (title, text) in fields.items()))
    pieces = ["a", "b", "c", "d", " ", " ", " OR ", " NOT ", " AND ", " -", *"()\"'*:&|!<\\%^{"]

    @settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(
        st.lists(st.sampled_from(pieces)).map(" a ".join), st.sampled_from(["relevance", "newest"])
    )
    @example('"a c" -"c b"', "relevance")
    @example("c OR -d -a OR -(" * MAX_QUERY_DEPTH + "b OR -a -c", "relevance")
    @example("c OR b -a -(" * MAX_QUERY_DEPTH + "c OR b -a -d" + ")" * MAX_QUERY_DEPTH, "newest")
    def check(text, order):
        try:
            tree = parse(text)
        except InputError:
            return
        expected = {str(n) for n, both in fields.items() if holds(tree, both)}
        assert set(find(text, order=order)) == expected

    check()


def test_names_with_punctuation_and_scripts_without_spaces_are_found(newsroom, find, item):
    titles = {
        "AT&T": "AT&T’s network fails",
        "covid-19": "COVID-19 cases rise",
        "title:x": "Why title:x is no filter",
        "NOT": "It is not over",
        "🔥": "Warehouse🔥🔥 now",
        "sao paulo flood": "Floods in São Paulo",
        "地震": "東京都で震度5の地震が発生",
        "雪": "北京今天下大雪了",
        "iphone": "新型iPhoneを発表",
        "น้ำท่วม": "เกิดน้ำท่วมหนักในกรุงเทพ",
        "서울": "서울에서 집회가 열렸다",
        "भूकंप": "नेपाल में भूकंप।",
    }
    decoys = ["T cells at 19 labs fight covid", "震源地は不明"]
    newsroom.feed(*(item(title, title) for title in [*titles.values(), *decoys]))
    assert {q: find(q) for q in titles} == {q: [title] for q, title in titles.items()}


def test_a_match_in_the_title_comes_first_unless_the_newest_is_asked_for(newsroom, find, item):
    newsroom.feed(
        item("title", "Ferry sinks", 1, text="It went down off the coast at dawn."),
        item("text", "Council meets", 2, text="It also spoke of the ferry timetable."),
        *(item(n, f"Other news {n}") for n in range(5)),
    )
    first, second = find.views("ferry")
    assert (first["id"], second["id"]) == ("title", "text")
    assert first["score"] > second["score"] > 0
    assert find("ferry", order="newest") == ["text", "title"]


@pytest.mark.parametrize("by", ["words", "meaning"])
def test_filters_keep_just_the_items_that_pass(newsroom, finder, item, by):
    newsroom.feed(
        item(1, "Floods hit town", source="The Post", language="en-GB", stance=-1),
        item(2, "Floods hit city", 16 * 60 - 1, url="https://www.daily.example/a", stance=0),
        item(3, "Floods hit farms", 16 * 60, source="The Post Review", language="en"),
        item(4, "Floods hit mills", published="1927-04-21T12:00:00Z"),
    )
    newsroom.feed(item(5, "Floods hit town", source="The Post"), desk="other")
    find = finder(newsroom.store)
    for expected, filters in [
        ("1234", {}),
        ("5", {"desk": "other"}),
        ("", {"desk": "unknown"}),
        ("1", {"source": "the post"}),
        ("2", {"source": "daily.example"}),
        ("13", {"language": "EN"}),
        ("1", {"language": "en_GB"}),
        ("2", {"stance": 0}),
        ("", {"stance": 0, "language": "en"}),
        ("12", {"since": "2014-03-10", "until": "2014-03-10"}),
        ("14", {"until": "2014-03-10T08:00:00Z"}),
        ("23", {"since": "2014-03-10T08:00:01Z", "until": "9999-12-31"}),
        ("4", {"until": "1970-01-01"}),
    ]:
        assert "".join(sorted(find("flood", by=by, **filters))) == expected, filters
    in_tokyo = finder(newsroom.store, timezone="Asia/Tokyo")
    assert in_tokyo("flood", by=by, until="2014-03-10", order="newest") == ["1", "4"]


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ({"since": "soon"}, "since: give a day"),
        ({"until": "03/04/2014"}, "until: .* ambiguous"),
        ({"since": "2014-03-11", "until": "2014-03-10"}, "later than"),
    ],
)
def test_a_bad_time_is_refused(find, filters, cause):
    with pytest.raises(InputError, match=cause):
        find("flood", **filters)


@pytest.mark.parametrize("what", ["events", "stories"])
def test_a_group_comes_once_with_its_best_matching_items(newsroom, find, item, what):
    endings = ["at dawn", "in a storm", "with 40 aboard", "near the harbour", "overnight"]
    newsroom.feed(
        *(item(n, f"Ferry Aurora sinks off Bergen {end}", n) for n, end in enumerate(endings)),
        item("fares", "Sydney council raises its bus, tram and ferry fares", 200_000),
    )
    sinking, fares = find.views("ferry", what=what)
    assert sinking["id"] == newsroom.items()["0"][what.replace("ies", "y").rstrip("s")]
    assert (sinking["size"], len(sinking["matches"])) == (5, 3)
    assert [match["id"] for match in fares["matches"]] == ["fares"]
    assert find("ferry", what=what, order="newest", limit=1) == [fares["id"], sinking["id"]]
    [stormy] = find.views("storm", what=what)
    assert [match["id"] for match in stormy["matches"]] == ["1"]


def test_the_end_of_a_huge_item_is_searched_and_only_its_start_is_listed(newsroom, find, item):
    text = " ".join(f"w{n}" for n in range(120_000)) + " closing remark"
    newsroom.feed(item("huge", "Transcript", text=text, source="Hansard"), item("small", "Remark"))
    [view] = find.views('transcript "closing remark"', source="hansard")
    assert (view["text"], view["truncated"]) == (text[:300], True)
    assert find('"remark closing" OR absent') == []
    assert find("remark -closing") == ["small"]
