import pytest
import sqlalchemy as sa
from alembic import command, config

from newsweave.search import sweeping
from newsweave.search.terms import Terms


def deletion(id_):
    return {"action": "delete", "id": str(id_)}


@pytest.fixture
def on_disk(newsroom):
    """Whether a word, or its term in the index, is in SQLite's files."""

    def on_disk(word):
        held = b"".join(path.read_bytes() for path in newsroom.store.directory.glob("*.db*"))
        # FTS5 leaves out the start that a term shares with the one before.
        return word.encode() in held or Terms("default").of_text(word)[-6:].encode() in held

    return on_disk


@pytest.mark.both_databases
def test_edits_and_deletions_leave_the_index(newsroom, find, item):
    story = "The ferry Aurora sank off Bergen with forty people aboard"
    newsroom.feed(item(1, story, source="A"), item(2, story, 1, source="B"), item(3, "Ferry late"))
    newsroom.feed(item(3, "Train late"), deletion(1))
    assert (find("ferry"), find("train"), find("-late")) == (["2"], ["3"], ["2"])


def test_a_small_store_keeps_no_trace_of_a_deleted_items_words(newsroom, item, on_disk):
    newsroom.feed(item(1, "Quillfeather resigns"), item(2, "Harbour reopens"))
    newsroom.feed(item(1, "Marchbanks resigns"))
    assert on_disk("marchbanks")
    newsroom.feed(deletion(1))
    assert not any(map(on_disk, ["quillfeather", "marchbanks"]))


def test_a_larger_store_is_swept_in_steps_and_searched_meanwhile(newsroom, find, item, on_disk):
    filler = "and so on " * (sweeping.STEP_CHARACTERS // 25)
    newsroom.feed(*(item(n, f"Report {n}", n, text=f"{filler} secret{n}") for n in range(12)))
    newsroom.feed(deletion(11))
    assert on_disk("secret11")
    # The first of these has been copied by now, and the second has not.
    newsroom.feed(deletion(0), deletion(10), item("new", "Report anew"))
    expected = {*map(str, range(1, 10)), "new"}
    while True:
        assert set(find("report")) == expected
        with newsroom.store.writing() as connection:
            if not sweeping.step(connection):
                break
    newsroom.store.scrub()
    assert set(find("report")) == expected
    assert not any(map(on_disk, ["secret11", "secret10"]))

    with newsroom.store.writing() as connection:
        assert not sweeping.step(connection)
        connection.execute(sa.text("UPDATE search_sweep SET rests_until = 0"))
        while sweeping.step(connection):
            pass
    newsroom.store.scrub()
    assert not on_disk("secret0")


@pytest.mark.both_databases
def test_the_migration_indexes_the_items_already_stored(newsroom, find, item):
    newsroom.feed(item(1, "Earthquake in Chile"), item(2, "Earthquake in Peru", desk="other"))
    with newsroom.store.writing() as connection:
        for table in ("search_words", "search_entries", "search_sweep"):
            connection.execute(sa.text(f"DROP TABLE IF EXISTS {table}"))
        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", "newsweave.store:migrations")
        command.stamp(settings, "0001")
        command.upgrade(settings, "0002")
    assert find("earthquake") == find("Chilean quake", by="meaning") == ["1"]
