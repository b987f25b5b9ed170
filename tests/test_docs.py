"""What the docs tell a user to type, or to follow, is there."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from newsweave.cli import app
from newsweave.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
SAMPLE = ROOT / "streams/newsweave/sample/items.jsonl"
NEEDS_MORE = re.compile(
    r"\b(?:run|worker|replay)\b|--llm|--kafka|://|\s[A-Z]{2,}(?<!OR)(?<!NOT)\b(?!')"
)
"""A server, a log, or an id that only an earlier command can give."""

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    found = re.findall(r"^```(?:sh|console)\n(.*?)^```", page.read_text(), re.M | re.S)
    return "".join(found).replace("\\\n", " ").splitlines()


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def arguments(line):
    words = shlex.split(line.partition("newsweave ")[2], comments=True)
    ends = [at for at, word in enumerate(words) if word in (">", "<", "|", "&", "&&")]
    return words[: min(ends, default=None)]


@every_page
def test_commands_and_their_options_exist(page):
    typed = [line for line in blocks(page) if re.search(r"^(?:\S+=\S+ |\$ )*newsweave ", line)]
    for line in typed + re.findall(r"`(newsweave [^`]+)`", prose(page)):
        command, words = get_command(app), arguments(line)
        while hasattr(command, "commands") and words and not words[0].startswith("-"):
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        known = {"--help", *(n for each in command.params for n in each.opts + each.secondary_opts)}
        assert set(re.findall(r"(?<!\S)--[\w-]+|(?<=\[)--[\w-]+", " ".join(words))) <= known, line


@every_page
def test_variables_are_settings(page):
    named = re.findall(r"\bNEWSWEAVE_([A-Z_]*[A-Z])\b", page.read_text())
    assert {name.lower() for name in named} <= Settings.model_fields.keys()


@every_page
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(file), re.M)
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("name", ["README", "search", "topics", "watchlists", "recommendations"])
def test_examples_that_need_no_server_run_on_the_sample(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLE, tmp_path)
    Path("more.txt").write_text("Calrail\n")
    (page,) = [page for page in PAGES if page.stem == name]
    typed = [line for line in blocks(page) if line.startswith("newsweave ")]
    typed = [line for line in typed if not NEEDS_MORE.search(line.partition(" #")[0])]
    assert typed
    for line in ["newsweave ingest items.jsonl", *typed]:
        result = CliRunner().invoke(app, arguments(line))
        assert result.exit_code == 0, (line, result.exception, result.output)
