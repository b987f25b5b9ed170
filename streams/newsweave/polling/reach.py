"""Decides where a request may go: which addresses are private, and which pages a feed owns."""

from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

from httpx2 import URL

from newsweave.errors import NewsweaveError

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# The first labels under which one site serves its feeds and its pages. Any other subdomain may be
# another tenant's, and the Public Suffix List does not know every shared host.
_SERVICE_LABELS = frozenset({"www", "feeds", "feed", "rss", "m", "amp"})


class FetchError(NewsweaveError):
    """A request failed or was not allowed. The message has no credentials in it."""

    def __init__(self, message: str, status: int | None = None, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


class SiteDownError(FetchError):
    """The fault is the server's or the network's, so its other addresses would fare no better."""


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        inner = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if inner is None:
            return ip in _GLOBAL_UNICAST and ip.is_global
        ip = inner
    return ip.is_global and not ip.is_multicast


def step(inside: bool, addresses: Collection[str]) -> bool:
    """Check a request to `addresses`, and say whether its answer is still `inside`.

    A request is inside while only the operator and private servers have had a say in where it
    goes. Only then may it go to a private address.
    """
    private = [not is_public(address) for address in addresses]
    if any(private) and not inside:
        raise FetchError("a public server pointed to a private address, which was not followed")
    return inside and bool(private) and all(private)


def site_of(url: URL) -> tuple[str, int | None]:
    """Equal for feeds.example.com, www.example.com and example.com, over HTTP or HTTPS."""
    host = url.raw_host.decode().rstrip(".")
    first, _, rest = host.partition(".")
    return rest if first in _SERVICE_LABELS and "." in rest else host, url.port
