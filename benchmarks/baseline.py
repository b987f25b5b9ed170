"""The usual stack: sentence-transformers, then single-pass centroid clustering in memory.

python benchmarks/baseline.py ITEMS.jsonl.xz > groups.jsonl
"""

import json
import lzma
import sys
from datetime import datetime

import numpy as np
from sentence_transformers import SentenceTransformer

THRESHOLD = 0.4
WINDOW = 24 * 3600


def main() -> None:
    with lzma.open(sys.argv[1]) as file:
        items = sorted(map(json.loads, file), key=lambda item: (item["published"], item["id"]))
    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    texts = [f"{item.get('title', '')} {item.get('text', '')}".strip() for item in items]
    vectors = model.encode(texts, batch_size=32, normalize_embeddings=True)

    sums, centroids = np.zeros_like(vectors), np.zeros_like(vectors)
    seen, count = np.zeros(len(items)), 0
    for item, vector in zip(items, vectors, strict=True):
        time = datetime.fromisoformat(item["published"]).timestamp()
        likeness = np.where(seen[:count] >= time - WINDOW, centroids[:count] @ vector, -1)
        if count and likeness.max() >= THRESHOLD:
            group = int(likeness.argmax())
        else:
            group, count = count, count + 1
        sums[group] += vector
        centroids[group] = sums[group] / np.linalg.norm(sums[group])
        seen[group] = time
        print(json.dumps({"id": item["id"], "event": group, "story": group}))


if __name__ == "__main__":
    main()
