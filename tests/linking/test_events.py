"""Cases so clear that any good weights must get them right."""

import time

import pytest

from newsweave.records import timestamp

RECALL = [
    "Kestrel Motors recalls 40,000 vans over faulty brakes",
    "Faulty brakes force Kestrel Motors to recall 40,000 vans",
    "Kestrel Motors to recall 40,000 vans with faulty brakes",
]
QUAKE = (
    "A strong earthquake of magnitude 6.1 struck northern {0} early on Monday, the geological "
    "survey said. There were no immediate reports of casualties or damage, and no tsunami warning "
    "was issued. The tremor was felt in several towns, where residents ran into the streets."
)


def test_reports_of_one_happening_are_one_event_and_others_stay_apart(desk, item, grouped, batch):
    reports = [item(f"r{n}", title, n) for n, title in enumerate(RECALL)]
    desk.feed(*reports, item("x", "Chess champion Ilka Renn retires at 31", 2), batch=batch)
    assert grouped("event") == grouped("story") == [["r0", "r1", "r2"], ["x"]]


@pytest.mark.parametrize(
    "daily",
    [
        {"title": "Morning briefing"},
        {"title": "Stocks to watch before the opening bell today"},
        {"title": "Morning briefing", "url": "https://herald.example/briefing", "text": "Day {}."},
        {"title": "Morning briefing", "text": QUAKE.format("Chile")},
    ],
)
def test_a_daily_column_is_an_event_a_day(desk, item, grouped, daily, batch):
    days = [
        item(f"{day}", "", 24 * day, source="Herald") | {k: v.format(day) for k, v in daily.items()}
        for day in range(8)
    ]
    desk.feed(*days, batch=batch)
    assert grouped("event") == [[f"{day}"] for day in range(8)]


def test_a_column_that_never_pauses_still_ends(desk, item, batch):
    columns = (item(f"{n}", "Stocks to watch", 8 * n) for n in range(30))
    desk.feed(*columns, batch=batch)
    assert max(event["size"] for event in desk.export("events")) <= 10


@pytest.mark.parametrize("text", ["", QUAKE], ids=["headlines", "articles"])
@pytest.mark.parametrize("places", [("Chile", "Japan"), ("Turkey", "China"), ("Peru", "Iran")])
def test_two_quakes_in_two_countries_are_two_events(desk, item, grouped, places, text, batch):
    title = "Strong magnitude 6.1 earthquake strikes northern {0}"
    quakes = [
        item(at, title.format(at), n / 2, text=text.format(at)) for n, at in enumerate(places)
    ]
    desk.feed(*quakes, batch=batch)
    assert len(grouped("event")) == 2


@pytest.mark.parametrize(
    "titles",
    [
        [
            "Keskuspankki pitää ohjauskoron ennallaan",
            "Jääkiekkomaajoukkue voitti välierän jatkoajalla",
            "Myrsky katkoi sähköt tuhansilta kotitalouksilta",
            "Uusi ooppera saa ensi-iltansa syksyllä",
        ],
        [
            "Центробанк сохранил ключевую ставку",
            "Сборная по хоккею вышла в финал",
            "Шторм оставил без света тысячи домов",
            "Новая опера откроет осенний сезон",
        ],
        [
            "央行维持基准利率不变",
            "冰球队加时赛获胜晋级决赛",
            "风暴导致数千户家庭停电",
            "新歌剧将于秋季首演",
        ],
    ],
    ids=["Finnish", "Russian", "Chinese"],
)
def test_sharing_an_unknown_language_links_nothing(desk, item, grouped, titles, batch):
    desk.feed(*(item(f"{n}", title, n / 10) for n, title in enumerate(titles)), batch=batch)
    assert len(grouped("story")) == len(titles)


def test_an_item_that_comes_weeks_late_joins_the_event_of_its_own_time(desk, item, grouped):
    desk.feed(item("then", RECALL[0]), item("now", RECALL[1], 24 * 30))
    desk.feed(item("late", RECALL[2], 1))
    assert grouped("event") == [["late", "then"], ["now"]]


@pytest.mark.parametrize("published", [None, "2999-01-01", int(time.time()) + 7 * 86400], ids="abc")
def test_a_missing_or_future_time_is_the_arrival_and_closes_nothing(desk, item, grouped, published):
    started = timestamp(int(time.time()))
    wrong = item("x", "Chess champion Ilka Renn retires at 31", published=published)
    desk.feed(item("a", RECALL[0]), wrong, item("b", RECALL[1], 1), batch=1)
    assert grouped("event") == [["a", "b"], ["x"]]
    assert started <= desk.items()["x"]["published"] <= timestamp(int(time.time()))


def test_an_item_that_is_rewritten_about_something_else_leaves_its_event(desk, item, grouped):
    desk.feed(*(item(f"r{n}", title, n) for n, title in enumerate(RECALL)))
    event = desk.items()["r0"]["event"]
    desk.feed(item("r0", "Chess champion Ilka Renn retires at 31"))
    assert grouped("event") == grouped("story") == [["r0"], ["r1", "r2"]]
    assert desk.items()["r1"]["event"] == event
