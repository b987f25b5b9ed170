"""The routes that manage webhooks."""

import secrets
from base64 import b64encode

from fastapi import APIRouter, HTTPException, Response

from newsweave.api.context import Desk, Json, Serving
from newsweave.api.tokens import needs
from newsweave.errors import InputError, NotFoundError
from newsweave.records import timestamp
from newsweave.schemas.updates import NewWebhook, WebhookRequest, Webhooks
from newsweave.store import webhooks as saved
from newsweave.store.views import View
from newsweave.subscriptions.webhooks import status_of

MOST_WEBHOOKS = 200

router = APIRouter(prefix="/v1/webhooks", tags=["subscribing"], dependencies=[needs("edit")])


@router.post("", status_code=201, response_model=NewWebhook)
def add_webhook(service: Serving, desk: Desk, wanted: WebhookRequest) -> Json:
    """Have updates posted to an address. This is the only time that the secret is shown."""
    if len(saved.every(service.store)) >= MOST_WEBHOOKS:
        raise HTTPException(409, f"there are already {MOST_WEBHOOKS} webhooks, which is the limit")
    with service.views(desk) as views:
        head = views.seq()
        if wanted.after is not None:
            views.require_updates_after(wanted.after)
        if wanted.story:
            views.story(wanted.story)
        if wanted.watchlist is not None:
            views.watchlist(wanted.watchlist)
    seq = head if wanted.after is None else wanted.after
    if seq > head:
        raise InputError(f"the log of the desk {desk} ends at {head}, before {seq}")
    id_, secret = secrets.token_hex(8), b64encode(secrets.token_bytes(32)).decode()
    hook = saved.Webhook(f"wh{id_}", desk, str(wanted.url), f"whsec_{secret}", wanted.story, seq)
    hook.watchlist = wanted.watchlist
    saved.add(service.store, hook)
    return Json(_shown(hook) | {"secret": hook.secret}, 201)


@router.get("", response_model=Webhooks)
def webhooks(service: Serving, desk: Desk) -> Json:
    """The desk's webhooks, and how their deliveries stand."""
    own = [_shown(hook) for hook in saved.every(service.store) if hook.desk == desk]
    return Json({"results": own, "next": None})


@router.delete("/{id}", status_code=204)
def remove_webhook(service: Serving, desk: Desk, id: str) -> Response:
    if not saved.remove(service.store, desk, id):
        raise NotFoundError(f"the desk {desk} has no webhook with the id {id}")
    return Response(status_code=204)


def _shown(hook: saved.Webhook) -> View:
    retry = timestamp(int(hook.retry_at)) if hook.failures and hook.retry_at else None
    names = ("id", "url", "story", "watchlist", "seq", "failures", "error")
    return {name: getattr(hook, name) for name in names} | {
        "status": status_of(hook),
        "retry_at": retry,
    }
