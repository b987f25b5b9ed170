import subprocess
import threading

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from newsweave.errors import InputError, StoreError
from newsweave.store import schema
from newsweave.store.database import FILE, Store


@pytest.mark.both_databases
def test_the_migrations_make_the_schema(tmp_path, url):
    def outside_search(name, *_):
        return not (name or "").startswith("search")

    with Store(tmp_path, writer=True, url=url) as store, store.migrating() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": outside_search})
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.REVISION
        # Alembic does not compare primary keys.
        for name, table in schema.metadata.tables.items():
            made = sa.inspect(connection).get_pk_constraint(name)["constrained_columns"]
            assert made == table.primary_key.columns.keys()


@pytest.mark.parametrize("writer", [True, False])
def test_a_store_from_a_newer_version_is_refused_and_left_alone(tmp_path, writer):
    with Store(tmp_path, writer=True) as store, store.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    before = (tmp_path / FILE).read_bytes()
    with pytest.raises(InputError, match="newer Newsweave"):
        Store(tmp_path, writer=writer)
    assert (tmp_path / FILE).read_bytes() == before


@pytest.mark.parametrize("writer", [True, False])
def test_a_file_that_is_no_database_is_refused_and_left_alone(tmp_path, writer):
    (tmp_path / FILE).write_text("notes " * 100)
    with pytest.raises(StoreError, match="not a database"):
        Store(tmp_path, writer=writer)
    assert (tmp_path / FILE).read_text() == "notes " * 100


def test_reading_makes_no_store(tmp_path):
    with pytest.raises(StoreError, match="there is no store"):
        Store(tmp_path / "typo")
    assert not any(tmp_path.iterdir())


@pytest.mark.both_databases
def test_a_reader_sees_one_moment_while_the_writer_goes_on(newsroom):
    newsroom.feed({"id": "a", "title": "Ferry sinks off Valdora"})
    with newsroom.views() as views:
        before = list(views.all_items())
        newsroom.feed({"id": "b", "title": "Chess champion retires"})
        assert list(views.all_items()) == before
    assert len(newsroom.items()) == 2


def test_words_that_a_long_reader_holds_on_the_disk_go_when_it_ends(newsroom):
    def on_disk():
        files = newsroom.store.directory.glob("newsweave.db*")
        # Closing a file here would drop this process's locks on it.
        return b"Zyxwvut" in subprocess.check_output(["cat", *files])

    newsroom.feed({"id": "a", "title": "Zyxwvut bridge closes for repairs"})
    with newsroom.views() as export:
        export.seq()
        newsroom.feed({"action": "delete", "id": "a"})
        assert on_disk()
    for thread in threading.enumerate():
        if thread.name == "scrub":
            thread.join(60)
    assert not on_disk()
