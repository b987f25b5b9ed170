import os
import signal
import subprocess
import sys

import pytest

SCRIPT = """
import os, signal, sys, time
from newsweave.errors import InputError
from newsweave.service.forking import ahead

def values():
    yield os.getpid() != parent
    {then}

parent = os.getpid()
try:
    with ahead(values()) as found:
        for value in found:
            print(value, flush=True)
except Exception as error:
    print(type(error).__name__, error)
"""


def started(then):
    command = [sys.executable, "-c", SCRIPT.format(then=then)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize(
    ("then", "last"),
    [
        ("yield 'x' * 1_000_000", "x" * 1_000_000),
        ("raise InputError('no such file')", "InputError no such file"),
        (
            "os.kill(os.getpid(), signal.SIGKILL)",
            "NewsweaveError the process that reads the input was killed",
        ),
    ],
    ids=["a long value", "an error", "killed"],
)
def test_values_and_failures_come_from_another_process(then, last):
    assert started(then).communicate(timeout=60)[0].splitlines() == ["True", last]


def test_the_other_process_ends_with_a_killed_parent():
    process = started("time.sleep(600)")
    assert process.stdout.readline() == "True\n"
    os.kill(process.pid, signal.SIGKILL)
    # The pipe closes only when both have ended.
    assert process.communicate(timeout=60)[0] == ""
