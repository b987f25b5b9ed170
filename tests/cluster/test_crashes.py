"""The short form of benchmarks/crashes.py, and proof that its verifier can fail."""

import json
import random
from collections import Counter
from itertools import islice
from types import SimpleNamespace

import crashes
import pytest
import verifier


@pytest.mark.parametrize(
    ("layout", "faults"),
    [
        ("together", ["pause_writing", "kill_linker", "kill_any", "broker", "database"]),
        ("apart", ["pause_idle", "database", "kill_linker", "kill_any", "broker"]),
    ],
)
def test_no_fault_loses_or_doubles_anything(kafka, postgres, tmp_path, layout, faults):
    draw = random.Random(0)
    records = crashes.troubled(islice(crashes.generated(draw), 1500), draw)
    trial = crashes.Trial(kafka, postgres, crashes.LAYOUTS[layout], tmp_path, seed=0)
    counts = trial.run(records, faults)
    assert counts["items"] + counts["deleted"] == 1500
    assert counts["deleted"] and counts["rejects"] and counts["updates"]
    assert counts["paused transactions ended"] >= faults.count("pause_writing")


@pytest.mark.parametrize(
    ("updates", "complaint"),
    [
        ([(1, "a"), (3, "c")], "from seq 1 to 3"),
        ([(2, "b"), (1, "a")], "from seq 0 to 2"),
        ([(1, "a"), (2, "b"), (1, "other")], "the repeat of d 1"),
    ],
)
def test_the_verifier_notices_a_gap_a_swap_and_an_unequal_repeat(updates, complaint):
    values = (json.dumps({"desk": "d", "seq": seq, "event": event}) for seq, event in updates)
    messages = [SimpleNamespace(key=b"d", partition=0, value=value) for value in values]
    with pytest.raises(AssertionError, match=complaint):
        verifier.first_occurrences(messages, set(), Counter())
