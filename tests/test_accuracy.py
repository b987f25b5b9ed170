"""The shipped weights on small invented streams that are no part of their training."""

import json
from collections import defaultdict
from pathlib import Path

import pytest

import newsweave as package
from newsweave.calibration.labels import Label, read_labels
from newsweave.calibration.scoring import b_cubed
from newsweave.reading.items import Reading
from newsweave_models.encoders import catalogue

FIXTURES = Path(__file__).parent / "fixtures"
HARBOUR, LANGUAGES = FIXTURES / "harbour", FIXTURES / "languages"
SAMPLE = Path(package.__file__).parent / "sample"


def records(folder):
    lines = (folder / "items.jsonl").read_text("utf-8").splitlines()
    return sorted(map(json.loads, lines), key=lambda record: record["published"])


def scores(items, folder):
    found = {item["id"]: Label(item["event"], item["story"]) for item in items}
    labels = read_labels(folder / "labels.tsv", Reading())
    return b_cubed(found, labels, "event"), b_cubed(found, labels, "story")


@pytest.fixture
def ingested(newsweave, downloaded):
    def ingest(folder, encoder):
        if model := catalogue.choose(encoder).model:
            downloaded(model)
        newsweave("ingest", folder / "items.jsonl", "--encoder", encoder)
        return newsweave.export("items")

    return ingest


@pytest.mark.parametrize("batch", [1, 512])
@pytest.mark.parametrize("folder", [HARBOUR, SAMPLE], ids=["harbour", "sample"])
def test_days_of_news_become_the_expected_events_and_stories(desk, folder, batch):
    desk.feed(*records(folder), batch=batch)
    event, story = scores(desk.export("items"), folder)
    assert event > 0.8
    assert story > 0.8


def test_a_story_reads_in_order_and_quotes_the_items_that_it_cites(desk):
    desk.feed(*records(HARBOUR))
    items, events = desk.items(), {event["id"]: event for event in desk.export("events")}
    story = max(desk.export("stories"), key=lambda story: story["size"])
    timeline = [events[id_] for id_ in story["events"]]
    assert len(timeline) >= 3
    assert [event["first"] for event in timeline] == sorted(event["first"] for event in timeline)
    for group in story, *timeline:
        assert group["summary"]
        for sentence in *group["summary"], group["latest"]:
            origin = items[sentence["items"][0]]
            assert origin["story"] == story["id"]
            assert sentence["text"] in f"{origin['title']} {origin['text']}"


def test_the_english_transformer_has_a_calibration_of_its_own(ingested):
    assert min(scores(ingested(HARBOUR, "minilm"), HARBOUR)) > 0.8


def test_the_multilingual_encoder_groups_one_event_across_languages(ingested):
    assert min(scores(ingested(LANGUAGES, "multilingual"), LANGUAGES)) > 0.9


@pytest.mark.parametrize("encoder", [choice.name for choice in catalogue.SUPPORTED])
def test_unrelated_articles_are_not_merged_for_sharing_a_language(ingested, encoder):
    stories = defaultdict(list)
    for item in ingested(FIXTURES / "unrelated", encoder):
        stories[item["story"]].append(item["language"])
    assert all(len(set(languages)) == len(languages) for languages in stories.values())
    # Understanding the languages, an encoder can be misled by a shared subject.
    assert len(stories) >= (61 if encoder == "multilingual" else 64)
