"""Chooses each peer's parameters for each kind of text, on part of Newsweave's training data.

cd benchmarks && python -m peers.tuning DATA [PEER...]
"""

import argparse
import json
from itertools import product
from pathlib import Path

import public

from newsweave.calibration.labels import Label
from newsweave.calibration.scoring import b_cubed
from peers import CHOSEN, methods

PARTS = {
    # The whole of 16 April 2014, and the first half of each small set.
    "headlines": ("headlines-train", slice(10_983, 14_890)),
    "posts": ("live-tweets-dev", slice(694)),
    "articles": ("three-sides-dev", slice(365)),
}
GRIDS = {
    "single_pass": {"threshold": (0.3, 0.35, 0.4, 0.5, 0.6, 0.7), "hours": (0.5, 1, 3, 6, 12, 24)},
    "textclust": {"radius": (0.5, 0.6, 0.7, 0.8, 0.9), "hours": (0.25, 0.5, 1, 3, 12)},
    "bertopic": {"neighbours": (5, 15), "smallest": (2, 5, 10, 20, 40)},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has stories/")
    parser.add_argument("peers", nargs="*", default=list(GRIDS))
    options = parser.parse_args()
    chosen = json.loads(CHOSEN.read_text()) if CHOSEN.exists() else {}
    for kind, (name, part) in PARTS.items():
        dataset, level = public.load(options.data, name), public.SCORED_ON.get(name, "story")
        records = [public.record(item) for item in dataset.items[part]]
        vectors = None if options.peers == ["textclust"] else methods.embed(records)
        for peer in options.peers:
            tried = []
            for values in product(*GRIDS[peer].values()):
                parameters = dict(zip(GRIDS[peer], values, strict=True))
                groups = getattr(methods, peer)(records, vectors, **parameters)
                found = {r["id"]: Label(g, g) for r, g in zip(records, groups, strict=True)}
                tried.append((b_cubed(found, dataset.labels, level), parameters))
                print(f"{kind:9} {peer:11} {tried[-1][0]:.3f} {parameters}", flush=True)
            chosen.setdefault(peer, {})[kind] = max(tried, key=lambda each: each[0])[1]
    CHOSEN.write_text(json.dumps(chosen, indent=2) + "\n")


if __name__ == "__main__":
    main()
