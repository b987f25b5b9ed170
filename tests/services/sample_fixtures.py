"""The sample, for any test. pyproject.toml loads this module as a plugin."""

import json
from pathlib import Path

import pytest

import newsweave as package
from newsweave.calibration.labels import Label, read_labels
from newsweave.calibration.scoring import b_cubed
from newsweave.reading.items import Reading
from newsweave_models.oracle import probes

SAMPLE = Path(package.__file__).parent / "sample"


class Sample:
    """The sample, and a model that knows its labels and the shipped probes."""

    def __init__(self, folder=SAMPLE):
        self.file = folder / "items.jsonl"
        self.records = sorted(
            map(json.loads, self.file.read_text("utf-8").splitlines()), key=lambda r: r["published"]
        )
        self.labels = read_labels(folder / "labels.tsv", Reading())
        self.probes = {str(probe.prompt.messages): probe.same for probe in probes.shipped()}

    def knows(self, messages):
        if (same := self.probes.get(str(messages))) is None:
            level = "event" if "same event" in messages[0]["content"] else "story"
            ids = [self.id_of(side["text"]) for side in json.loads(messages[1]["content"]).values()]
            one, other = (getattr(self.labels.get(id_, Label()), level) for id_ in ids)
            same = one is not None and one == other
        return "Yes." if same else "No."

    def id_of(self, text):
        starts = ((r["id"], (r.get("title") or r["text"])[:40]) for r in self.records)
        return next((id_ for id_, start in starts if text.startswith(start)), None)

    def score(self, items, level):
        found = {item["id"]: Label(item["event"], item["story"]) for item in items}
        return b_cubed(found, self.labels, level)


@pytest.fixture(scope="session")
def labelled():
    return Sample()


@pytest.fixture(scope="session")
def fragmented():
    """Labelled news whose stories the linker by itself leaves in pieces."""
    return Sample(Path(__file__).parents[1] / "fixtures/harbour")
