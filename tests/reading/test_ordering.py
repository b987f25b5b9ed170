import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newsweave.errors import StoreError
from newsweave.reading.ordering import TimeOrder
from newsweave.records import Deletion, Item, Reject


def item(id_, published, title="t", dated=True):
    return Item("default", id_, "article", title, "", published, version=title, dated=dated)


def ordered(records):
    with TimeOrder() as order:
        order.extend(records)
        assert len(order) == len(records)
        return list(order)


def test_rejects_and_deletions_come_first():
    others = [Reject({"line": 1}, "why", "\ud83d"), Deletion("default", "a")]
    assert ordered([item("a", -5), *others]) == [*others, item("a", -5)]


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.permutations([item(id_, time) for time in (1, 2, 30) for id_ in (f"a{time}", f"b{time}")])
)
def test_any_order_gives_the_sorted_file(items):
    assert ordered(items) == sorted(items, key=lambda each: (each.published, each.id))


def test_undated_items_keep_their_input_order():
    items = [item(id_, 5, dated=False) for id_ in "cab"]
    assert ordered(items) == items


@pytest.mark.parametrize(
    "versions",
    [
        [("old", 10), ("edit", 10), ("old", 10)],
        [("old", 10), ("edit", 12), ("old", 10)],
        [("old", 10), ("edit", 5), ("old", 10)],
        [("edit", 12), ("old", 10)],
        [("edit", 12), ("old", 10)] * 2,
    ],
)
def test_the_edit_is_the_last_new_version(versions):
    records = ordered([item("a", time, title) for title, time in versions])
    assert list(dict.fromkeys(each.version for each in records)) == ["old", "edit"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot unlink an open file")
def test_there_is_never_a_file_for_a_crash_to_leave(tmp_path):
    with TimeOrder(tmp_path) as order:
        order.extend(item(str(n), -n, "x" * 100_000) for n in range(200))
        assert next(iter(order)).id == "199"
        assert not list(tmp_path.iterdir())


def test_an_unusable_directory_is_named(tmp_path):
    with pytest.raises(StoreError, match="missing"), TimeOrder(tmp_path / "missing"):
        pass
