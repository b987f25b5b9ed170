"""A feed to poll, and how to name it without giving away its credentials."""

import re
from dataclasses import dataclass, field

from httpx2 import URL, InvalidURL

from newsweave.reading.feeds import feed_key

# Private feeds carry a token in the path, as a UUID, hex or base64. Few words are this long.
_TOKEN = re.compile(r"[\w~%=+-]{16,}")
_SLUG = re.compile(r"[a-z]{1,15}(?:[-_][a-z]{1,15})+")
_FEED_SCHEME = re.compile(r"^feed:(?://)?(?=https?:)|^(feed://)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Feed:
    url: str = field(repr=False)
    title: str | None = None
    """What the list calls it, which becomes its entries' source."""
    full_text: bool = False
    site: str | None = None
    """The home page that the list gives for it."""
    public_only: bool = False
    """It came from a list on the internet, whose author must not reach into this network."""

    @property
    def key(self) -> str:
        """Ids are public and outlive a password, so none goes into them."""
        url = URL(self.url)
        return feed_key(str(url.copy_with(username=url.username, password="")))

    @property
    def shown(self) -> str:
        return shown(URL(self.url))


def feed_address(text: str) -> str | None:
    """The address in a standard form, or None if it is not one that can be fetched."""
    text = _FEED_SCHEME.sub(lambda scheme: "http://" if scheme[1] else "", text.strip())
    try:
        url = URL(text)
        return str(url.copy_with(fragment=None)) if is_fetchable(url) else None
    except (InvalidURL, UnicodeError):
        return None


def is_fetchable(url: URL) -> bool:
    named = bool(url.raw_host) and b"%20" not in url.raw_host
    return url.scheme in ("http", "https") and named and 0 < (url.port or 1) < 1 << 16


def bare(url: URL) -> URL:
    return url.copy_with(userinfo=b"", query=None, fragment=None)


def shown(url: URL) -> str:
    """The address for health, logs and rejects."""
    path, query, _ = url.raw_path.decode().partition("?")
    path = _TOKEN.sub(lambda run: run[0] if _SLUG.fullmatch(run[0]) else "***", path)
    return f"{url.scheme}://{url.netloc.decode()}{path}{query and '?***'}"
