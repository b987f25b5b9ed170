import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from servers import Kafka, NotInstalledError, Postgres, ServerError

DEPLOY = Path(__file__).parents[2] / "deploy"


def query(url, sql):
    with psycopg.connect(url) as connection:
        return connection.execute(sql).fetchone()[0]


def test_a_message_sent_over_tls_survives_a_crash_of_the_broker(kafka):
    with closing(KafkaAdminClient(bootstrap_servers=kafka.address)) as admin:
        admin.create_topics({"survivors": {"num_partitions": 1, "replication_factor": 1}})
    producer = KafkaProducer(
        bootstrap_servers=kafka.secure_address,
        security_protocol="SASL_SSL",
        ssl_cafile=str(kafka.certificate),
        sasl_mechanism="PLAIN",
        sasl_plain_username=kafka.user,
        sasl_plain_password=kafka.password,
    )
    with closing(producer):
        producer.send("survivors", b"kept").get(timeout=30)

    kafka.kill()
    assert not kafka.running
    kafka.start()

    with closing(KafkaConsumer(bootstrap_servers=kafka.address, consumer_timeout_ms=30_000)) as log:
        log.assign([TopicPartition("survivors", 0)])
        log.seek_to_beginning()
        assert next(log).value == b"kept"


@pytest.mark.parametrize("end", [Postgres.stop, Postgres.kill])
def test_a_row_survives_a_restart_with_a_client_connected(postgres, database, end):
    with psycopg.connect(database, autocommit=True) as connection:
        connection.execute("CREATE TABLE news AS SELECT '地震 🌊' AS title")
        end(postgres)
        with pytest.raises(psycopg.OperationalError):
            connection.execute("SELECT 1")
    postgres.start()
    assert query(database, "SELECT left(title, 2) FROM news") == "地震"


def test_the_database_refuses_a_wrong_password(postgres, database):
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(database.replace(postgres.password, "wrong"))


@pytest.fixture
def directory():
    """Under root, PostgreSQL's own user has to reach it, which rules out `tmp_path`."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o711)
        yield Path(name)


@pytest.mark.usefixtures("postgres")
def test_a_server_ends_when_its_owner_is_killed(directory):
    owner = (
        "import os, pathlib, servers, sys;"
        "server = servers.Postgres(pathlib.Path(sys.argv[1])); server.start();"
        "os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", owner, directory], cwd=DEPLOY).returncode == -9
    server = Postgres(directory)
    deadline = time.monotonic() + 30
    while server.running and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not server.running


@pytest.mark.usefixtures("kafka", "postgres")
def test_the_script_leaves_both_servers_running_until_it_stops_them(directory):
    def script(action):
        command = [sys.executable, DEPLOY / "services.py", action, "--directory", directory]
        return subprocess.check_output(command, text=True)

    try:
        printed = script("start")
        assert script("start") == printed
        values = dict(line.removeprefix("export ").split("=") for line in printed.splitlines())
        assert query(values["NEWSWEAVE_DATABASE"], "SELECT 1") == 1
        with closing(KafkaAdminClient(bootstrap_servers=values["NEWSWEAVE_KAFKA"])) as admin:
            assert admin.list_topics() == []
    finally:
        script("stop")
    assert not Kafka(directory / "kafka").running
    assert not Postgres(directory / "postgres").running


def test_a_missing_program_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.devnull)
    with pytest.raises(NotInstalledError, match="Install Java"):
        Kafka(tmp_path).start()


def test_a_directory_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(ServerError, match="holds other files"):
        Postgres(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
