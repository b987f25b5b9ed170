import json
import shutil
from pathlib import Path

import pytest

from newsweave.calibration.labels import Label, read_labels
from newsweave.calibration.scoring import b_cubed
from newsweave.reading.items import Reading
from newsweave_models.encoders import catalogue

HARBOUR = Path(__file__).parents[1] / "fixtures" / "harbour"
ITEMS = HARBOUR / "items.jsonl"
MINILM = catalogue.choose("minilm").model


def test_training_on_own_labels_moves_the_grouping_towards_them(newsweave, tmp_path):
    # This newsroom wants each whole story to be one event, as far as time allows.
    stories = read_labels(HARBOUR / "labels.tsv", Reading())
    records, labels = [], {}
    for year in range(2000, 2020):
        for record in map(json.loads, ITEMS.read_text("utf-8").splitlines()):
            id_, story = f"{year}-{record['id']}", f"{year}-{stories[record['id']].story}"
            records.append(record | {"id": id_, "published": f"{year}{record['published'][4:]}"})
            labels[id_] = Label(story, story)
    file = newsweave.write(records)
    rows = "".join(f"{id_};{label.event};{label.story}\r\n" for id_, label in labels.items())
    (tmp_path / "labels.csv").write_text(f"ID;Event;Story\r\n{rows}", "utf-8-sig")

    def score(data):
        newsweave("ingest", file, "--data", data)
        items = newsweave.export("items", "--data", data)
        return b_cubed({i["id"]: Label(i["event"], i["story"]) for i in items}, labels, "event")

    newsweave("calibrate", file, "--labels", "labels.csv", "--data", "own")
    assert score("own") > score("shipped")


@pytest.mark.parametrize(
    ("labels", "cause"),
    [("id,story\nnobody,a\n", "only 0 ids"), ("id,story\n1,a\n1,b\n", "line 3"), ("a,b\n", "`id`")],
)
def test_unusable_labels_are_named_and_nothing_is_saved(newsweave, tmp_path, labels, cause):
    (tmp_path / "labels.csv").write_text(labels)
    assert cause in newsweave("calibrate", ITEMS, "--labels", "labels.csv", fails=True).stderr
    assert not list(tmp_path.rglob("*.safetensors"))


def test_another_encoder_works_once_it_is_calibrated(newsweave, downloaded, tmp_path):
    shutil.copytree(downloaded(MINILM), tmp_path / "own")
    (tmp_path / "own/1_Pooling/config.json").write_text(json.dumps({"pooling_mode": "cls"}))
    refusal = newsweave("ingest", ITEMS, "--encoder", "own", fails=True).stderr
    assert "newsweave calibrate" in refusal
    newsweave("calibrate", ITEMS, "--encoder", "own")
    newsweave("ingest", ITEMS)
    assert 3 < len(newsweave.export("stories")) < 30
    assert (
        "has vectors from" in newsweave("ingest", ITEMS, "--encoder", "static", fails=True).stderr
    )


def test_a_store_never_mixes_vectors(newsweave, downloaded):
    downloaded(MINILM)
    newsweave("ingest", ITEMS)
    more = newsweave.write([{"title": "Ferry timetable changes in spring"}])
    assert "static" in newsweave("ingest", more, "--encoder", "minilm", fails=True).stderr
    assert len(newsweave.export("items")) == 47


def test_fetched_models_work_offline(newsweave, downloaded, tmp_path):
    downloaded(MINILM)
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    ingest = ("ingest", ITEMS, "--encoder", "minilm", "--models", "models")
    assert "models fetch" in newsweave(*ingest, env=offline, fails=True).stderr
    newsweave("models", "fetch", "models", "--encoder", "minilm")
    assert "47 taken" in newsweave(*ingest, env=offline).stdout
