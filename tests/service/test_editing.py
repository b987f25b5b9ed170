"""Corrections through the routes and the commands, beside a running service."""

from urllib.parse import quote

ODD = {"id": "https://a.example/1?b#c", "title": "Tram line opens in Eskdene", "stance": -1}


def place_of(api, item):
    return api.read(f"/v1/items/{quote(item, safe='')}")


def test_each_correction_is_answered_once_it_can_be_read_and_is_an_update(api, harbour, replay):
    api.post("/v1/watchlists", json={"name": "trams", "query": '"tram line"'}).raise_for_status()
    api.publish(*harbour, ODD | {"published": harbour[0]["published"], "source": "Tram News"})
    fire, violin = (place_of(api, id_) for id_ in ("9d33a01c", "c8450070"))

    def correct(method, path, **body):
        place = api.request(method, path, json=body).raise_for_status().json()
        assert place["seq"] == api.head_seq()
        assert api.request(method, path, json=body).json()["story"] == place["story"]
        assert place["seq"] == api.head_seq()
        return place

    moving = f"/v1/items/{quote(ODD['id'], safe='')}/move"
    assert correct("POST", moving, into=fire["event"])["story"] == fire["story"]
    story = api.read(f"/v1/stories/{fire['story']}")
    assert (story["watchlists"], story["coverage"]["left"]["sources"] > 0) == (["trams"], True)

    event = correct("POST", f"/v1/events/{fire['event']}/split", items=[ODD["id"]])["event"]
    alone = correct("POST", f"/v1/stories/{fire['story']}/split", events=[event])["story"]
    assert [s["id"] for s in api.read("/v1/stories", watchlist="trams")["results"]] == [alone]
    assert api.read("/v1/search", q='"tram line"', what="stories")["results"][0]["id"] == alone

    correct("POST", f"/v1/events/{event}/move", into=violin["story"])
    correct("POST", f"/v1/events/{event}/merge", into=violin["event"])
    correct("POST", f"/v1/stories/{alone}/merge", into=fire["story"])
    assert place_of(api, ODD["id"])["story"] == fire["story"]
    assert (
        correct("PATCH", f"/v1/events/{event}", headline="Lost property")["event"]
        == violin["event"]
    )
    correct("PATCH", f"/v1/stories/{alone}", headline="Trouble in port")
    assert api.read("/v1/stories")["results"][0]["title"] == "Trouble in port"
    assert "Trouble in port" in api.get("/v1/stories.atom").text

    followed = replay(api.log())
    assert followed.event_of[ODD["id"]] == violin["event"]
    assert followed.wording[fire["story"]]["headline"] == "Trouble in port"


def test_a_correction_that_does_not_fit_is_refused(news):
    event = place_of(news, "9d33a01c")["event"]
    for status, path, body in [
        (404, "events/e0/merge", {"into": event}),
        (400, f"events/{event}/merge", {"into": event}),
        (409, f"events/{event}/split", {"items": ["c8450070"]}),
        (404, f"events/{event}/split", {"items": [f"{n:050}" for n in range(2000)]}),
        (422, f"events/{event}/split", {"items": []}),
        (422, f"events/{event}/move", {}),
        (422, "items/9d33a01c/move", {"into": "\0"}),
    ]:
        assert news.post(f"/v1/{path}", json=body).status_code == status
    assert news.patch(f"/v1/events/{event}", json={"headline": " "}).status_code == 400


def test_correcting_needs_the_right_to_edit(locked):
    for right, status in (None, 401), ("read", 403), ("publish", 403), ("edit", 404):
        client = locked.client(token=locked.tokens.get(right))
        assert client.post("/v1/stories/s0/merge", json={"into": "s1"}).status_code == status
        assert client.get("/editing/choices?level=story").is_success == (right == "edit")


def test_the_commands_correct_a_store_that_a_service_holds(server, api, harbour, newsweave):
    api.publish(*harbour[:10])
    where = "--data", server.data, "--desk", api.desk
    fire, violin = (place_of(api, id_) for id_ in ("9d33a01c", "c8450070"))
    newsweave("edit", "move", violin["id"], fire["event"], *where)
    named = newsweave("edit", "rename", fire["story"], "Port news", *where)
    assert named.stdout == f"Now story {fire['story']}: Port news\n"
    assert "an editor" in newsweave("show", violin["id"], *where).stdout
    api.publish(*harbour[10:])
    assert place_of(api, violin["id"])["event"] == fire["event"]
