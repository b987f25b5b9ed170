"""What is kept of a feed between polls and across restarts. It holds no text and no credentials."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, Self, TypeVar

from newsweave.reading.identity import digest
from newsweave.records import Item, Record, Reject, timestamp

# Entries come back: a front page reorders, and two caches of one feed disagree for a while.
DEPARTED_ENTRIES = 300
# 64 bits, among the few hundred entries of one feed.
_MARK_CHARS = 16

_T = TypeVar("_T")


@dataclass(slots=True)
class Health:
    id: str
    url: str
    title: str | None = None
    listed: bool = True
    """False for a feed that an earlier run polled and this one does not."""
    full_text: bool = False
    last_poll: float | None = None
    last_success: float | None = None
    last_status: int | None = None
    last_error: str | None = None
    last_error_at: float | None = None
    failures: int = 0
    entries: int = 0
    full_texts: int = 0
    last_page_error: str | None = None
    next_poll: float | None = None

    def report(self) -> dict[str, Any]:
        report = asdict(self)
        del report["listed"]
        for name in ("last_poll", "last_success", "last_error_at", "next_poll"):
            report[name] = report[name] and timestamp(int(report[name]))
        status = "failing" if self.failures else "ok" if self.last_success else "waiting"
        return report | {"status": status}


@dataclass(slots=True)
class State:
    health: Health
    asked: float = 0
    """The seconds that the server last asked us to wait."""
    ttl: int = 0
    validators: dict[str, str] = field(default_factory=dict)
    """The headers that make the next request conditional."""
    body: str = ""
    """A mark of the last body, which spares parsing a feed whose server has no validators."""
    seen: list[str] = field(default_factory=list)
    """A mark of each record that was submitted."""
    pages: dict[str, str] = field(default_factory=dict)
    """For each page that has had its turn, a mark of its full text, or "" if it gave none."""

    @classmethod
    def of(cls, saved: dict[str, Any]) -> Self:
        fields: dict[str, Any] = {**saved, "health": Health(**saved["health"])}
        return cls(**fields)


def mark(*parts: object) -> str:
    return digest(*parts)[:_MARK_CHARS]


def record_mark(record: Record) -> str:
    if isinstance(record, Reject):
        # Not its origin, since an entry moves down its feed.
        return mark(record.reason, record.payload)
    return mark(record.id, record.version if isinstance(record, Item) else None)


def recent(old: Iterable[_T], current: Iterable[_T]) -> list[_T]:
    """All that are in the feed now, after the last few that have left it."""
    present = dict.fromkeys(current)
    return [each for each in old if each not in present][-DEPARTED_ENTRIES:] + list(present)
