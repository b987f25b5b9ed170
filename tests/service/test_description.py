"""Every route in /openapi.json, with requests that schemathesis makes up from it."""

import os

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 0))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
MODES = GenerationMode.POSITIVE, GenerationMode.NEGATIVE


def furnish(api, harbour, hook):
    """The names of real things, by the word for them in a path or a field."""
    api.publish(*harbour)
    api.post("/v1/watchlists", json={"name": "port", "query": "port"}, params={"replace": True})
    items = [api.get(f"/v1/items/{item['id']}") for item in harbour[::4]]
    items = [item.json() for item in items if item.is_success]
    made = {
        "topics": api.post("/v1/topics", json={"keywords": ["port"]}),
        "webhooks": api.post("/v1/webhooks", json={"url": hook}),
        "targets": api.post("/v1/watchlists/port/targets", json={"url": apprise(hook)}),
    }
    real = {name: [reply.json().get("id", "gone")] for name, reply in made.items()}
    for field, name in ("id", "items"), ("event", "events"), ("story", "stories"):
        real[name] = [item[field] for item in items] or ["gone"]
    return real | {"watchlists": ["port"], "readers": ["a"]}


def apprise(url):
    return url.replace("http", "json", 1)


@st.composite
def cases(draw, operation, real, hook):
    case = draw(st.one_of(*(operation.as_strategy(mode) for mode in MODES)))
    words = operation.path.replace(".atom", "").split("/")
    body = case.body if isinstance(case.body, dict) else {}
    if draw(st.sampled_from((True, True, True, False))):
        # Made-up names find nothing, and so would never get past a 404.
        case.query = {name: value for name, value in (case.query or {}).items() if name != "desk"}
        for name in case.path_parameters or ():
            kind = words[words.index(f"{{{name}}}") - 1]
            case.path_parameters[name] = draw(st.sampled_from(real.get(kind, ["a"])))
        for name in sorted(body.keys() & real.keys()):
            body[name] = draw(st.lists(st.sampled_from(real[name]), min_size=1, max_size=2))
        if "into" in body:
            body["into"] = draw(st.sampled_from(real["events"] + real["stories"]))
    if "url" in body and words[-1] != "items":
        # The server calls these addresses.
        body["url"] = apprise(hook) if words[-1] == "targets" else hook
    return case


def answer(case, session, base):
    request = case.as_transport_kwargs(base_url=base)
    with session.request(**request, stream=True, timeout=120, allow_redirects=False) as reply:
        endless = reply.headers.get("content-type", "").startswith("text/event-stream")
        # uvicorn itself refuses an address past 64 kB, in plain text.
        if not endless and len(reply.url) < 1 << 16:
            case.validate_response(reply, checks=CHECKS)


@pytest.mark.parametrize("dialect", ["sqlite", "postgresql"] if ROUNDS else ["sqlite"])
def test_no_request_fails_the_server_or_gets_an_undescribed_reply(start, harbour, site, url):
    server = start(database=url or "")
    api = server.client()
    schema = schemathesis.openapi.from_dict(api.read("/openapi.json"))
    operations = [found.ok() for found in schema.get_all_operations()]
    real, failures = furnish(api, harbour, site.url), []
    with requests.Session() as session:
        session.trust_env = False
        # What is deleted is of no more use to the other routes, and goes before what holds it.
        for operation in sorted(operations, key=lambda o: (o.method == "delete", -len(o.path))):

            @settings(
                max_examples=ROUNDS or 5,
                derandomize=not ROUNDS,
                database=None,
                deadline=None,
                phases=[Phase.generate],
                suppress_health_check=list(HealthCheck),
            )
            @given(cases(operation, real, site.url))
            def conforms(case):
                answer(case, session, server.url)

            try:
                conforms()
            except BaseExceptionGroup as failure:
                failures.append(f"{operation.label}: {failure}")
    assert not failures, "\n".join(failures)
    assert server.errors() == []


def test_a_time_zone_that_is_not_text_is_refused(api):
    body = rb'{"url": "unknown://", "timezone": "\ud800"}'
    headers = {"content-type": "application/json"}
    reply = api.post("/v1/watchlists/a/targets", content=body, headers=headers)
    assert (reply.status_code, reply.json()["detail"][:9]) == (422, "timezone:")


def test_each_format_of_a_timeline_is_described(api):
    paths = api.read("/openapi.json")["paths"]
    for path in "/v1/timeline", "/v1/topics/{id}", "/v1/watchlists/{name}/timeline":
        assert "text/csv" in str(paths[path]["get"]["responses"]["200"]["content"].keys())
