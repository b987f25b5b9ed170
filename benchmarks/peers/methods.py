"""The usual ways to group a stream of texts. Each takes records in time order.

Imports are inside the functions, since a peer is charged for starting only what it uses.
"""

from datetime import datetime
from functools import cache

import numpy as np

HOUR = 3600
OUTLIER_LIKENESS = 0.5


def texts(records: list[dict]) -> list[str]:
    return [f"{each.get('title') or ''} {each.get('text') or ''}".strip() for each in records]


def times(records: list[dict]) -> list[float]:
    return [datetime.fromisoformat(each["published"]).timestamp() for each in records]


@cache
def encoder():
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")


def embed(records: list[dict]) -> np.ndarray:
    return encoder().encode(texts(records), batch_size=32, normalize_embeddings=True)


def single_pass(records: list[dict], vectors: np.ndarray, threshold: float, hours: float) -> list:
    """Each item joins the nearest centroid that had an item within `hours`, or starts one."""
    sums, centroids = np.zeros_like(vectors), np.zeros_like(vectors)
    seen, count, groups = np.zeros(len(records)), 0, []
    for time, vector in zip(times(records), vectors, strict=True):
        likeness = np.where(seen[:count] >= time - hours * HOUR, centroids[:count] @ vector, -1)
        if count and likeness.max() >= threshold:
            group = int(likeness.argmax())
        else:
            group, count = count, count + 1
        sums[group] += vector
        centroids[group] = sums[group] / np.linalg.norm(sums[group])
        seen[group] = time
        groups.append(group)
    return groups


def bertopic(records: list[dict], vectors: np.ndarray, neighbours: int, smallest: int) -> list:
    """It sees the whole set at once, and no times."""
    from bertopic import BERTopic
    from umap import UMAP

    # BERTopic's own UMAP, but for the neighbours. A seed would hold it to one core.
    reducer = UMAP(n_neighbors=neighbours, n_components=5, min_dist=0.0, metric="cosine")
    model = BERTopic(embedding_model=encoder(), umap_model=reducer, min_topic_size=smallest)
    topics, _ = model.fit_transform(documents := texts(records), vectors)
    if min(topics) < 0 <= max(topics):
        topics = model.reduce_outliers(
            documents, topics, strategy="embeddings", embeddings=vectors, threshold=OUTLIER_LIKENESS
        )
    # What is still an outlier stands alone, as one group of them would score far worse.
    return [int(topic) if topic >= 0 else -1 - at for at, topic in enumerate(topics)]


def textclust(records: list[dict], _: None, radius: float, hours: float) -> list:
    """A group's weight halves in `hours`, and a lone item is dropped after that long."""
    from river.cluster import TextClust
    from river.feature_extraction import BagOfWords
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    words = BagOfWords(stop_words=set(ENGLISH_STOP_WORDS))
    fading = {"real_time_fading": True, "fading_factor": 1 / hours, "tgap": hours}
    model = TextClust(radius=radius, auto_merge=False, **fading)
    # `learn_one` does not say where an item went, and `predict_one` would search a second time.
    search, groups = model._get_closest_mc, []

    def noting(arrival, *others):
        nearest, distance = search(arrival, *others)
        groups[-1] = arrival.id if nearest is None else nearest
        return nearest, distance

    model._get_closest_mc = noting
    for at, (text, time) in enumerate(zip(texts(records), times(records), strict=True)):
        groups.append(-1 - at)
        model.learn_one(words.transform_one(text), t=time / HOUR)
    return groups
