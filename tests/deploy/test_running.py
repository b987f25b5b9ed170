"""Runs the compose file's broker settings, workers and Prometheus as processes on loopback.

Only addresses and paths are replaced, with three exceptions. There is no Qdrant server, so the
workers lose that setting and link on Qdrant Edge. There is no Docker DNS, so Prometheus is handed
the targets that it would look up. And it scrapes every second.
"""

import itertools
import json
import math
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx2
import psycopg
import pytest
import yaml
from prometheus_client import REGISTRY, start_http_server
from servers import Kafka
from servers.llm import ScriptedLlm
from service_fixtures import serve

from newsweave.api.census import Census
from newsweave.inference.opening import open_chat
from newsweave.settings import Settings
from newsweave.store.database import Store
from newsweave_models.language.chat import Prompt

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "streams/newsweave/sample/items.jsonl"
DASHBOARD = json.loads((ROOT / "deploy/grafana/dashboards/newsweave.json").read_text())
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", ())]
PATIENCE = 120


def wait_for(look):
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with suppress(httpx2.TransportError):
            if found := look():
                return found
        time.sleep(0.2)
    pytest.fail(f"waited {PATIENCE} s in vain")


def replaced(text, replacements):
    pattern = "|".join(map(re.escape, replacements))
    return re.sub(pattern, lambda found: str(replacements[found[0]]), text)


class ComposeKafka(Kafka):
    """The listener for workers is at `address`, and the one for the host at `secure_address`."""

    def __init__(self, variables):
        super().__init__()
        self._variables = variables

    def _settings(self):
        places = {
            "kafka:19092": self.address,
            "//:19092": f"//{self.address}",
            "127.0.0.1:9092": self.secure_address,
            "//:9092": f"//{self.secure_address}",
            "127.0.0.1:9093": self._controller,
            "/var/lib/kafka/data": "data",
        }
        return {
            name.removeprefix("KAFKA_").lower().replace("_", "."): replaced(value, places)
            for name, value in self._variables.items()
            if name.startswith("KAFKA_")
        }


