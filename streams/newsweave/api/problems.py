"""Every failure is answered as RFC 9457 problem+json."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from newsweave.api.context import Json
from newsweave.errors import ConflictError, ExpiredError, InputError, NewsweaveError, NotFoundError
from newsweave.schemas.health import Problem
from newsweave_models.errors import ModelError

MEDIA_TYPE = "application/problem+json"
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"description": what, "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
    for status, what in (("4XX", "The request was refused."), ("5XX", "Try again later."))
}
FAILURES = HTTPException, RequestValidationError, NewsweaveError, ModelError

log = logging.getLogger(__name__)


def problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, **more: object
) -> Json:
    detail = detail.encode(errors="replace").decode()
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    return Json(body | {"detail": detail} | more, status, headers, MEDIA_TYPE)


async def answer(_: Request, error: Exception) -> Json:
    match error:
        case HTTPException():
            return problem(error.status_code, error.detail, error.headers)
        case RequestValidationError():
            faults = (f"{each['loc'][-1]}: {each['msg']}" for each in error.errors()[:10])
            return problem(422, "; ".join(faults))
        case NotFoundError():
            return problem(404, str(error))
        case ExpiredError():
            return problem(410, str(error))
        case ConflictError():
            return problem(409, str(error))
        case InputError():
            return problem(400, str(error))
    # The cause names paths and servers, which are for the operator alone.
    log.error("%s", error)
    return problem(503, "a part of the service is not available", {"Retry-After": "5"})


def answer_failures(app: FastAPI) -> None:
    for kind in FAILURES:
        app.add_exception_handler(kind, answer)
