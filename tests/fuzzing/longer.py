"""Fuzzes the parsers for longer than the tests do. See docs/development.md."""

import argparse
import logging
import random
import sys
import tempfile
import time
from pathlib import Path

SIZES = 1 << 10, 1 << 12, 1 << 14, 1 << 16
NOTICEABLE_SECONDS = 0.05
SUSPECT_GROWTH = 60
"""For 16 times the size. Quadratic time grows 256 times."""


def crashes(name, seconds):
    """libFuzzer ends the process, and saves any input that fails in the working directory."""
    import atheris

    with atheris.instrument_imports(include=["newsweave", "newsweave_models"]):
        from fuzz_targets import TARGETS
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(TARGETS[name].seeds):
            Path(corpus, str(number)).write_bytes(seed)
        options = [f"-max_total_time={seconds}", "-timeout=20", "-rss_limit_mb=1500"]
        atheris.Setup([sys.argv[0], corpus, *options], TARGETS[name])
        atheris.Fuzz()


def growth(name, seconds):
    """Repeats one or two parts of sound input, and prints where the time outgrows the size."""
    from fuzz_targets import PIECES, TARGETS, parts_of

    target, end, linear = TARGETS[name], time.process_time() + seconds, True
    while time.process_time() < end:
        parts = parts_of(random.choice(target.seeds))
        places = random.sample(range(len(parts)), min(len(parts), random.randint(1, 2)))
        units = {
            at: random.choice(
                (
                    b"".join(parts[at : at + random.choice((1, 2, 3, random.randint(1, 60)))]),
                    b"".join(random.choices(PIECES + parts, k=random.randint(1, 3))),
                )
            )
            for at in places
        }

        for size in SIZES:
            if (cost := _cpu(target, parts, units, size)) > NOTICEABLE_SECONDS:
                break
        limit = max(NOTICEABLE_SECONDS, SUSPECT_GROWTH * _cpu(target, parts, units, size // 16))
        # Twice, since a garbage collection may have been the cause.
        if cost > limit and _cpu(target, parts, units, size) > limit:
            linear = False
            where = {b"".join(parts[:at])[-25:]: unit for at, unit in units.items()}
            print(f"{name}: {cost:.2f} s with {size:,} bytes of each value after its key: {where}")
    return linear


def _cpu(target, parts, units, size):
    pumped = {at: unit * (size // len(unit)) for at, unit in units.items()}
    data = b"".join(pumped.get(at, b"") + part for at, part in enumerate(parts))
    start = time.process_time()
    target(data)
    return time.process_time() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("look_for", choices=["crashes", "growth"])
    parser.add_argument("targets", nargs="*", help="Names from fuzz_targets.py.")
    parser.add_argument("--seconds", type=int, default=60, help="For each target.")
    given = parser.parse_intermixed_args()
    logging.disable()
    if given.look_for == "growth":
        from fuzz_targets import TARGETS

        linear = [growth(name, given.seconds) for name in given.targets or TARGETS]
        sys.exit(not all(linear))
    if len(given.targets) != 1:
        parser.error("name one target")
    crashes(given.targets[0], given.seconds)
