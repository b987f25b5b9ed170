import pytest
from prometheus_client import REGISTRY

from newsweave.api.census import Census
from newsweave.monitoring import metrics
from newsweave.settings import Settings
from newsweave.store import outbox, webhooks


def value(name, **labels):
    return REGISTRY.get_sample_value(f"newsweave_{name}", labels)


def test_unsent_updates_are_those_past_the_outbox_on_every_desk(newsroom):
    topic = "census.timeline-updates"
    census = Census(Settings(), newsroom.store)
    census.relayed_to = topic
    for desk in "one", "two":
        newsroom.feed({"title": "Ferry strike closes the port of Varne"}, desk=desk)
    with newsroom.views("one") as views:
        each = views.seq()
    census.take()
    assert value("unsent_updates", topic=topic) == 2 * each > 0
    outbox.sent(newsroom.store, topic, "one", each)
    census.take()
    assert value("unsent_updates", topic=topic) == each


def test_a_webhook_that_is_removed_is_no_longer_counted(newsroom):
    census = Census(Settings(), newsroom.store)
    hook = webhooks.Webhook("w", "default", "https://hooks.example", "", None, 0, failures=3)
    webhooks.add(newsroom.store, hook)
    census.take()
    assert value("webhooks", status="failing") == 1
    webhooks.remove(newsroom.store, "default", "w")
    census.take()
    assert value("webhooks", status="failing") == 0


def test_a_batch_that_fails_counts_as_a_failure_and_not_as_records():
    with pytest.raises(KeyError), metrics.stage("doomed", 5):
        raise KeyError
    assert value("stage_failures_total", stage="doomed") == 1
    assert not value("stage_records_total", stage="doomed")
