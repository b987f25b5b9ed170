"""Events on a Qdrant server, which a desk's linker and its standbys share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from qdrant_client import QdrantClient
from qdrant_client import models as qdrant

from newsweave.errors import InputError, OutageError, StoreError
from newsweave.index.protocol import Window, event_id, on_grid, point_id, points
from newsweave.keys import key
from newsweave.linking.archive import Archive
from newsweave.linking.nodes import Node
from newsweave_models.arrays import Floats

TIMEOUT_SECONDS = 10
_VECTORS_A_REQUEST = 256
"""A server takes 32 MB by default, and JSON spends about 20 bytes on a dimension."""
_INDEXED = {
    "desk": qdrant.PayloadSchemaType.KEYWORD,
    "first": qdrant.PayloadSchemaType.FLOAT,
    "last": qdrant.PayloadSchemaType.FLOAT,
    "seq": qdrant.PayloadSchemaType.INTEGER,
}
_REFUSALS = (400, 401, 403)
_EXACT = qdrant.SearchParams(exact=True)


def connect(url: str, api_key: str | None) -> QdrantClient:
    """Makes no request, so a worker can start while the server is down."""
    try:
        if url.startswith(("http://", "https://")):
            return QdrantClient(
                url=url, api_key=api_key, timeout=TIMEOUT_SECONDS, check_compatibility=False
            )
    except ValueError:
        pass
    raise InputError("the qdrant setting must look like http://HOST:6333 or https://HOST:6333")


class ServerIndex:
    """A desk's watermark is one more point. It has no times, so no search finds it."""

    whole = True

    def __init__(self, client: QdrantClient, collection: str, dimensions: int) -> None:
        self._client = client
        self._collection = collection
        self._dimensions = dimensions

    def watermark(self, desk: str) -> int | None:
        with _failures():
            try:
                found = self._client.retrieve(self._collection, [_mark_id(desk)])
            except Exception:
                if self._client.collection_exists(self._collection):
                    raise
                return None
            return (found[0].payload or {}).get("seq") if found else None

    def clear(self, desk: str) -> None:
        with _failures():
            self._prepare()
            self._client.delete(self._collection, qdrant.Filter(must=[_in_desk(desk)]))
            mark = qdrant.PointStruct(
                id=_mark_id(desk), vector=[0.0] * self._dimensions, payload={"desk": desk, "seq": 0}
            )
            self._client.upsert(self._collection, [mark])

    def put(self, desk: str, events: Sequence[Node]) -> None:
        for start in range(0, len(events), _VECTORS_A_REQUEST):
            some = points(desk, events[start : start + _VECTORS_A_REQUEST])
            ids, vectors, payloads = map(list, zip(*some, strict=True))
            batch = qdrant.Batch(
                ids=ids, vectors=[each.tolist() for each in vectors], payloads=payloads
            )
            with _failures():
                self._client.upsert(self._collection, batch)

    def remove(self, events: Sequence[str]) -> None:
        if events:
            with _failures():
                self._client.delete(self._collection, [point_id(id_) for id_ in events])

    def mark(self, desk: str, since: int, until: int) -> None:
        reached = qdrant.FieldCondition(key="seq", range=qdrant.Range(gte=since))
        its = qdrant.Filter(must=[qdrant.HasIdCondition(has_id=[_mark_id(desk)]), reached])
        with _failures():
            self._client.set_payload(self._collection, {"seq": until}, its)

    def fill(self, archive: Archive, windows: Sequence[Window]) -> None:
        """It outlasts the workers, so it keeps every event."""

    def search(
        self, desk: str, probes: Floats, windows: Sequence[Window], limit: int
    ) -> list[list[str]]:
        # The server runs neighbouring queries that have one filter as one search.
        ordered = [
            (row, overlapping)
            for window, rows in on_grid(windows).items()
            for overlapping in [_overlapping(desk, window)]
            for row in rows
        ]
        hits: list[list[str]] = [[] for _ in windows]
        for start in range(0, len(ordered), _VECTORS_A_REQUEST):
            some = ordered[start : start + _VECTORS_A_REQUEST]
            queries = [
                qdrant.QueryRequest(
                    query=qdrant.NearestQuery(nearest=probes[row].tolist()),
                    filter=overlapping,
                    params=_EXACT,
                    limit=limit,
                    with_payload=False,
                )
                for row, overlapping in some
            ]
            with _failures():
                found = self._client.query_batch_points(self._collection, queries)
            for (row, _), response in zip(some, found, strict=True):
                hits[row] = [event_id(point.id) for point in response.points]
        return hits

    def _prepare(self) -> None:
        if not self._client.collection_exists(self._collection):
            try:
                self._client.create_collection(
                    self._collection,
                    qdrant.VectorParams(size=self._dimensions, distance=qdrant.Distance.DOT),
                    # Search is exact, so the server need build no graph.
                    hnsw_config=qdrant.HnswConfigDiff(m=0),
                )
            except Exception:
                # Another desk's linker may have been quicker.
                if not self._client.collection_exists(self._collection):
                    raise
        indexed = self._client.get_collection(self._collection).payload_schema
        for field in sorted(_INDEXED.keys() - indexed.keys()):
            self._client.create_payload_index(self._collection, field, _INDEXED[field])


@contextmanager
def _failures() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The client's errors have no one base.
        cause = " ".join(str(error).split())[:300] or type(error).__name__
        # An answer such as 401 will be the same next time.
        kind = StoreError if getattr(error, "status_code", 0) in _REFUSALS else OutageError
        raise kind(f"cannot use the Qdrant server: {cause}") from error


def _mark_id(desk: str) -> int:
    """Above every event's."""
    return 1 << 60 | key(desk)


def _in_desk(desk: str) -> qdrant.FieldCondition:
    return qdrant.FieldCondition(key="desk", match=qdrant.MatchValue(value=desk))


def _overlapping(desk: str, window: Window) -> qdrant.Filter:
    return qdrant.Filter(
        must=[
            _in_desk(desk),
            qdrant.FieldCondition(key="last", range=qdrant.Range(gte=window[0])),
            qdrant.FieldCondition(key="first", range=qdrant.Range(lte=window[1])),
        ]
    )
