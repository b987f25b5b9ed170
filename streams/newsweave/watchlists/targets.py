"""Where a watchlist's alerts go, and which kinds each place wants."""

import secrets
import time
from datetime import UTC, datetime, timedelta
from datetime import time as time_of_day
from typing import Any, Literal
from zoneinfo import ZoneInfo

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator

from newsweave.errors import InputError, NotFoundError
from newsweave.reading.raw import storable
from newsweave.records import timestamp
from newsweave.settings import Settings
from newsweave.store.locks import lock_desks
from newsweave.store.schema import alerts, targets, watchlists
from newsweave.store.statements import Row
from newsweave.watchlists.saved import Watchlists
from newsweave.watchlists.services import Service

MOST_TARGETS = 20
"""Of one watchlist."""

Kind = Literal["story", "spike", "digest"]

_OF_DESK = (
    sa.select(targets, *watchlists.c["name", "tagged", "clauses"])
    .join(watchlists, watchlists.c.key == targets.c.watchlist)
    .where(watchlists.c.desk == sa.bindparam("desk"))
    .order_by(targets.c.id)
)


class Wishes(BaseModel):
    kinds: list[Kind] = Field(["story", "spike", "digest"], min_length=1)
    spike_sources: int = Field(5, ge=2, le=1000, description="The fewest in an hour for a spike.")
    digest_at: str = Field("07:00", pattern=r"^([01]\d|2[0-3]):[0-5]\d$")
    timezone: ZoneInfo | None = Field(None, description="Of `digest_at`. By default, the setting.")

    @field_validator("timezone", mode="before")
    @classmethod
    def _quotable(cls, name: object) -> object:
        """pydantic quotes an unknown zone in its error, and fails on half of a surrogate pair."""
        return storable(name) if isinstance(name, str) else name


class TargetRequest(Wishes):
    model_config = ConfigDict(extra="forbid")

    url: SecretStr = Field(max_length=4000, description="An Apprise URL. It is never shown again.")


def of_desk(connection: sa.Connection, desk: str) -> list[Row]:
    """Each has its watchlist's `name`, `tagged` and `clauses`."""
    return list(connection.execute(_OF_DESK, {"desk": desk}))


def add(saved: Watchlists, name: str, service: Service, wishes: Wishes, settings: Settings) -> Row:
    """A URL that the watchlist has already keeps what it was told, and takes the new wishes."""
    lock_desks(saved.connection, [saved.desk])
    zone, others = wishes.timezone or settings.timezone, _of(saved, name)
    columns = wishes.model_dump(include={"kinds", "spike_sources", "digest_at"})
    columns |= {"timezone": str(zone or UTC), "failures": 0, "retry_at": 0, "error": None}
    if id_ := next((row.id for row in others if row.url == service.url), None):
        saved.connection.execute(targets.update().where(targets.c.id == id_), columns)
    elif len(others) >= MOST_TARGETS:
        raise InputError(f"a watchlist may have {MOST_TARGETS} targets at most")
    else:
        id_ = f"t{secrets.token_hex(8)}"
        columns |= {"id": id_, "watchlist": saved.get(name).key, "paced": 0}
        columns |= {"url": service.url, "service": service.name, "trusted": service.trusted}
        columns["digested"] = last_digest(wishes.digest_at, columns["timezone"], time.time())
        saved.connection.execute(targets.insert(), columns)
    return next(row for row in _of(saved, name) if row.id == id_)


def remove(saved: Watchlists, name: str, id_: str) -> None:
    lock_desks(saved.connection, [saved.desk])
    if all(row.id != id_ for row in _of(saved, name)):
        # The id is left out, in case it is a URL.
        raise NotFoundError(f"the watchlist {name!r} has no target with that id")
    saved.connection.execute(alerts.delete().where(alerts.c.target == id_))
    saved.connection.execute(targets.delete().where(targets.c.id == id_))


def listed(saved: Watchlists, name: str) -> list[dict[str, Any]]:
    return list(map(shown, _of(saved, name)))


def shown(target: Row) -> dict[str, Any]:
    """No part of the URL is shown: a path or a host can be the secret."""
    names = "id", "service", "kinds", "spike_sources", "digest_at", "timezone", "failures", "error"
    retry = timestamp(int(target.retry_at)) if target.failures else None
    status = "failing" if target.failures else "ok"
    return {name: getattr(target, name) for name in names} | {"status": status, "retry_at": retry}


def last_digest(at: str, zone: str, now: float) -> float:
    """When a digest was last due."""
    here = ZoneInfo(zone)
    today = datetime.combine(datetime.fromtimestamp(now, here), time_of_day.fromisoformat(at), here)
    return (today if today.timestamp() <= now else today - timedelta(days=1)).timestamp()


def _of(saved: Watchlists, name: str) -> list[Row]:
    query = _OF_DESK.where(targets.c.watchlist == saved.get(name).key)
    return list(saved.connection.execute(query, {"desk": saved.desk}))
