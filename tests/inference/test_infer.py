import asyncio
import subprocess
import sys
import threading
from pathlib import Path

import httpx2
import numpy as np
import openai
import pytest
import torch

from newsweave.inference.batching import Batcher
from newsweave.inference.opening import open_encoder
from newsweave.service.inferring import create_app
from newsweave.settings import Settings
from newsweave_models.encoders import SAME_VECTOR, catalogue, hub
from newsweave_models.encoders.accelerated import TorchEncoder
from newsweave_models.encoders.transformer import TransformerEncoder
from newsweave_models.errors import ModelError

ROOT = Path(__file__).parents[2]
MINILM = catalogue.choose("minilm")
TEXTS = ["Strong earthquake", "", "Überschwemmung in Köln 🌧", "The bridge stays shut. " * 60]


@pytest.fixture(scope="module")
def directory(downloaded):
    return downloaded(MINILM.model, lambda *given: hub.fetch(*given, for_torch=True))


@pytest.fixture(scope="module")
def encoder(directory):
    return open_encoder(Settings(device="cpu"), MINILM)


@pytest.fixture
def http(infer, stack):
    headers = {"Authorization": f"Bearer {infer.password}"}
    options = {"headers": headers, "trust_env": False, "timeout": 120}
    return stack.enter_context(httpx2.Client(base_url=infer.url.removesuffix("/v1"), **options))


def test_torch_gives_the_vectors_of_onnx_with_any_pooling(directory, tmp_path):
    for file in hub.SAFETENSORS, hub.TOKENIZER, hub.CONFIG:
        (tmp_path / file).symlink_to(directory / file)
    modes = '["cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"]'
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / hub.POOLING).write_text(f'{{"pooling_mode": {modes}}}')
    ours, theirs = TorchEncoder(tmp_path, "cpu"), TransformerEncoder(tmp_path)
    np.testing.assert_allclose(ours.encode(TEXTS * 3), theirs.encode(TEXTS * 3), atol=1e-4)
    assert ours.encode([]).shape == (0, theirs.dimensions)


def test_half_precision_passes_the_stores_check_and_gives_way_if_it_overflows(directory, encoder):
    half, full = TorchEncoder(directory, "cpu", torch.float16), encoder.encode(TEXTS[:3])
    assert (half.encode(TEXTS[:3]) * full).sum(1).min() > SAME_VECTOR
    half._model.embeddings.LayerNorm.weight.data.fill_(60_000)
    np.testing.assert_allclose(half.encode(TEXTS[:3]), full, atol=1e-5)


def test_a_gpu_that_is_not_there_is_an_error(directory):
    with pytest.raises(ModelError, match="no device cuda:99"):
        TorchEncoder(directory, "cuda:99")


def test_requests_that_wait_together_share_a_round(encoder, monkeypatch):
    rounds, free, embed = [], threading.Event(), encoder.embed
    expected = encoder.encode(TEXTS)
    monkeypatch.setattr(encoder, "embed", lambda g: (rounds.append(g), free.wait(), embed(g))[2])
    batcher = Batcher(encoder)

    async def together():
        asked = asyncio.gather(*(batcher.embed([text]) for text in TEXTS))
        while len(batcher._waiting) + sum(map(len, rounds)) < len(TEXTS):
            await asyncio.sleep(0.01)
        free.set()
        return np.vstack([vectors for vectors, _ in await asked])

    np.testing.assert_allclose(asyncio.run(together()), expected, atol=1e-5)
    assert len(rounds) <= 2


def test_a_failed_device_makes_the_server_unready_until_it_works(encoder, monkeypatch):
    app = create_app(Settings(), MINILM.model, encoder.dimensions, Batcher(encoder))

    async def statuses():
        transport = httpx2.ASGITransport(app)
        async with httpx2.AsyncClient(transport=transport, base_url="http://localhost") as http:
            monkeypatch.setattr(encoder, "embed", lambda _: 1 / 0)
            replies = [await http.post("/v1/embeddings", json={"input": "news"})]
            replies.append(await http.get("/readyz"))
            monkeypatch.undo()
            return [each.status_code for each in (*replies, await http.get("/readyz"))]

    assert asyncio.run(statuses()) == [500, 503, 200]


def test_the_openai_client_gets_the_encoders_vectors(infer, encoder, http):
    client = openai.OpenAI(base_url=infer.url, api_key=infer.password, http_client=http)
    [model] = client.models.list()
    for options in {}, {"encoding_format": "float"}:
        answer = client.embeddings.create(model=model.id, input=TEXTS, **options)
        vectors = [each.embedding for each in answer.data]
        np.testing.assert_allclose(vectors, encoder.encode(TEXTS), atol=1e-3)
    assert 'newsweave_stage_records_total{stage="infer"}' in http.get("/metrics").text


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ('{"input": "news", "model": "minilm", "user": "x"}', 200),
        ('{"input": "news", "model": "other"}', 404),
        ('{"input": "news", "dimensions": 8}', 400),
        ('{"input": []}', 422),
        ('{"input": [[1, 2]]}', 422),
        ('{"input": "\\ud800"}', 422),
        ("news", 422),
        pytest.param('{"input": [%s""]}' % ('"",' * 2048), 422, id="many"),
    ],
)
def test_a_bad_request_is_told_why(http, body, status):
    reply = http.post("/v1/embeddings", content=body)
    assert (reply.status_code, "detail" in reply.json()) == (status, status != 200)


def test_a_huge_body_is_refused(http):
    assert http.post("/v1/embeddings", content=b" " * 16_000_001).status_code == 413


def test_only_the_probes_need_no_token(http):
    del http.headers["authorization"]
    paths = "/healthz", "/readyz", "/metrics", "/v1/models"
    assert [http.get(path).status_code for path in paths] == [200, 200, 401, 401]
    assert http.post("/v1/embeddings", json={"input": "news"}).status_code == 401


def test_it_is_not_public_without_a_token(newsweave):
    assert "needs a token" in newsweave("infer", "--host", "0.0.0.0", fails=True).stderr


def test_a_store_takes_vectors_from_the_pool_and_from_this_process(infer, newsweave):
    first = newsweave.write([{"id": "a", "title": "Strong earthquake hits Tessmar"}])
    key = {"NEWSWEAVE_EMBED_KEY": infer.password}
    newsweave("ingest", first, "--encoder", "minilm", "--embed", infer.url, env=key)
    assert "Tessmar" in newsweave("search", "quake in Tessmar", "--by", "meaning").stdout
    refused = newsweave("search", "quake", "--by", "meaning", "--embed", infer.url, fails=True)
    assert "wants a key" in refused.stderr


def test_the_benchmark_runs_with_only_torch_and_transformers():
    absent = "newsweave", "onnx", "onnxruntime", "orjson", "sentence_transformers", "sqlalchemy"
    script = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({absent}));"
        f"runpy.run_path({str(ROOT / 'benchmarks/gpu.py')!r}, run_name='__main__')"
    )
    command = [sys.executable, "-c", script, "--random", "--texts", "8", "--runs", "1"]
    last = subprocess.check_output(command, text=True).splitlines()[-1]
    assert "in process" in last and float(last.split()[-1]) > SAME_VECTOR
