"""`newsweave infer`: an encoder behind the OpenAI API's embeddings route."""

import asyncio
import logging
from base64 import b64encode
from contextlib import closing
from functools import partial
from types import SimpleNamespace
from typing import Annotated, Literal

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from newsweave.api.context import Json
from newsweave.api.guard import Guard
from newsweave.api.problems import answer_failures
from newsweave.api.server import listen, serve_app
from newsweave.api.tokens import needs
from newsweave.errors import InputError
from newsweave.inference.batching import Batcher
from newsweave.inference.opening import open_torch_encoder
from newsweave.lifecycle import supervise
from newsweave.monitoring import logs
from newsweave.settings import Settings
from newsweave_models.encoders import catalogue

DEFAULT_ENCODER = "minilm"
MOST_TEXTS = 2048
MOST_REQUESTS = 64
"""In hand at once. With the limit on a body, it bounds memory."""
READ_CHARACTERS = 4000
"""Of a text. The encoder's tokens have run out well before."""

log = logging.getLogger(__name__)


class _Wanted(BaseModel):
    input: Annotated[
        list[str],
        Field(min_length=1, max_length=MOST_TEXTS, fail_fast=True),
        BeforeValidator(lambda texts: [texts] if isinstance(texts, str) else texts),
    ]
    model: str | None = None
    encoding_format: Literal["float", "base64"] | None = None
    dimensions: int | None = None


def run(settings: Settings) -> None:
    logs.configure(settings.log_level, settings.log_format)
    if not (model := catalogue.choose(settings.encoder or DEFAULT_ENCODER).model):
        raise InputError("the static encoder needs no server. Name another, such as minilm.")
    with listen(settings) as listener:
        encoder = open_torch_encoder(settings, model)
        log.info("serving %s on %s in %s", model, encoder.device, encoder.precision)
        with closing(Batcher(encoder)) as batcher:
            app = create_app(settings, model, encoder.dimensions, batcher)
            supervise([partial(serve_app, app, listener)])


def create_app(settings: Settings, model: str, dimensions: int, batcher: Batcher) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.service = SimpleNamespace(settings=settings)
    room, reader = asyncio.Semaphore(MOST_REQUESTS), [needs("read")]
    failing = False

    @app.post("/v1/embeddings", dependencies=reader)
    async def embeddings(request: Request) -> Json:
        nonlocal failing
        if room.locked():
            raise HTTPException(429, "too many requests are waiting", {"Retry-After": "1"})
        async with room:
            wanted = _read(await request.body(), model, dimensions)
            try:
                vectors, tokens = await batcher.embed([t[:READ_CHARACTERS] for t in wanted.input])
            except Exception:
                failing = True
                raise
        failing, packed = False, wanted.encoding_format == "base64"
        rows = (
            [b64encode(row.tobytes()).decode() for row in vectors] if packed else vectors.tolist()
        )
        data = [{"object": "embedding", "index": at, "embedding": r} for at, r in enumerate(rows)]
        usage = {"prompt_tokens": tokens, "total_tokens": tokens}
        return Json({"object": "list", "model": model, "data": data, "usage": usage})

    @app.get("/v1/models", dependencies=reader)
    async def models() -> Json:
        listed = {"id": model, "object": "model", "created": 0, "owned_by": "newsweave"}
        return Json({"object": "list", "data": [listed]})

    @app.get("/metrics", dependencies=reader)
    async def prometheus() -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @app.get("/healthz")
    async def alive() -> Json:
        return Json({"status": "ok"})

    @app.get("/readyz")
    async def ready() -> Json:
        """A device that has failed is tried here, since no request may come while it is unready."""
        nonlocal failing
        if failing:
            try:
                await batcher.embed(["news"])
            except Exception:
                raise HTTPException(503, "the encoder fails", {"Retry-After": "5"}) from None
            failing = False
        return Json({"status": "ok"})

    answer_failures(app)
    app.add_middleware(Guard, settings)
    return app


def _read(body: bytes, model: str, dimensions: int) -> _Wanted:
    try:
        wanted = _Wanted.model_validate_json(body)
    except ValidationError as error:
        faults = [each | {"loc": each["loc"][:1] or ("body",)} for each in error.errors()]
        raise RequestValidationError(faults) from None
    if wanted.model and catalogue.choose(wanted.model).model != model:
        raise HTTPException(404, f"unknown model. This server has {model}")
    if wanted.dimensions not in (None, dimensions):
        raise HTTPException(400, f"this model's vectors have {dimensions} dimensions")
    return wanted
