import pytest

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
