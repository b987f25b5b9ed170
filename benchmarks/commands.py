"""Runs whole processes, as a user would, and measures them."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from newsweave.calibration.labels import Label

NEWSWEAVE = (sys.executable, "-m", "newsweave")
SAMPLE_SECONDS = 0.1


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the process and its children together. Pages that they share count for each."""
    cpu: float


def family(pid: int) -> list[psutil.Process]:
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def resident_bytes(pid: int) -> int:
    return sum(process.memory_info().rss for process in family(pid))


def cpu_seconds(pid: int) -> float:
    """What a running process and its children have used so far, with children that have ended."""
    seconds = 0
    for process in family(pid):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return seconds


def timed(*command: object, output: Path, **popen: object) -> Cost:
    peak, ended = 0, threading.Event()

    # The kernel's own peak starts from the parent's size, and is that of one process.
    def sample() -> None:
        nonlocal peak
        while not ended.wait(SAMPLE_SECONDS):
            with suppress(psutil.Error):
                peak = max(peak, resident_bytes(process.pid))

    started = time.perf_counter()
    with output.open("wb") as file:
        process = subprocess.Popen(list(map(str, command)), stdout=file, **popen)
    threading.Thread(target=sample, daemon=True).start()
    try:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    finally:
        ended.set()
        process.kill()
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return Cost(time.perf_counter() - started, peak / 1e6, usage.ru_utime + usage.ru_stime)


def ingest(items: Path, store: Path, *options: str) -> Cost:
    report = store.with_suffix(".txt")
    return timed(*NEWSWEAVE, "ingest", items, "--data", store, *options, output=report)


def export(store: Path, what: str) -> list[dict]:
    lines = subprocess.check_output([*NEWSWEAVE, "export", what, "--data", store])
    return list(map(json.loads, lines.splitlines()))


def placed(items: list[dict]) -> dict[str, Label]:
    return {item["id"]: Label(item["event"], item["story"]) for item in items}
