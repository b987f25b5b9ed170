"""Turns one decoded record, from any transport, into a query. Nothing else of it is kept."""

import re
from collections.abc import Iterator

import orjson

from newsweave.errors import RecordError
from newsweave.queries.logs import read_log
from newsweave.reading.fields import Names
from newsweave.reading.forms import Form
from newsweave.reading.items import MAX_CLOCK_SKEW_SECONDS, Reading, an_object
from newsweave.reading.labels import label
from newsweave.reading.raw import storable
from newsweave.reading.tables import Columns
from newsweave.reading.text import composed, without_controls
from newsweave.reading.times import DateOrder, parse_time
from newsweave.records import Query, Reject

MOST_CHARACTERS = 500
MOST_COUNT = 10**12
_MOST_TOTALS = 2_000_000

NAMES = Names(
    {
        "text": """query queries searchquery querytext querystring searchterm searchterms
            searchkeyword searchphrase topqueries keyword keywords term terms phrase search q""",
        "time": "timestamp datetime querytime searchedat createdat ts date day",
        "count": """counts querycount searches searchcount totalsearches totaluniquesearches
            frequency freq occurrences impressions volume searchvolume eventcount hits total n""",
        "desk": "",
    },
    time="time",
)
_WHOLE = re.compile(r"(\d{1,3}(?:[,. \xa0\u202f'’]\d{3})+|\d{1,15})(?:[.,]00?)?")
# R writes 100000 so.
_EXPONENT = re.compile(r"\d(?:\.\d+)?[eE]\+?[01]?\d")
_TOTALS = ("total", "totals", "grand total")


def parse_query(
    raw: object, reading: Reading, now: int, orders_seen: set[DateOrder] | None = None
) -> Query:
    record = NAMES.standard(an_object(raw))
    query = Query(reading.desk, _text(record.get("text")), now, dated=False)
    if "desk" in record:
        query.desk = label(record["desk"]) or reading.desk
    if (count := record.get("count")) is not None:
        query.count = _count(count)
    if (value := record.get("time")) is not None:
        time = parse_time(value, reading.timezone, reading.date_order, orders_seen)
        if time is not None and time <= now + MAX_CLOCK_SKEW_SECONDS:
            query.time, query.dated = time, True
    return query


def _text(value: object) -> str:
    text = str(value) if type(value) in (str, int) else ""
    if not text.isprintable():
        text = storable(without_controls(" ".join(text.split())))
    if not (text := " ".join(composed(text.lower()).split())):
        raise RecordError("the query has no `text`")
    if len(text) > MOST_CHARACTERS:
        raise RecordError(f"the query is longer than the limit of {MOST_CHARACTERS} characters")
    return text


def _count(value: object) -> int:
    if not (text := str(value).strip()):
        return 1
    if _EXPONENT.fullmatch(text):
        text = f"{float(text):.2f}"
    if not (match := _WHOLE.fullmatch(text)) or len(text) > 20:
        raise RecordError("`count` must be a whole number")
    # A report that rounds down still lists only what someone searched for.
    return min(max(1, int(re.sub(r"\D", "", match[1]))), MOST_COUNT)


def _own_fields(raw: object) -> str:
    """Of a record that could not be taken apart, any part may be a reader's id."""
    fields = NAMES.standard(raw) if isinstance(raw, dict) else {}
    kept = {
        name: storable(str(value)[: MOST_CHARACTERS + 1])
        for name, value in fields.items()
        if isinstance(value, str | int)
    }
    return orjson.dumps(kept).decode() if kept else ""


def _running_totals(records: Iterator[Query | Reject]) -> Iterator[Query | Reject]:
    """The store keeps the largest count of a text and time. So repeats in one file add up.

    A report's row of totals is left out.
    """
    totals: dict[int, int] = {}
    rows = sum_ = 0
    for one in records:
        if isinstance(one, Query):
            # Someone may have searched for "total", but hardly as often as for all else together.
            if one.text in _TOTALS and one.count == sum_ > rows > 1:
                continue
            rows, sum_ = rows + 1, sum_ + one.count
            if len(totals) >= _MOST_TOTALS:
                totals.clear()
            same = hash((one.desk, one.text, one.dated and one.time))
            totals[same] = one.count = min(one.count + totals.get(same, 0), MOST_COUNT)
        yield one


def _rate(names: list[str]) -> tuple[int, bool]:
    found = NAMES.fields(names)
    return len(found), "text" in found


QUERIES = Form(
    "queries",
    parse_query,
    Columns(_rate, "a `query` column", read_log),
    keepable=_own_fields,
    together=_running_totals,
)
