"""Scores the ranker on the public click logs.

python benchmarks/recommendations.py DATA
"""

import argparse
import subprocess
from pathlib import Path

import commands


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has clicks/")
    data = parser.parse_args().data
    for name in "mind", "ebnerd":
        files = [data / "clicks" / name / f"{each}.tsv.xz" for each in ("news", "behaviors")]
        print(name, flush=True)
        subprocess.run([*commands.NEWSWEAVE, "replay", *files], check=True)


if __name__ == "__main__":
    main()
