"""The real Hugging Face client against a small hub on the loopback interface."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import constants, hf_api

from newsweave_models.encoders import hub
from newsweave_models.errors import ModelError

NAME = "acme/encoder"
COMMIT = "c0ffee" + "0" * 34
SETTINGS = {"config.json", "tokenizer.json", "1_Pooling/config.json"}


class Repository(BaseHTTPRequestHandler):
    """Serves one model. Each file holds its own name."""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        path = unquote(urlsplit(self.path).path)
        self.server.requests.append((path, self.headers["User-Agent"]))
        body = self.body(path)
        self.send_response(200 if body else 403)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        return body

    def body(self, path):
        if path.startswith(f"/api/models/{NAME}/tree/"):
            listing = [
                {"type": "file", "path": file, "size": len(file), "oid": COMMIT}
                for file in self.server.files
            ]
            return json.dumps(listing).encode()
        if path.startswith(f"/api/models/{NAME}"):
            return json.dumps({"id": NAME, "sha": COMMIT}).encode()
        file = path.removeprefix(f"/{NAME}/resolve/{COMMIT}/")
        return file.encode() if file in self.server.files - self.server.failing else b""

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Repository) as server:
        server.files = SETTINGS | {"model.safetensors", "pytorch_model.bin", "README.md"}
        server.failing = set()
        server.requests = []
        endpoint = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, endpoint)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        monkeypatch.setattr(hf_api.api, "endpoint", endpoint)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def contents(directory):
    return {path.read_text() for path in directory.rglob("*") if path.is_file()}


def test_a_local_directory_is_used_as_it_is(server, tmp_path):
    assert hub.fetch(str(tmp_path), tmp_path / "models") == tmp_path
    assert not server.requests


def test_files_go_to_the_models_folder_or_else_the_cache(tmp_path):
    assert hub.fetch(NAME, tmp_path / "models").is_relative_to(tmp_path / "models")
    assert not (tmp_path / "cache").exists()
    assert hub.fetch(NAME, None).is_relative_to(tmp_path / "cache")


@pytest.mark.parametrize(
    ("exports", "weights"),
    [(set(), "model.safetensors"), ({"onnx/model.onnx", "onnx/model_O4.onnx"}, "onnx/model.onnx")],
)
def test_only_one_weights_file_is_downloaded(server, exports, weights):
    server.files |= exports
    assert contents(hub.fetch(NAME, None)) == SETTINGS | {weights}


@pytest.mark.parametrize("revision", [None, "v2", COMMIT])
def test_a_fetched_folder_works_elsewhere_without_any_request(server, tmp_path, revision):
    hub.fetch(NAME, tmp_path / "connected", revision)
    shutil.move(tmp_path / "connected", tmp_path / "offline")
    server.requests.clear()

    assert "model.safetensors" in contents(hub.fetch(NAME, tmp_path / "offline", revision))
    assert not server.requests


@pytest.mark.parametrize("lost", ["model.safetensors", "1_Pooling/config.json"])
def test_an_interrupted_download_fails_until_it_is_finished(server, lost):
    server.failing = {lost}
    for _ in range(2):
        with pytest.raises(ModelError):
            hub.fetch(NAME, None)

    server.failing = set()
    assert lost in contents(hub.fetch(NAME, None))


def test_using_a_fetched_folder_writes_nothing_to_it(tmp_path):
    def state():
        return {path: path.lstat().st_mtime_ns for path in tmp_path.rglob("*")}

    directory, before = hub.fetch(NAME, None), state()
    assert hub.fetch(NAME, None) == directory
    assert state() == before


def test_a_file_that_was_lost_is_downloaded_again():
    (hub.fetch(NAME, None) / "1_Pooling/config.json").unlink()
    assert "1_Pooling/config.json" in contents(hub.fetch(NAME, None))


def test_a_failed_download_names_the_cause_and_the_fix():
    with pytest.raises(ModelError, match="403") as failure:
        hub.fetch("acme/absent", None)
    assert "newsweave models fetch --encoder acme/absent --models DIR" in str(failure.value)


def test_a_model_without_usable_weights_is_refused_before_any_download(server):
    server.files.remove("model.safetensors")
    with pytest.raises(ModelError, match=r"has no model\.safetensors"):
        hub.fetch(NAME, None)
    assert not any("/resolve/" in path for path, _ in server.requests)


def test_requests_carry_no_telemetry(server, monkeypatch):
    monkeypatch.setenv("AI_AGENT", "anything")
    hub.fetch(NAME, None)
    assert all(NAME in path and "agent/" not in agent for path, agent in server.requests)
