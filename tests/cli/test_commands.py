import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from newsweave.store.database import Store

START = 1_394_438_400
REPORTS = [
    {"id": "a", "title": "Kestrel Motors recalls 40,000 vans over brakes", "published": START},
    {"id": "b", "title": "Brakes force Kestrel Motors to recall 40,000 vans", "published": START},
]


def test_ingest_reports_what_it_did_and_changes_nothing_the_second_time(newsweave):
    deletions = [{"action": "delete", "id": n} for n in range(5)]
    lines = "\n".join([*map(json.dumps, deletions + REPORTS), "{broken", json.dumps(REPORTS[0])])

    first = newsweave("ingest", "-", stdin=lines)
    assert first.stdout.startswith("2 taken, 5 deleted, 1 repeated, 1 rejected in ")
    assert first.stderr.startswith("rejected -, line 8: not valid JSON")
    updates = newsweave.export("updates")

    assert newsweave("ingest", "-", stdin=lines).stdout.startswith(
        "0 taken, 8 repeated, 1 rejected"
    )
    assert newsweave.export("updates") == updates
    [reject] = newsweave.export("rejects")
    assert (reject["origin"], reject["payload"]) == ({"file": "-", "line": 8}, "{broken")


def test_show_says_why_each_link_was_made(newsroom, newsweave):
    newsroom.feed(*REPORTS)
    item = newsroom.items()["a"]
    assert item["story"] in newsweave("stories").stdout

    story = newsweave("show", item["story"]).stdout
    assert item["event"] in story
    assert "Why: started the story" in story
    event = newsweave("show", item["event"]).stdout
    assert "Why: started the event" in event
    [joined] = [line for line in event.splitlines() if "Why: joined with probability" in line]
    assert all(word in joined for word in ("meaning", "kestrel", "0.0 hours apart"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ingest", "absent.jsonl"], "cannot read absent.jsonl"),
        (["ingest", "prose.txt"], "no record could be read"),
        (["ingest", "prose.txt", "--data", "prose.txt"], "cannot write to prose.txt"),
        (["ingest", "prose.txt", "--timezone", "Mars/Olympus"], "timezone"),
        (["ingest", "prose.txt", "--calibration", "prose.txt"], "cannot read the calibration"),
        (["ingest", "prose.txt", "--encoder", "acme/encoder"], "newsweave calibrate"),
        (["stories"], "there is no store"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_failure_names_its_cause(newsweave, tmp_path, arguments, cause):
    (tmp_path / "prose.txt").write_text("Dear desk,\nplease find nothing attached.\n")
    assert cause in newsweave(*arguments, fails=True).stderr


def test_an_unknown_id_is_a_failure(newsweave, tmp_path):
    with Store(tmp_path / "newsweave-data", writer=True):
        assert "no story, event or item" in newsweave("show", "e0", fails=True).stderr


def test_export_ends_quietly_when_its_reader_has_had_enough(newsroom, newsweave):
    newsroom.feed(*({"id": n, "title": "Long read", "text": "word " * 20_000} for n in range(9)))
    process = newsweave.start("export", "items")
    assert json.loads(process.stdout.readline())["title"] == "Long read"
    process.stdout.close()
    assert process.stderr.read() == ""


def on_a_terminal(folder, *arguments):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "newsweave", *arguments]
    env = os.environ | {"TERM": "xterm", "COLUMNS": "200"}
    with subprocess.Popen(command, cwd=folder, env=env, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        written = b""
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while chunk := os.read(ours, 1 << 16):
                written += chunk
    os.close(ours)
    assert process.returncode == 0, written
    return written.decode()


def test_escapes_and_markup_in_items_stay_text_on_a_terminal(newsweave, tmp_path):
    escapes = "\x1b]0;title\x07 \x1b[5m \x9b5m \u202e"
    title = "Ferry [blink]sinks[/blink] off Valdora [/] =CMD() :smile:"
    record = dict.fromkeys(("source", "text"), f"Herald {escapes}") | {"id": f"a{escapes}"}
    file = newsweave.write(
        [
            record | {"title": f"{title} &#27;[5m {escapes}"},
            record | {"id": 2, "date": f"1{escapes}"},
        ],
        f"items{escapes}.jsonl",
    )
    ingested = on_a_terminal(tmp_path, "ingest", file.name)
    [item] = newsweave.export("items")
    pages = [on_a_terminal(tmp_path, *each) for each in (["stories"], ["show", item["event"]])]

    assert all(word in ingested for word in ("Reading", "Linking", "rejected items"))
    assert all(title in page for page in pages)
    for output in ingested, *pages:
        assert not any(code in output for code in ("\x1b]", "\x07", "\x1b[5m", "\x9b", "\u202e"))


def test_a_terminal_without_an_alphabet_still_gets_the_front_page(newsweave):
    newsweave("ingest", newsweave.write([{"title": "Café reopens in Zürich after the flood"}]))
    assert "Caf? reopens" in newsweave("stories", env={"PYTHONIOENCODING": "ascii"}).stdout
