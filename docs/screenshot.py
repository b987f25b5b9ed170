"""Takes the picture of the sample's front page. It needs `chromium` on the PATH.

python docs/screenshot.py
"""

import json
import shutil
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).with_name("front-page.png")


def photograph(url: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 1165})
        page.goto(url)
        page.screenshot(path=PICTURE)


def main() -> None:
    newsweave = [sys.executable, "-m", "newsweave"]
    with tempfile.TemporaryDirectory() as data:
        sample = str(files("newsweave") / "sample/items.jsonl")
        subprocess.run([*newsweave, "ingest", sample, "--data", data], check=True)
        command = [*newsweave, "run", "--port", "0", "--data", data]
        with subprocess.Popen(command, stderr=subprocess.PIPE) as server:
            try:
                photograph(next(x["url"] for x in map(json.loads, server.stderr) if "url" in x))
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