class Deployment:
    def __init__(self, stack, checkout, dockerfile, postgres):
        self._stack, self._folder = stack, checkout.folder
        checkout.env_file.write_text(f"POSTGRES_PASSWORD={postgres.password}\n")
        self.secrets = checkout.make_env()
        self.services = checkout.services()
        self.web = stack.enter_context(httpx2.Client(trust_env=False, timeout=PATIENCE))
        self.image = dict(line.split("=") for line in dockerfile("ENV"))
        self.workers = []
        """Each as its service, its port and its process."""
        self.database = postgres.new_database()
        stack.callback(postgres.drop_database, self.database)
        self._inherited = {k: v for k, v in os.environ.items() if not k.startswith("NEWSWEAVE_")}

    def start_workers(self, kafka):
        self.kafka_from_host = kafka.secure_address
        places = {
            "0.0.0.0": "127.0.0.1",
            "kafka:19092": kafka.address,
            "postgres:5432/newsweave": self.database.partition("@")[2],
            "/var/lib/newsweave": self._folder / "workers",
        }
        started = []
        for name, service in self.services.items():
            if "build" in service:
                given = self.image | service["environment"] | {"NEWSWEAVE_PORT": "0"}
                del given["NEWSWEAVE_QDRANT"]
                variables = {key: replaced(value, places) for key, value in given.items()}
                command = [sys.executable, "-m", "newsweave", *service["command"]]
                for replica in range(service.get("deploy", {}).get("replicas", 1)):
                    started.append((name, *self._start(f"{name}-{replica}", command, variables)))
        for name, process, log in started:
            self._await(process, log, "ready as")
            self.workers.append(
                (name, self._await(process, log, r"on http://[\d.]+:(\d+)"), process)
            )
        self.api = f"http://127.0.0.1:{next(p for name, p, _ in self.workers if name == 'http')}"

    def start_prometheus(self):
        service, own = self.services["prometheus"], self._folder / "deploy/prometheus"
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = f"127.0.0.1:{free.getsockname()[1]}"
        places = {
            "/etc/prometheus": own,
            "=/prometheus": f"={self._folder}/samples",
            "/tmp/metrics-token": self._folder / "metrics-token",
            "=:9090": f"={address}",
        }
        config = yaml.safe_load(replaced((own / "prometheus.yml").read_text(), places))
        config["global"] |= {"scrape_interval": "1s", "evaluation_interval": "1s"}
        (job,) = config["scrape_configs"]
        (lookup,) = job.pop("dns_sd_configs")
        assert str(lookup["port"]) == self.image["NEWSWEAVE_PORT"]
        job["static_configs"] = [
            {"targets": [f"127.0.0.1:{port}"], "labels": {"__meta_dns_name": name}}
            for name, port, _ in self.workers
            if name in lookup["names"]
        ]
        config["scrape_configs"].append(
            {"job_name": "inference", "static_configs": [{"targets": [self._start_chat()]}]}
        )
        (own / "prometheus.yml").write_text(yaml.safe_dump(config))
        command = [replaced(word, places) for word in service["entrypoint"] + service["command"]]
        self._await(*self._start("prometheus", command, service["environment"]), "Server is ready")
        self.prometheus = f"http://{address}"

    def _start_chat(self):
        """Workers seldom ask a language model, so this process does, and serves those metrics."""
        llm = self._stack.enter_context(ScriptedLlm(lambda _: "yes"))
        settings = Settings(llm=[llm.url])
        store = self._stack.enter_context(Store(self._folder / "chat", writer=True))
        self.chat = self._stack.enter_context(open_chat(settings, store))
        self.chat.ask([Prompt("trial", "Say yes.", "", 1)])
        Census(settings, store).take()
        every = (sample.name for family in REGISTRY.collect() for sample in family.samples)
        own = REGISTRY.restricted_registry(n for n in every if re.search("_(pool|llm)_", n))
        server, _ = start_http_server(0, "127.0.0.1", own)
        self._stack.callback(server.server_close)
        self._stack.callback(server.shutdown)
        return f"127.0.0.1:{server.server_port}"

    def _start(self, name, command, variables):
        log = self._folder / f"{name}.log"
        with log.open("w") as errors:
            process = subprocess.Popen(
                command, cwd=self._folder, env=self._inherited | variables, stderr=errors
            )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process, log

    def _await(self, process, log, pattern):
        wait_for(lambda: process.poll() is not None or re.search(pattern, log.read_text()))
        assert process.poll() is None, log.read_text()
        return re.findall(pattern, log.read_text())[0]

    def ask(self, right, method, path, **options):
        token = self.secrets[f"NEWSWEAVE_{right.upper()}_TOKEN"]
        headers = {"Authorization": f"Bearer {token}"}
        reply = self.web.request(method, self.api + path, headers=headers, **options)
        return reply.raise_for_status().json()

    def query(self, query):
        """Its values, without those that a panel would draw as a gap."""
        params = {"query": query.replace("$__rate_interval", "1m")}
        reply = self.web.get(f"{self.prometheus}/api/v1/query", params=params).raise_for_status()
        values = (float(row["value"][1]) for row in reply.json()["data"]["result"])
        return [value for value in values if not math.isnan(value)]


@pytest.fixture(scope="module")
def broker(new_checkout):
    checkout = new_checkout()
    checkout.make_env()
    yield from serve(ComposeKafka(checkout.services()["kafka"]["environment"]))


@pytest.fixture(scope="module")
def deployment(need, new_checkout, dockerfile, postgres, broker):
    need("prometheus")
    with ExitStack() as stack:
        postgres.start()
        deployment = Deployment(stack, new_checkout(), dockerfile, postgres)
        deployment.start_workers(broker)
        deployment.start_prometheus()
        yield deployment


def test_items_from_the_host_come_back_as_updates(deployment, newsweave):
    kafka = "--kafka", deployment.kafka_from_host
    newsweave("publish", SAMPLE, *kafka)
    wanted = {json.loads(line)["id"] for line in SAMPLE.read_text().splitlines()}

    def all_added():
        lines = newsweave("subscribe", "--to-end", *kafka).stdout.splitlines()
        return wanted <= {id_ for line in lines for id_ in json.loads(line).get("items_added", ())}

    wait_for(all_added)
    assert deployment.ask("read", "GET", "/v1/stories")["results"]
    assert deployment.web.get(f"{deployment.api}/v1/stories").status_code == 401


