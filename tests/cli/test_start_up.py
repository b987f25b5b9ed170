"""What a command imports decides how soon it answers."""

import re

SLOW = {"scipy.sparse", "scipy.linalg", "torch", "onnxruntime", "openai", "fastapi", "httpx2"}


def imports(newsweave, *arguments):
    told = newsweave(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    found = set(re.findall(r"\| +(\S+)$", told, re.MULTILINE))
    assert "newsweave.cli" in found
    return found


def test_commands_import_no_slow_library_that_they_do_not_use(newsweave):
    item = {"id": "a", "title": "Floods close the old bridge", "published": "2024-05-01T10:00Z"}
    assert not imports(newsweave, "--help") & {*SLOW, "numpy", "sqlalchemy", "pydantic"}
    assert not imports(newsweave, "ingest", newsweave.write([item])) & SLOW
    assert not imports(newsweave, "stories") & {*SLOW, "alembic", "tokenizers"}
