"""Tells when two addresses name one page."""

import re
from functools import lru_cache
from urllib.parse import unquote

from newsweave.reading.text import one_line, without_controls

# No browser or server accepts a longer one.
_MAX_URL_CHARS = 8192

_URL = re.compile(r"(?i:https?)://(?:[^/?#@]*+@)?([^/?#\s]++)([^?#]*+)(?:\?([^#]*+))?(#[!/].+)?")
_NO_SCHEME = re.compile(r"(?://)?((?:[\w-]+\.)+[a-zA-Z]{2,}(?:[/?].*)?)")
_EDITIONS = ("www.", "m.", "mobile.", "amp.")
_AMP_CACHE = re.compile(
    r"(?:[\w-]+\.cdn\.ampproject\.org/[cv]|google\.[a-z.]+/amp)/(?:s/)?([\w-]+\.[^/]+)(.*)"
)
_AMP_PATH = re.compile(r"/amp(?:html)?(?=/|$)|[./_-]amp(?=\.html?$)|\.amp$")
# Only names that never select a page. `ref`, `source` and `cid` do on some sites.
_TRACKING = re.compile(
    r"(?:(?:utm|mc|ns|at|pk|mtm|hsa)_\w*|fbclid|gclid|dclid|gbraid|wbraid|msclkid|yclid|twclid"
    r"|igshid|_ga|_gl|_hsenc|_hsmi|mkt_tok|ocid|ncid|cmpid|cmp|icid|ito|smid|smtyp|xtor|wt\.mc_id"
    r"|ref_src|ref_url|guccounter|guce_referrer\w*|amp|_amp|amp_js_v|amp_gsa|usqp)(?:=.*)?"
    r"|(?:output|outputtype|format|view)=amp|(?:ref|src|source|from|mod|feedtype)=rss.*",
    re.IGNORECASE,
)


def web_address(text: str) -> tuple[str, str] | tuple[None, None]:
    """The address to show and its canonical form. Only HTTP counts, so `javascript:` is dropped."""
    if len(text) > _MAX_URL_CHARS:
        return None, None
    url = one_line(text).replace("&amp;", "&")
    if parts := _URL.match(url):
        return url, _page(*parts.groups(""))
    if bare := _NO_SCHEME.fullmatch(url):
        return web_address("https://" + bare[1])
    return None, None


def _page(host: str, path: str, query: str, route: str) -> str:
    host = _site(host)
    if "%" in path:
        path = unquote(path, errors="backslashreplace")
    path = path.rstrip("/")
    if "amp" in path or "amp" in host:
        if cached := _AMP_CACHE.fullmatch(host + path):
            host, path = _site(cached[1]), cached[2]
        path = _AMP_PATH.sub("", path)
    if query:
        kept = sorted(part for part in query.split("&") if part and not _TRACKING.fullmatch(part))
        query = "?" + "&".join(kept) if kept else ""
    # A fragment such as #!/story/7 is how a single-page site names the page.
    return without_controls(host + path + query + route)


@lru_cache(maxsize=4096)
def _site(host: str) -> str:
    host = host.lower().removesuffix(":80").removesuffix(":443").rstrip(".")
    while host.startswith(_EDITIONS) and host.count(".") > 1:
        host = host.partition(".")[2]
    return host
