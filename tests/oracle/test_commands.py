import re

from newsweave.editing.relating import relate


def test_ingest_waits_for_verdicts_and_they_retrain_the_scorer(newsweave, labelled, llm_server):
    llm_server.script = labelled.knows
    quiet = {"NEWSWEAVE_SUMMARY_CALLS": "0"}
    newsweave("ingest", labelled.file, "--llm", llm_server.url, env=quiet)
    one, other = next(v["items"] for v in newsweave.export("verdicts") if v["same"])
    assert f"scripted said {one} and {other} are one" in " ".join(
        newsweave("show", one).stdout.split()
    )
    assert "Saved" in newsweave("oracle", "retrain").stdout
    assert (newsweave.folder / "newsweave-data/calibration.safetensors").exists()


def test_check_puts_corrections_to_the_model_too(newsroom, newsweave, labelled, llm_server):
    llm_server.script = labelled.knows
    newsroom.feed(*labelled.records)
    ids = labelled.records[0]["id"], labelled.records[-1]["id"]
    relate(newsroom.store, "default", ids, None)
    prices = {"NEWSWEAVE_LLM_PROMPT_PRICE": "1"}
    out = newsweave("oracle", "check", "--llm", llm_server.url, env=prices).stdout
    assert re.search(r"on 64 shipped +0\.[0-5]\d\d +1\.000", out)
    assert re.search(r"on 2 corrected +[\d.]+ +1\.000", out)
    assert re.search(r"kappa.*\n.*\npairs a second.*\n.*\ncost of 1,000 pairs +0\.0000", out)
    assert "On story links a yes counts +" in out


def test_check_needs_no_store_and_says_when_a_model_is_no_use(newsweave, llm_server):
    llm_server.script = lambda _: "yes"
    out = newsweave("oracle", "check", "--llm", llm_server.url).stdout
    assert re.search(r"kappa +\S+ +0\.000", out)
    assert "On event links it is not reliable" in out
    assert not (newsweave.folder / "newsweave-data").exists()


def test_correct_moves_an_item_and_names_what_is_wrong(newsweave, labelled):
    newsweave("ingest", labelled.file)
    assert "verdicts cover 0" in newsweave("oracle", "retrain", fails=True).stderr
    one, other = labelled.records[0]["id"], labelled.records[-1]["id"]
    out = newsweave("oracle", "correct", one, other, "same-story").stdout
    assert len(set(re.findall(r"story (\w+)", out))) == 1
    refused = newsweave("oracle", "correct", one, "nobody", "unrelated", fails=True)
    assert "no item with the id nobody" in refused.stderr
