import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def need():
    def need(program):
        if not shutil.which(program):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"`{program}` was not found")
        return program

    return need


class Checkout:
    """A copy of the deployment's files, away from a developer's own .env and variables."""

    def __init__(self, folder, compose):
        self.folder = folder
        self.env_file = folder / ".env"
        self._compose = compose
        shutil.copy(ROOT / "docker-compose.yml", folder)
        shutil.copytree(ROOT / "deploy", folder / "deploy")

    def make_env(self):
        subprocess.run([self.folder / "deploy/make-env"], check=True, capture_output=True)
        return dict(line.split("=", 1) for line in self.env_file.read_text().splitlines())

    def config(self, **variables):
        return subprocess.run(
            [*self._compose, "config", "--format", "json"],
            cwd=self.folder,
            env={"PATH": os.environ["PATH"], "HOME": Path.home()} | variables,
            capture_output=True,
            text=True,
        )

    def services(self, **variables):
        done = self.config(**variables)
        assert (done.returncode, done.stderr) == (0, "")
        # The output is itself a Compose file, in which a dollar sign is doubled.
        return json.loads(done.stdout.replace("$$", "$"))["services"]


@pytest.fixture(scope="session")
def new_checkout(need, tmp_path_factory):
    plugin = shutil.which("docker") and not (
        subprocess.run(["docker", "compose", "version"], capture_output=True).returncode
    )
    compose = ["docker", "compose"] if plugin else [need("docker-compose")]
    return lambda: Checkout(tmp_path_factory.mktemp("checkout"), compose)


@pytest.fixture(scope="session")
def dockerfile():
    """`dockerfile("ENV")` is the rest of each line that has that instruction."""
    text = (ROOT / "deploy/Dockerfile").read_text().replace("\\\n", "")
    return lambda instruction: re.findall(rf"^{instruction} (.*)", text, re.MULTILINE)
