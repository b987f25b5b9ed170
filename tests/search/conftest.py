import pytest

from newsweave.search.request import SearchRequest
from newsweave.search.searcher import Searcher
from newsweave.settings import Settings


class Finder:
    def __init__(self, store, **settings):
        self.searcher = Searcher(Settings(**settings), store)

    def page(self, q, desk="default", **more):
        return self.searcher.search(desk, SearchRequest(q=q, **more))

    def views(self, q, **more):
        """The results of every page."""
        found, cursor = self.page(q, **more)
        while cursor:
            views, cursor = self.page(q, **more | {"cursor": cursor})
            assert views
            found += views
        return found

    def __call__(self, q, **more):
        ids = [view["id"] for view in self.views(q, **more)]
        assert len(ids) == len(set(ids))
        return ids


@pytest.fixture
def finder():
    return Finder


@pytest.fixture
def find(newsroom):
    """`find(query, **request)` gives the ids on all pages, from the `newsroom` fixture's store."""
    return Finder(newsroom.store)


@pytest.fixture(scope="session")
def item():
    def item(id_, title="", minute=0, **more):
        return {"id": str(id_), "title": title, "published": 1_394_438_400 + 60 * minute} | more

    return item
