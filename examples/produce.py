"""Publishes one article: python produce.py HOST:PORT"""

import json
import sys

from kafka import KafkaProducer

item = {"id": "a1", "title": "Quake hits Bohol", "source": "Example Wire"}
producer = KafkaProducer(bootstrap_servers=sys.argv[1], acks="all")
producer.send("newsweave.articles", json.dumps(item).encode(), key=item["id"].encode()).get()
