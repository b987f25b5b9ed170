import pytest

TITLE = "Kestrel Motors recalls 40,000 vans over faulty brakes"
BODY = (
    "Kestrel Motors is recalling 40,000 delivery vans because their brakes can fail in wet "
    "weather, the company said on Monday. Owners will be contacted this week and repairs will be "
    "free. The transport regulator has opened an inquiry into how long the fault was known."
)
POST = "Police confirm the Valdora harbour bridge is closed after a tanker struck its north pier"


def originals(desk):
    return {id_: item["reprint_of"] for id_, item in desk.items().items()}


def test_a_wire_story_under_forty_names_counts_once(desk, item, batch):
    copies = [
        item(f"c{n}", f"{TITLE} - Outlet c{n}", n / 2, text=f"VALDORA (Outlet c{n}) - {BODY}")
        for n in range(1, 41)
    ]
    rivals = [
        item("r1", "Port Ansel dockers begin strike over pay", 1),
        item("r2", "Dockers at Port Ansel begin strike over pay and pensions", 1),
    ]
    desk.feed(item("wire", TITLE, text=BODY), *copies, *rivals, batch=batch)

    assert {originals(desk)[copy["id"]] for copy in copies} == {"wire"}
    strike, recall = desk.front_page()
    assert (strike["sources"], recall["sources"], recall["size"]) == (2, 1, 41)
    assert {id_ for sentence in recall["summary"] for id_ in sentence["items"]} == {"wire"}


@pytest.mark.parametrize(
    "title", [TITLE, "瓦尔多拉港口大桥因油轮撞击而关闭", "港の橋がタンカー衝突で閉鎖された"]
)
def test_a_copied_headline_is_a_reprint(desk, item, title):
    desk.feed(item("a", title), item("b", title, 1))
    assert originals(desk) == {"a": None, "b": "a"}


def test_a_wire_story_under_a_new_headline_is_a_reprint(desk, item, batch):
    retitled = item("b", "Vans recalled because brakes can fail", 30, text=BODY)
    desk.feed(item("a", TITLE, text=BODY), retitled, batch=batch)
    assert originals(desk) == {"a": None, "b": "a"}


def test_two_ids_with_one_address_are_reprints(desk, item, batch):
    first = item("a", TITLE, url="https://herald.example/vans")
    second = item("b", "Vans recalled", 1, url="https://herald.example/vans?utm_medium=social")
    desk.feed(first, second, batch=batch)
    assert originals(desk) == {"a": None, "b": "a"}


def test_a_reaction_with_an_article_s_address_does_not_hide_the_article(desk, item, batch):
    url = "https://herald.example/vans"
    desk.feed(item("wow", "", text="wow", url=url), item("a", TITLE, 1, url=url), batch=batch)
    assert [story["title"] for story in desk.front_page()] == [TITLE]


@pytest.mark.parametrize("shared", [{"url": "https://herald.example/"}, {"text": BODY}])
def test_a_site_s_front_page_or_standard_teaser_makes_no_reprints(desk, item, shared):
    titles = ["Chess champion retires", "Drought shrinks olive harvest"]
    desk.feed(*(item(title, title, source="Herald", **shared) for title in titles))
    assert set(originals(desk).values()) == {None}


def test_a_reprint_takes_over_from_a_deleted_original(desk, item):
    desk.feed(*(item(id_, TITLE, hours) for hours, id_ in enumerate("abc")))
    [before] = desk.front_page()
    desk.feed({"action": "delete", "id": "a"})

    assert originals(desk) == {"b": None, "c": "b"}
    [story] = desk.front_page()
    assert (story["id"], story["headline_items"]) == (before["id"], ["b"])


def test_a_reprint_that_is_rewritten_counts_for_itself(desk, item):
    desk.feed(item("a", TITLE), item("b", TITLE, 1))
    desk.feed(item("b", "Faulty brakes force Kestrel Motors to recall 40,000 vans", 1))
    assert originals(desk) == {"a": None, "b": None}
    assert [story["sources"] for story in desk.front_page()] == [2]


@pytest.mark.parametrize("kind", ["post", "article"])
@pytest.mark.parametrize("order", ["p12", "1p2", "12p"])
def test_retweets_count_once_whenever_their_post_comes(desk, item, order, kind, batch):
    records = {"p": item("p", "", text=POST, kind=kind)}
    # Cut off at different places, so that only `repost_of` ties them.
    for n in 1, 2:
        records[f"{n}"] = item(f"{n}", "", n, text=f"RT @p: {POST[: -9 * n]}…", repost_of="p")
    desk.feed(*map(records.get, order), batch=batch)

    assert originals(desk) == {"p": None, "1": "p", "2": "p"}
    [story] = desk.front_page()
    assert (story["title"], story["sources"], story["size"]) == (POST, 1, 3)


def test_the_first_retweet_speaks_for_a_post_that_never_comes(desk, item, batch):
    retweets = (item(f"{n}", "", n * 50, text=f"RT @p: {POST}", repost_of="p") for n in range(3))
    desk.feed(*retweets, batch=batch)
    [story] = desk.front_page()
    assert (story["title"], story["headline_items"], story["sources"]) == (POST, ["0"], 1)
    assert story["size"] == 3
