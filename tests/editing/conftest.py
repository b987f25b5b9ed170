import pytest

from newsweave.editing.editor import editing
from newsweave.linking.explaining import explain
from newsweave.store.groups import Groups
from newsweave.store.items import Items


@pytest.fixture(scope="session")
def edit():
    """`edit(newsroom, "merge", "story", id_, into)`"""

    def edit(newsroom, action, *arguments):
        with editing(newsroom.store, newsroom.desk) as editor:
            return getattr(editor, action)(*arguments)

    return edit


@pytest.fixture(scope="session")
def check_whole(replay):
    """The log replays, each group is the sum of its items, and each link can be explained."""

    def check_whole(newsroom):
        items, events, stories = map(newsroom.export, ("items", "events", "stories"))
        replay(newsroom.export("updates")).check(items, events, stories)
        with newsroom.store.reading() as connection:
            stored = Items(connection, newsroom.desk)
            members = stored.members(item["id"] for item in items)
            groups = Groups(connection, newsroom.desk, 0, stored)
            for level, views in ("event", events), ("story", stories):
                nodes = groups.groups(level, [view["id"] for view in views])
                for view in views:
                    own = [members[item["id"]] for item in items if item[level] == view["id"]]
                    assert view["size"] == len(own)
                    assert view["sources"] == len({one.outlet for one in own if one.counts})
                    originals = sum(not one.reprint_of for one in own)
                    assert nodes[view["id"]].profile.tally.items == originals
        for one in members.values():
            assert members[one.reprint_of or one.id].home == one.home
        assert all(explain(item["reason"], "", "event") for item in items)
        assert all(explain(event["reason"], "", "story") for event in events)

    return check_whole
