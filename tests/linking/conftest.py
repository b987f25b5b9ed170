import pytest

START = 1_394_438_400


@pytest.fixture
def item():
    """An article from an outlet of its own, some hours into the stream."""

    def item(id_, title, hours=0, **more):
        published = START + int(hours * 3600)
        return {"id": id_, "title": title, "source": f"Outlet {id_}", "published": published} | more

    return item


@pytest.fixture
def grouped(desk):
    """The ids in each event or story."""

    def grouped(level):
        groups = {}
        for id_, item in desk.items().items():
            groups.setdefault(item[level], []).append(id_)
        return sorted(map(sorted, groups.values()))

    return grouped


@pytest.fixture(params=[1, 512], ids=["one at a time", "at once"])
def batch(request):
    return request.param
