import pytest
from typer.main import get_command
from typer.testing import CliRunner

from newsweave.cli import app
from newsweave.errors import StoreError


def commands(group):
    for command in group.commands.values():
        yield from commands(command) if hasattr(command, "commands") else [command]


def test_options_that_go_together_are_on_the_same_commands():
    for command in commands(get_command(app)):
        names = {name for option in command.params for name in option.opts}
        assert "--llm" not in names or "--llm-model" in names, command.name
        # These are of the whole store.
        if "--data" in names and command.name not in ("calibrate", "backup", "restore"):
            assert {"--database", "--desk"} <= names, command.name


@pytest.mark.parametrize(
    "command",
    ["outlets clear", "watchlist remove a", "topics unfollow a", "oracle correct a b unrelated"],
)
def test_changing_what_a_store_holds_makes_none_in_a_mistyped_place(command, tmp_path):
    result = CliRunner().invoke(app, [*command.split(), "--data", str(tmp_path / "typo")])
    assert isinstance(result.exception, StoreError)
    assert "there is no store" in str(result.exception)
    assert list(tmp_path.iterdir()) == []
