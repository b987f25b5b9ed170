"""Runs whole processes, as a user would, and measures them."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from newsweave.calibration.labels import Label

NEWSWEAVE = (sys.executable, "-m", "newsweave")


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def timed(*command: object, output: Path) -> Cost:
    started = time.perf_counter()
    with output.open("wb") as file:
        process = subprocess.Popen(list(map(str, command)), stdout=file)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{command} failed")
    # Linux counts the peak in kilobytes, and macOS in bytes.
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(time.perf_counter() - started, megabytes)


def ingest(items: Path, store: Path, *options: str) -> Cost:
    report = store.with_suffix(".txt")
    return timed(*NEWSWEAVE, "ingest", items, "--data", store, *options, output=report)


def export(store: Path, what: str) -> list[dict]:
    lines = subprocess.check_output([*NEWSWEAVE, "export", what, "--data", store])
    return list(map(json.loads, lines.splitlines()))


def placed(items: list[dict]) -> dict[str, Label]:
    return {item["id"]: Label(item["event"], item["story"]) for item in items}
