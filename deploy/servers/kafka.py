"""One Apache Kafka node, both broker and controller, run from the jars on Maven Central."""

import fcntl
import hashlib
import os
import secrets
import signal
from pathlib import Path

from servers.server import HOST, Command, NotInstalledError, Server, ServerError, program, run

_POM = Path(__file__).with_name("pom.xml")
_JAVA = "Java 17 or later"
_JAVA_OPTIONS = (
    "-Xmx512m",
    # These two trade peak speed for a quick start, and leave the cores to the workers.
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
)
# Limits on message size and session length stay at Kafka's defaults, so that a client which works
# here also works with a user's broker.
_SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
    "log.dirs": "data",
    "auto.create.topics.enable": "false",
    "group.initial.rebalance.delay.ms": 0,
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    # The default takes a quarter of the heap.
    "log.cleaner.dedupe.buffer.size": 8 * 2**20,
    # A killed broker cannot register again until its last session ends, by default after 9 s.
    "broker.session.timeout.ms": 3000,
    "broker.heartbeat.interval.ms": 250,
}


class Kafka(Server):
    _port_count = 3
    _ready_message = b"Kafka Server started"
    _stop_signal = signal.SIGTERM
    _kill_signal = signal.SIGKILL

    def __init__(self, directory: Path | None = None, *, secure: bool = False) -> None:
        """`secure` adds a listener with SASL/PLAIN over TLS, which the directory then keeps."""
        super().__init__(directory)
        self.address, self.secure_address, self._controller = (
            f"{HOST}:{port}" for port in self._ports
        )
        self.certificate = self.directory / "certificate.pem"
        self.secure = secure or self.certificate.exists()

    def start(self, *, detached: bool = False) -> None:
        if self.secure and not self.certificate.exists():
            # A broker that is running does not have the listener.
            self.stop()
            self._make_certificate()
        super().start(detached=detached)

    def _prepare(self) -> Command:
        java: Command = [program("java", _JAVA), *_JAVA_OPTIONS, "-cp", _jars() / "*"]
        file = self.directory / "server.properties"
        file.write_text("".join(f"{name}={value}\n" for name, value in self._settings().items()))
        if not (self._data / "meta.properties").exists():
            cluster = f"--cluster-id={secrets.token_hex(11)}"
            command = [*java, "kafka.tools.StorageTool", "format", cluster, "--config", file]
            run(command, cwd=self.directory)
        return [*java, "kafka.Kafka", file]

    def _settings(self) -> dict[str, object]:
        settings = dict(_SETTINGS)
        listeners = f"PLAINTEXT://{self.address}"
        if self.secure:
            listeners += f",SASL_SSL://{self.secure_address}"
            settings |= {
                "ssl.keystore.type": "PKCS12",
                "ssl.keystore.location": "keystore.p12",
                "ssl.keystore.password": self.password,
                "sasl.enabled.mechanisms": "PLAIN",
                "listener.name.sasl_ssl.plain.sasl.jaas.config": (
                    "org.apache.kafka.common.security.plain.PlainLoginModule required "
                    f'user_{self.user}="{self.password}";'
                ),
            }
        return settings | {
            "listeners": f"{listeners},CONTROLLER://{self._controller}",
            "advertised.listeners": listeners,
            "controller.quorum.voters": f"1@{self._controller}",
        }

    def _make_certificate(self) -> None:
        keystore = self.directory / "keystore.p12"
        keystore.unlink(missing_ok=True)
        keytool: Command = [program("keytool", _JAVA), "-keystore", keystore, "-alias", "broker"]
        subject = ["-dname", "CN=localhost", "-ext", f"SAN=IP:{HOST},DNS:localhost"]
        for step in (
            ["-genkeypair", "-keyalg", "EC", "-validity", "3650", *subject],
            ["-exportcert", "-rfc", "-file", str(self.certificate)],
        ):
            run(
                [*keytool, *step, "-storepass:env", "STORE_PASSWORD"],
                env=os.environ | {"STORE_PASSWORD": self.password},
            )


def _jars() -> Path:
    """Return the folder of the jars that pom.xml names, downloading them the first time."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "newsweave"
    jars = cache.resolve() / f"kafka-{hashlib.sha256(_POM.read_bytes()).hexdigest()[:12]}"
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "kafka.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not jars.exists():
            partial = jars.with_suffix(".partial")
            maven = [program("mvn", "Maven"), "--batch-mode", "--quiet", "--strict-checksums"]
            goal = ["dependency:copy-dependencies", f"-DoutputDirectory={partial}"]
            try:
                run([*maven, "--file", _POM, *goal], cwd=cache)
            except ServerError as error:
                raise NotInstalledError(f"Kafka could not be downloaded. {error}") from None
            partial.rename(jars)
    return jars
