"""Sends a message through Apprise. No part of a URL goes into an error or a log."""

import logging
import time
from collections.abc import Collection, Iterator
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from typing import Any

from newsweave.errors import InputError

TIME_LIMIT = 20
REPLY_BYTES = 4_000_000
"""The longest real replies are lists of a workspace's rooms or users."""
_DEADLINE: ContextVar[float | None] = ContextVar("deadline", default=None)

# Apprise can also run programs, read files, and speak to any port in a dozen protocols. A caller
# over HTTP gets what a webhook gets: a POST with no headers of the caller's, and no redirects.
_POSTING = """discord gchat gotify json mailgun mmost ntfy pagerduty postmark pover resend rocket
    sendgrid ses slack tgram workflows wxteams zulip"""
_OPTIONS = """api-version bcc botname cc channel footer format from image key mode name pa pass
    priority region reply route routeid sig silent smtp thread to token topic user"""

# These quote addresses in their warnings.
for _logger in map(logging.getLogger, ("apprise", "urllib3")):
    _logger.propagate = False
    _logger.setLevel(logging.CRITICAL + 1)


class Service:
    def __init__(self, url: str, *, trusted: bool, mail_servers: Collection[str] = ()) -> None:
        """A URL is `trusted` if it came from the command line. Any other is held to the rules."""
        import apprise
        from apprise.plugins import url_to_dict

        self.url, self.trusted = url, trusted
        try:
            parts: Any = url_to_dict(url) if url.isprintable() else None  # type: ignore[no-untyped-call]
        except Exception:
            # Each service has a parser of its own, and any of them may quote the URL.
            parts = None
        if not parts:
            raise InputError("the target is not a URL that Apprise knows, such as slack://A/B/C")
        if not trusted:
            _check(parts)
        limits = {} if trusted else {"allow_path": [], "reject_url": "*"}
        asset = apprise.AppriseAsset(
            app_id="Newsweave",
            app_desc="Newsweave",
            http_redirects=False,
            service_timeout=TIME_LIMIT,
            **limits,  # type: ignore[arg-type]
        )
        # A message that is too long would be refused at every retry.
        plugin: Any = apprise.Apprise.instantiate({"overflow": "truncate"} | parts, asset)
        if plugin is None:
            raise InputError(f"the {parts['schema']}:// target is incomplete, or cannot work here")
        if not trusted and _is(parts, "mailto"):
            _check_mail(f"{plugin.smtp_host}:{plugin.port}", mail_servers)
        self.name = str(plugin.service_name)
        self.room: int = plugin.body_maxlen
        self._apprise = apprise.Apprise(plugin, asset)

    def send(self, title: str, body: str) -> bool:
        """Whether it was taken. Declared as text, it is escaped for services that read markup."""
        _bound_replies()
        earlier = _DEADLINE.set(time.monotonic() + TIME_LIMIT)
        try:
            return bool(self._apprise.notify(body, title, body_format="text"))
        finally:
            _DEADLINE.reset(earlier)


@cache
def _bound_replies() -> None:
    """Each of Apprise's services calls `requests` itself, and reads the reply to its end."""
    response: Any = import_module("requests").Response
    whole = response.iter_content

    def start(reply: Any, *arguments: Any, **options: Any) -> Iterator[bytes]:
        size, deadline = 0, _DEADLINE.get()
        for chunk in whole(reply, *arguments, **options):
            yield chunk
            size += len(chunk)
            if deadline and (size > REPLY_BYTES or time.monotonic() > deadline):
                reply.close()
                return

    response.iter_content = start


def _is(parts: dict[str, Any], *schemes: str) -> bool:
    """A service has several schemes, such as json and jsons."""
    from apprise.manager_plugins import NotificationManager

    plugins: Any = NotificationManager()  # type: ignore[no-untyped-call]
    return any(each in plugins and plugins[each] is plugins[parts["schema"]] for each in schemes)


def _check(parts: dict[str, Any]) -> None:
    if not _is(parts, "mailto", *_POSTING.split()):
        raise InputError(f"a {parts['schema']}:// target can be added only from the command line")
    extras = any(parts.get(f"qsd{sign}") for sign in "+-:")
    if extras or set(parts.get("qsd", ())).difference(_OPTIONS.split()):
        raise InputError(
            "the target has an option that can be set only from the command line. "
            f"These are allowed: {', '.join(_OPTIONS.split())}."
        )


def _check_mail(server: str, allowed: Collection[str]) -> None:
    if server.lower() not in map(str.lower, allowed):
        raise InputError("the target's HOST:PORT is not in the setting mail_servers")
