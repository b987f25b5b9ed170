"""Counts the writer's calls, times the search for disputes, and tries the checker on real text.

python benchmarks/summaries.py DATA
"""

import argparse
import json
import random
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from newsweave.batching import batches
from newsweave.embedded import open_pipeline
from newsweave.inference.opening import open_chat
from newsweave.reading.files import read_files
from newsweave.service.chores import finish
from newsweave.settings import Settings
from newsweave.store.database import Store
from newsweave.store.views import Views
from newsweave.timelines import events, stories, upkeep
from newsweave.timelines.writer import Writer
from newsweave_models.summaries.checking import fault
from newsweave_models.summaries.sentences import is_prose, split_sentences

sys.path.insert(0, str(Path(__file__).parents[1] / "deploy"))
from servers.llm import ScriptedLlm

SPOILED = {
    "a number": r"(?<= )\d+(?=[ ,.])",
    "a name": r"(?<=[a-z] )[A-Z][a-z]{3,}\b",
    "a weekday": r"\b[A-Z][a-z]{2,5}day\b",
}


def quoting(messages: list[dict]) -> str:
    lines = [each["report"].partition("\n")[0] for each in json.loads(messages[-1]["content"])]
    return f"Headline: {lines[0]} [1]\nSummary: {lines[0]} [1]\nNew: {lines[-1]} [{len(lines)}]"


def in_order(data: Path, name: str) -> list:
    file = data / "stories" / name / "items.jsonl.xz"
    records = read_files([file], Settings().reading, lambda _: None)
    return sorted(records, key=lambda item: (item.published, item.id))


def stream(items: list, live: bool) -> None:
    """Live, the writer catches up after every batch. Otherwise it starts at the end."""
    spent = Counter()

    def timed(module, name, account):
        function = getattr(module, name)

        def wrapper(*arguments):
            started = time.thread_time()
            result = function(*arguments)
            spent[account] += time.thread_time() - started
            return result

        return patch.object(module, name, wrapper)

    with tempfile.TemporaryDirectory() as scratch, ScriptedLlm(quoting) as server:
        settings = Settings(data=Path(scratch), llm=[server.url], llm_model="scripted")
        with (
            Store.open(settings, writer=True) as store,
            open_pipeline(settings, store) as pipeline,
            open_chat(settings, store) as chat,
        ):
            writer = [Writer(store, chat, settings.summary_calls)]
            for batch in batches(items):
                with (
                    timed(events, "with_figures", "disputes"),
                    timed(upkeep, "_credited", "disputes"),
                    timed(stories, "story_disputes", "disputes"),
                    timed(pipeline, "process", "all"),
                ):
                    pipeline.process(batch, settings.desk)
                finish(writer, [settings.desk] if live else [])
            finish(writer, [settings.desk])
            with store.reading() as connection:
                front = Views(connection, settings.desk).front_page(20)
        print(
            f"{'live' if live else 'at the end':10}  {len(server.chats) / len(items):.3f} calls an "
            f"item, {sum(bool(story['written']) for story in front)} of the top 20 stories written,"
            f" disputes take {spent['disputes'] / spent['all']:.1%} of the pipeline's CPU time"
        )


def checker(items: list) -> None:
    """Each article's own sentences, and the same with one word from another article."""
    chance, tried, passed = random.Random(1), Counter(), Counter()
    texts = [item.text[:700] for item in items]
    stock = {kind: re.findall(pattern, " ".join(texts)) for kind, pattern in SPOILED.items()}
    for text in texts:
        for sentence in filter(is_prose, split_sentences(text)):
            versions = {"nothing": sentence}
            for kind, pattern in SPOILED.items():
                other = chance.choice(stock[kind])
                if (spoiled := re.sub(pattern, other, sentence, count=1)) != sentence:
                    versions[kind] = spoiled
            for kind, version in versions.items():
                tried[kind] += 1
                passed[kind] += fault(version, [text]) is None
    for kind, count in tried.items():
        print(f"with {kind} swapped, {passed[kind]} of {count} sentences pass")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has stories/")
    data = parser.parse_args().data
    checker(in_order(data, "three-sides-dev"))
    headlines = in_order(data, "headlines-dev")
    for live in False, True:
        stream(headlines, live)


if __name__ == "__main__":
    main()
