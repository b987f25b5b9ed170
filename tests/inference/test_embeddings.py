import json
import math

import httpx2
import numpy as np
import pytest
from servers.llm import Response, ScriptedLlm

from newsweave.errors import InputError, PoolError
from newsweave.inference.opening import open_encoder
from newsweave.lifecycle import at_stop
from newsweave.settings import Settings
from newsweave_models.arrays import unit
from newsweave_models.encoders import catalogue

pytestmark = pytest.mark.usefixtures("quick_retries")

TEXTS = ["x" * n for n in range(1, 300)]


def lengths(texts):
    return unit(np.array([[1, len(text)] for text in texts], np.float32))


@pytest.fixture
def pooled(llm_server):
    def pooled(*others, encoder="minilm"):
        settings = Settings(embed=[each.url for each in (llm_server, *others)])
        return open_encoder(settings, catalogue.choose(encoder))

    with at_stop:
        yield pooled


def test_vectors_come_in_order_however_the_server_lists_them(llm_server, pooled):
    def backwards(texts):
        rows = [{"index": at, "embedding": [3, 3 * len(text)]} for at, text in enumerate(texts)]
        return Response(body={"data": rows[::-1]})

    llm_server.embed = backwards
    np.testing.assert_allclose(pooled().encode(TEXTS), lengths(TEXTS), atol=1e-6)
    assert pooled().encode([]).shape == (0, 2)


def test_a_server_with_another_model_is_never_used(pooled, stack, caplog):
    wrong = stack.enter_context(ScriptedLlm())
    wrong.embed = lambda texts: [[1, 0]] * len(texts)
    np.testing.assert_allclose(pooled(wrong).encode(TEXTS), lengths(TEXTS), atol=1e-6)
    assert f"{wrong.url} gives other vectors" in caplog.text


def test_a_servers_limits_are_met_by_halving(llm_server, pooled):
    def small(texts):
        fits = len(texts) <= 3 and max(map(len, texts)) <= 100
        return lengths(texts) if fits else Response(status=413)

    llm_server.embed = small
    vectors = pooled().encode([*TEXTS[:5], "x" * 300])
    np.testing.assert_allclose(vectors, lengths([*TEXTS[:5], "x" * 75]), atol=1e-6)


@pytest.mark.parametrize(
    "answer",
    [
        [[1, 45]],
        [[1, 45], [1]],
        [[1, 45], [1, None]],
        Response(body={"data": [{"embedding": "?"}] * 2}),
        Response(status=400),
        Response(status=503),
    ],
)
def test_a_broken_server_is_an_outage_and_no_fault_of_the_text(llm_server, pooled, answer):
    encoder = pooled()
    llm_server.embed = lambda _: answer
    with pytest.raises(PoolError, match="the embedding server"):
        encoder.encode(["news"])


def test_the_static_encoder_is_not_quietly_used_in_place_of_a_pool(pooled):
    with pytest.raises(InputError, match="--encoder minilm"):
        pooled(encoder="static")


def test_run_answers_503_in_an_outage_and_stops_though_a_call_hangs(
    llm_server, newsweave, downloaded, eventually, stack
):
    encoder = catalogue.choose("minilm")
    downloaded(encoder.model)
    llm_server.embed = real = encoder.load(None).encode
    pool = "--encoder", "minilm", "--embed", llm_server.url
    process = newsweave.start("run", "--port", 0, *pool, env={"NEWSWEAVE_EMBED_TIMEOUT": "3600"})
    url = json.loads(process.stderr.readline())["url"]
    http = stack.enter_context(httpx2.Client(base_url=url, trust_env=False, timeout=120))
    item = {"id": "a", "title": "Earthquake shakes the coast"}

    llm_server.embed = lambda _: Response(status=500)
    assert http.post("/v1/items", json=item).status_code == 503
    llm_server.embed = real
    eventually(lambda: http.post("/v1/items", json=item).is_success)
    assert http.get("/v1/rejects").json()["results"] == []

    llm_server.embed = lambda _: Response(delay=math.inf)
    with pytest.raises(httpx2.ReadTimeout):
        http.post("/v1/items", json={"title": "Dockers strike"}, timeout=0.5)
    process.terminate()
    assert process.wait(120) == 0
