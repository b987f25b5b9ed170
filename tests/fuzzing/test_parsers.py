"""Sound input, damaged at random, the same on every run. longer.py goes on from here."""

import os

import pytest
from fuzz_targets import PIECES, TARGETS, parts_of
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 0))


@st.composite
def damaged(draw, seeds):
    """Whole words and values are swapped, since a parser refuses most other damage at once."""
    parts = parts_of(draw(st.sampled_from(seeds)))
    pieces = st.sampled_from(PIECES) | st.sampled_from(tuple(parts)) | st.binary(max_size=4)
    changes = st.tuples(st.integers(0, len(parts) - 1), pieces, st.sampled_from(range(4)))
    for at, piece, how in draw(st.lists(changes, min_size=1, max_size=4)):
        part, half = parts[at], len(parts[at]) // 2
        parts[at] = (piece, b"", piece + part, part[:half] + piece + part[half:])[how]
    return b"".join(parts[: draw(st.just(len(parts)) | st.integers(0, 4 * len(parts)))])


@pytest.mark.parametrize("name", TARGETS)
def test_a_parser_takes_damaged_input_or_says_why_not(name):
    target = TARGETS[name]
    assert all(map(target, target.seeds))

    @settings(
        max_examples=ROUNDS or 40,
        derandomize=not ROUNDS,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    @given(damaged(target.seeds))
    def survives(data):
        target(data)

    survives()
