import json


def test_the_command_searches_while_a_writer_holds_the_store(newsroom, newsweave, item):
    newsroom.feed(
        item("quake", "Earthquake shakes [bold]Chile[/bold]", source="Andes Post", stance=-1),
        *(item(n, "Harbour is closed", n) for n in range(230)),
    )
    found = newsweave("search", "chile -peru", "--stance", "-1").stdout
    assert "Earthquake shakes [bold]Chile[/bold]" in found
    assert "quake · Andes Post" in found
    found = newsweave("search", "Chilean quake", "--by", "meaning", "--what", "stories").stdout
    assert newsroom.items()["quake"]["story"] in found
    lines = newsweave("search", "harbour", "--format", "json", "--limit", 210).stdout.splitlines()
    assert len({json.loads(line)["id"] for line in lines}) == 210


def test_the_command_says_why_it_has_no_results(newsroom, newsweave):
    nothing = newsweave("search", "volcano", "--by", "meaning")
    assert (nothing.stdout, nothing.stderr) == ("", "Nothing matches in the desk 'default'.\n")
    assert "no words" in newsweave("search", "*", fails=True).stderr
    assert "source" in newsweave("search", "a", "--source", "x" * 300, fails=True).stderr