def test_prometheus_scrapes_every_replica_with_its_token(deployment):
    wait_for(lambda: deployment.query("sum(service:up:count)") == [len(deployment.workers)])
    wait_for(lambda: deployment.query('service:up:count{service="link"}') == [2])
    for _, port, _ in deployment.workers:
        assert deployment.web.get(f"http://127.0.0.1:{port}/metrics").status_code == 401


def test_every_panel_has_data(deployment):
    empty, numbers = set(QUERIES), itertools.count()

    def fill():
        # A rate needs traffic between two scrapes.
        item = {"title": f"Ferry strike closes the port of Varne, day {next(numbers)}"}
        deployment.ask("publish", "POST", "/v1/items", json=item | {"stance": 0})
        deployment.ask("edit", "GET", "/v1/readers/ann/feed")
        deployment.chat.ask([Prompt("trial", "Say yes.", item, 1)])
        empty.difference_update([query for query in empty if deployment.query(query)])
        return not empty

    with suppress(pytest.fail.Exception):
        wait_for(fill)
    assert not empty
    # Five workers report it, and it is counted once.
    wait_for(
        lambda: deployment.query(
            "job:newsweave_live_events:max == scalar(min(newsweave_live_events))"
        )
    )
    wait_for(lambda: deployment.query("job:newsweave_unsent_updates:max") == [0])


def test_rules_use_only_metrics_that_exist(deployment):
    deployment.ask("publish", "POST", "/v1/items", json={"title": "Dam opens above Varne"})
    groups = deployment.web.get(f"{deployment.prometheus}/api/v1/rules").json()["data"]["groups"]
    rules = [rule for group in groups for rule in group["rules"]]
    assert {rule["name"] for rule in rules} >= {"NoLinker", "service:up:count"}
    for rule in rules:
        assert not rule.get("lastError")
        for name in re.findall(r"[\w:]*(?:newsweave_|process_|:up:)[\w:]*", rule["query"]):
            wait_for(lambda name=name: deployment.query(name))
    assert not deployment.query('ALERTS{alertstate="firing"}')


def test_the_images_health_check_tells_a_ready_worker_from_none(deployment, dockerfile):
    check = json.loads(dockerfile("HEALTHCHECK")[0].partition("CMD")[2])

    def passes(port):
        command, variables = [sys.executable, *check[1:]], {"NEWSWEAVE_PORT": str(port)}
        return not subprocess.run(command, env=variables, capture_output=True).returncode

    assert all(passes(port) for _, port, _ in deployment.workers)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert not passes(closed.getsockname()[1])


def test_a_store_that_hangs_is_reported_by_a_scrape_that_still_answers(deployment):
    def scrape():
        headers = {"Authorization": f"Bearer {deployment.secrets['METRICS_TOKEN']}"}
        return deployment.web.get(f"{deployment.api}/metrics", headers=headers).text

    with psycopg.connect(deployment.database) as connection:
        connection.execute("LOCK TABLE feeds")
        assert "newsweave_store_up 0.0" in scrape()
    wait_for(lambda: "newsweave_store_up 1.0" in scrape())


def test_a_store_that_is_down_raises_its_alert(deployment, postgres):
    pending = 'ALERTS{alertname="StoreUnavailable"}'
    wait_for(lambda: not deployment.query(pending))
    postgres.stop()
    try:
        wait_for(lambda: deployment.query(pending))
    finally:
        postgres.start()
    wait_for(lambda: deployment.query("sum(newsweave_store_up)") == [len(deployment.workers)])


def test_a_broker_that_is_down_raises_its_alert(deployment, broker):
    pending = 'ALERTS{alertname="KafkaUnreachable"}'
    wait_for(lambda: not deployment.query(pending))
    broker.stop()
    try:
        wait_for(lambda: deployment.query(pending))
    finally:
        broker.start()
    wait_for(lambda: deployment.query("sum(newsweave_kafka_up)") == [len(deployment.workers)])
