"""Click logs from MIND files or from the store, and the training examples in them."""

import random
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from newsweave.errors import InputError
from newsweave.reading import mind
from newsweave.reading.items import Reading
from newsweave.reading.mind import Impression
from newsweave.store import readers
from newsweave.store.database import Store
from newsweave.store.schema import HEADLINE, items
from newsweave.store.statements import where_in
from newsweave_models.neural.recipe import Article, Example
from newsweave_models.ranking.reader import HISTORY

FEWEST_EXAMPLES = 20
NEARBY_CLICKS = 200
STAND_INS = 20
_TITLE_CHARACTERS = 400

_ARTICLES = sa.select(
    items.c.id,
    sa.func.substr(HEADLINE, 1, _TITLE_CHARACTERS),
    *items.c["category", "subcategory", "stance"],
).where(items.c.desk == sa.bindparam("desk"))


class Log(NamedTuple):
    articles: dict[str, Article]
    impressions: list[Impression]
    """In time order."""


def from_mind(news: Path, behaviours: Sequence[Path], reading: Reading) -> Log:
    return Log(
        mind_articles(mind.read_news(news, reading)), mind.read_impressions(behaviours, reading)
    )


def mind_articles(news: Mapping[str, mind.Article]) -> dict[str, Article]:
    return {id_: Article(one.title, one.category, one.subcategory) for id_, one in news.items()}


def from_store(store: Store, desk: str) -> Log:
    with store.reading() as connection:
        impressions = list(readers.impressions(connection, desk))
        named = {id_ for one in impressions for id_ in one.shown}
        return Log(stored_articles(connection, desk, named), impressions)


def stored_articles(connection: sa.Connection, desk: str, ids: Iterable[str]) -> dict[str, Article]:
    rows = where_in(connection, _ARTICLES, items.c.id, ids, desk=desk)
    return {id_: Article(*fields) for id_, *fields in rows}


def examples(log: Log) -> tuple[list[Article], list[Example]]:
    """Each impression that has an earlier click, a click and something passed over.

    A click that does not say what else was shown is set against what other readers clicked at
    about that time, so that neither age nor popularity gives the answer away.
    """
    rows: dict[str, int] = {}
    found, chance = [], random.Random(0)

    def known(ids: Iterable[str]) -> list[str]:
        return [id_ for id_ in ids if id_ in log.articles]

    for at, one in enumerate(log.impressions):
        history, clicked = known(one.history)[-HISTORY:], known(one.clicked)
        if not (history and clicked):
            continue
        passed = [id_ for id_ in known(one.shown) if id_ not in clicked]
        if one.labels and all(one.labels):
            nearby = log.impressions[max(0, at - NEARBY_CLICKS) : at + NEARBY_CLICKS]
            others = chance.sample(nearby, min(len(nearby), STAND_INS))
            theirs = (
                id_ for other in others if other.reader != one.reader for id_ in other.clicked
            )
            passed = [id_ for id_ in known(theirs) if id_ not in history and id_ not in clicked]
        if passed:
            lists = history, clicked, passed
            numbered = ([rows.setdefault(id_, len(rows)) for id_ in some] for some in lists)
            found.append(Example(*numbered))
    if len(found) < FEWEST_EXAMPLES:
        raise InputError(
            f"training takes {FEWEST_EXAMPLES} impressions or more, not {len(found)}. Each needs "
            "a click, an article that was not clicked, and an earlier click by its reader, all "
            "on known articles."
        )
    return [log.articles[id_] for id_ in rows], found
