"""Finds the event or story that an editor may mean, so that no one has to type an id."""

from collections.abc import Iterator
from contextlib import suppress

import sqlalchemy as sa

from newsweave.errors import InputError, NotFoundError, PoolError
from newsweave.search.request import SearchRequest
from newsweave.search.searcher import Searcher
from newsweave.store.database import Store
from newsweave.store.schema import events, stories
from newsweave.store.views import View, Views
from newsweave_models.errors import ModelError
from newsweave_models.linking.scorer import Level

CHOICES = 12


def choices(
    store: Store, searcher: Searcher, desk: str, level: Level, typed: str, like: str, own: str
) -> list[View]:
    """Those that fit what was `typed`, or else those most `like` a text. `own` is left out."""
    found: dict[str, View] = {}
    for group in _candidates(store, searcher, desk, level, typed.strip(), like):
        if group["id"] != own:
            found.setdefault(group["id"], group)
        if len(found) == CHOICES:
            break
    return list(found.values())


def _candidates(
    store: Store, searcher: Searcher, desk: str, level: Level, typed: str, like: str
) -> Iterator[View]:
    if typed:
        yield from _known_as(store, desk, level, typed)
    what = "events" if level == "event" else "stories"
    for by in ("words", "meaning") if typed else ("meaning",):
        request = {"q": typed or like, "what": what, "by": by, "limit": CHOICES + 1}
        # Half of a phrase is not a mistake while it is being typed, and words need no encoder.
        with suppress(InputError, ModelError, PoolError):
            yield from searcher.search(desk, SearchRequest.model_validate(request))[0]
    if not typed:
        with store.reading() as connection:
            views = Views(connection, desk)
            found = top = views.front_page(CHOICES + 1)
            if level == "event":
                found = [event for story in top for event in views.newest_events(story["id"], 2)]
        yield from found


def _known_as(store: Store, desk: str, level: Level, typed: str) -> list[View]:
    """By its id, or by an editor's name for it, which no item's words need have."""
    table = events if level == "event" else stories
    named = sa.select(table.c.id).where(
        table.c.desk == desk, table.c.name.icontains(typed, autoescape=True)
    )
    with store.reading() as connection:
        views = Views(connection, desk)
        ids = list(connection.scalars(named.limit(CHOICES)))
        with suppress(NotFoundError):
            ids.append(views.current(level, typed))
        return list((views.events if level == "event" else views.stories)(ids).values())
