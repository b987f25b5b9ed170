import json
import subprocess
import sys

import pytest

RETRIES = """
import logging, sys
from newsweave.monitoring import logs

logs.configure(sys.argv[1], "json")
for attempt in range(3):
    logging.getLogger("aiokafka.conn").error("refused")
    logging.getLogger("aiokafka.conn").error("no leader")
    logging.getLogger("newsweave").error("own")
"""


@pytest.mark.parametrize(("level", "times"), [("info", 1), ("debug", 3)])
def test_a_kafka_clients_retries_do_not_flood_the_log(level, times):
    done = subprocess.run([sys.executable, "-c", RETRIES, level], capture_output=True, check=True)
    said = [json.loads(line)["message"] for line in done.stderr.splitlines()]
    assert sorted(said) == ["no leader"] * times + ["own"] * 3 + ["refused"] * times
