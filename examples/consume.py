"""Prints each update once: python consume.py HOST:PORT"""

import json
import sys

from kafka import KafkaConsumer

topic, seen = "newsweave.timeline-updates", {}
for message in KafkaConsumer(topic, bootstrap_servers=sys.argv[1], auto_offset_reset="earliest"):
    update = json.loads(message.value)
    if update["seq"] > seen.get(update["desk"], 0):
        seen[update["desk"]] = update["seq"]
        print(update["type"], update.get("headline", ""), flush=True)
