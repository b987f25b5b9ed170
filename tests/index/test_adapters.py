"""What the pipeline relies on, from Qdrant Edge and from a Qdrant server alike."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from newsweave.errors import InputError, StoreError
from newsweave.index.edge import EdgeIndex
from newsweave.index.server import ServerIndex, connect
from newsweave.keys import group_id
from newsweave.linking import neighbours
from newsweave.linking.neighbours import TERM_DIMENSIONS, probes
from newsweave.linking.nodes import Node
from newsweave.linking.rules import LONGEST_GAP
from newsweave_models.linking.profiles import Profile, Tally

DIMENSIONS = 8 + TERM_DIMENSIONS
WINDOWS = (-1e3, 1e3), (-1e9, 1e9)


@pytest.fixture(params=["edge", "server"])
def index(request, tmp_path):
    if request.param == "edge":
        index = EdgeIndex(tmp_path, DIMENSIONS, None)
        request.addfinalizer(lambda: index.close(None))
        return index
    return ServerIndex(request.getfixturevalue("qdrant"), "events", DIMENSIONS)


def event(number, time=0, like=None):
    meaning = np.random.default_rng(like or number).normal(size=8).astype(np.float32)
    terms = np.array([4], np.uint32), np.ones(1, np.float32)
    tally = Tally(time, time + 10, 1, time, 0, 0, 1)
    return Node(group_id("event", number), Profile(meaning, *terms, tally, ()))


def near(index, desk, one, limit=100):
    [narrow], [wide] = (index.search(desk, probes([one.profile]), [its], limit) for its in WINDOWS)
    assert narrow == wide
    return narrow


@pytest.mark.parametrize("reach", [100, LONGEST_GAP["story"]])
def test_each_probe_finds_the_nearest_events_of_its_own_window(index, reach):
    events = [event(number, number % 3 * 100 * reach) for number in range(300)]
    index.clear("north")
    index.put("north", events)
    vectors = probes([each.profile for each in events])
    windows = neighbours.windows(events, reach)
    likeness = vectors @ vectors.T
    expected = [
        [events[at].id for at in np.argsort(-likeness[row]) if at % 3 == row % 3][:3]
        for row in range(300)
    ]
    assert index.search("north", vectors, windows, 3) == expected


def test_an_event_can_be_replaced_and_removed(index):
    one, two = event(1), event(2)
    index.clear("north")
    index.put("north", [one, two])
    index.put("north", [event(1, like=2), event(2, like=1)])
    assert near(index, "north", one) == [two.id, one.id]
    index.remove([two.id, event(3).id])
    index.put("north", [])
    index.remove([])
    assert near(index, "north", one) == [one.id]


def test_desks_are_searched_marked_and_cleared_apart(index):
    for number, desk in enumerate(["north", "south"]):
        assert index.watermark(desk) is None
        index.clear(desk)
        index.put(desk, [event(number)])
        index.mark(desk, 0, 5)
    index.clear("north")
    assert (index.watermark("north"), near(index, "north", event(1))) == (0, [])
    assert (index.watermark("south"), near(index, "south", event(0))) == (5, [event(1).id])


def test_a_watermark_never_passes_over_a_gap_and_a_late_writer_lowers_it(index):
    index.clear("north")
    for since, until, expected in [(3, 5, 0), (0, 3, 3), (3, 9, 9), (3, 5, 5)]:
        index.mark("north", since, until)
        assert index.watermark("north") == expected
    index.mark("south", 0, 3)
    assert index.watermark("south") is None


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.keys.add(self.headers["api-key"])
        self.send_response(self.server.status)
        self.send_header("Retry-After", "1")
        self.end_headers()
        self.wfile.write(json.dumps({"status": {"error": "not now"}}).encode())

    do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass


@pytest.mark.filterwarnings("ignore:Api key is used with an insecure connection")
@pytest.mark.parametrize("status", [200, 401, 429, 503])
def test_any_failure_of_a_server_is_an_outage_and_keeps_the_key_secret(status):
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        server.status, server.keys = status, set()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        client = connect(f"http://127.0.0.1:{server.server_port}", "hunter2")
        index = ServerIndex(client, "events", DIMENSIONS)
        for call in (
            lambda: index.watermark("north"),
            lambda: index.clear("north"),
            lambda: index.put("north", [event(1)]),
            lambda: index.remove([event(1).id]),
            lambda: index.mark("north", 0, 1),
            lambda: near(index, "north", event(1)),
        ):
            with pytest.raises(StoreError, match="Qdrant server") as failure:
                call()
            assert "hunter2" not in str(failure.value)
        server.shutdown()
    assert server.keys == {"hunter2"}


@pytest.mark.parametrize("url", [":memory:", "127.0.0.1:6333", "http://127.0.0.1:port"])
def test_an_address_that_is_no_url_is_refused(url):
    with pytest.raises(InputError, match="must look like"):
        connect(url, None)
