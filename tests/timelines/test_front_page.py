import pytest

from newsweave_models.linking.profiler import Profiler, Text
from newsweave_models.summaries.extractive import Emphasis, title

START = 1_394_438_400
HOUR = 3600
STRIKE = [
    "Port Ansel dockers begin strike over pay",
    "Dockers at Port Ansel begin strike over pay and pensions",
    "Strike over pay begins among Port Ansel dockers",
]
CHESS = "Chess champion Ilka Renn retires at 31"


def reports(titles, hours=0, source=None):
    return [
        {"id": title, "title": title, "source": source or title, "published": START + hours * HOUR}
        for title in titles
    ]


def test_more_sources_outrank_a_slightly_newer_story(desk):
    desk.feed(*reports(STRIKE), *reports([CHESS], 1))
    assert [story["sources"] for story in desk.front_page()] == [3, 1]


def test_a_new_story_outranks_last_week_s(desk):
    desk.feed(*reports(STRIKE), *reports([CHESS], 7 * 24))
    assert [story["sources"] for story in desk.front_page()] == [1, 3]


def test_one_outlet_is_one_source_however_much_it_writes(desk):
    desk.feed(*reports(STRIKE, source="Herald"), *reports([CHESS], 1))
    assert [(story["sources"], story["size"]) for story in desk.front_page()] == [(1, 1), (1, 3)]


@pytest.mark.parametrize("batch", [1, 512])
@pytest.mark.parametrize(
    "content",
    [
        {"text": "wow"},
        {"text": "https://t.example/a1b2c3"},
        {"text": "RT @herald: https://t.example/a1b2c3"},
        {"text": "@police @officials @earthquake @government https://t.example/a1b2c3"},
        {"text": "🙏🙏🙏"},
        {"title": "—"},
        {"title": "???", "text": "…"},
    ],
    ids=ascii,
)
def test_items_that_say_nothing_are_stored_and_never_on_the_front_page(desk, content, batch):
    desk.feed(
        *({"id": n, "source": n, "published": START + n} | content for n in range(12)), batch=batch
    )
    assert [item["role"] for item in desk.export("items")] == ["uninformative"] * 12
    assert desk.front_page() == []


def test_a_story_leaves_the_front_page_with_its_last_report(desk):
    desk.feed(*reports([CHESS]), {"id": "wow", "text": "wow Renn", "published": START + 60})
    desk.feed({"action": "delete", "id": CHESS})
    assert desk.front_page() == []
    assert list(desk.items()) == ["wow"]


def test_one_account_s_post_waits_below_the_news_for_a_second_source(desk):
    post = {"kind": "post", "source": "@ansel", "published": START + 9 * 24 * HOUR}
    fire = "Fire crews battle a blaze at the Dorrin timber mill, 40 homes evacuated"
    desk.feed(*reports([CHESS]), post | {"id": "p1", "text": fire})
    assert desk.front_page()[0]["headline"] == CHESS
    again = "Dorrin timber mill blaze: police say 40 homes have been evacuated by fire crews"
    desk.feed(post | {"id": "p2", "source": "@renn", "text": again})
    assert [story["sources"] for story in desk.front_page()] == [2, 1]


@pytest.mark.parametrize(
    "weak",
    [
        "Is the Port Ansel dockers' strike over pay a mistake for the unions of Kessel?",
        "7 surprising things about the Port Ansel dockers' strike over pay",
    ],
)
def test_a_question_or_a_list_is_not_the_latest_line(desk, weak):
    desk.feed(*reports(STRIKE))
    desk.feed(*reports([weak], 1))
    (story,) = desk.front_page()
    assert story["latest"]["text"] in STRIKE


@pytest.mark.parametrize(
    ("content", "headline"),
    [
        ({"title": f"Chess champion - {CHESS}"}, CHESS),
        ({"kind": "post", "text": f"{CHESS}: KESSEL (Wire) - The world num..."}, CHESS),
        ({"kind": "post", "text": f"{CHESS} | Kessel Times"}, CHESS),
        ({"kind": "post", "text": f"“@wire: {CHESS}”"}, CHESS),
    ],
)
def test_a_feed_s_trimmings_are_left_out_of_the_headline(desk, content, headline):
    desk.feed({"id": "a", "published": START} | content)
    assert desk.front_page()[0]["headline"] == headline


def test_a_story_is_not_headed_by_a_toll_that_has_since_risen():
    early = {"text": "Flood kills 12 in Port Ansel", "items": ["a"], "time": START}
    late = {"text": "Port Ansel flood kills 90, mayor says", "items": ["b"], "time": START + 1}
    story = Profiler().read([Text(0, early["text"], "", None, START, False)]).profiles[0]
    assert title([(early, 9), (late, 2)], Emphasis(story), early["text"]) is late


@pytest.mark.parametrize("batch", [1, 512])
@pytest.mark.parametrize("neutral", STRIKE)
def test_a_headline_from_the_center_heads_those_of_the_sides(desk, neutral, batch):
    sides = iter([-2, 1])
    items = [
        one | {"stance": 0 if one["id"] == neutral else next(sides)} for one in reports(STRIKE)
    ]
    items.sort(key=lambda one: one["stance"] != 0)
    desk.feed(*items, batch=batch)
    assert desk.front_page()[0]["headline"] == neutral
