"""Writes TREC qrels, whose fields are told apart by white space alone."""

import gzip
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from newsweave import outputs
from newsweave.judging.files import Row
from newsweave_models.relevance.pairs import Pair


def write_qrels(path: Path, rows: Sequence[Row], labels: Mapping[Pair, int | None]) -> int:
    """Leaves out the pairs that have no label, and says how many ids it had to escape."""
    queries, docs = _escaped(r.query_id for r in rows), _escaped(r.doc_id for r in rows)
    content = "".join(
        f"{queries.get(query_id, query_id)} 0 {docs.get(doc_id, doc_id)} {label}\n"
        for query_id, doc_id, pair, _ in rows
        if (label := labels.get(pair)) is not None
    ).encode()
    # `ir_measures` goes by the name.
    packed = gzip.compress(content, mtime=0) if path.suffix == ".gz" else content
    outputs.replace(path.resolve(), packed)
    return len(queries) + len(docs)


def _escaped(ids: Iterable[str]) -> dict[str, str]:
    """New names for the ids that need them. No two ids come out the same."""
    taken, names = set(ids), {}
    for id_ in sorted(taken):
        name = "".join(
            each if each.isprintable() and each != " " else quote(each, errors="surrogatepass")
            for each in id_
        )
        if name != id_:
            while name in taken:
                name = name.replace("%", "%25")
            taken.add(name)
            names[id_] = name
    return names
