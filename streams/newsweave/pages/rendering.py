"""The templates, and the rules that keep text from items as text."""

import re
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from newsweave.counting import count
from newsweave.linking.explaining import why_in_event, why_in_story
from newsweave.pages import charts, wording
from newsweave.timelines.captions import dispute_label, written_note

_TURNS = re.compile("[\u202a-\u202e\u2066-\u2069]")
_WEB = re.compile(r"https?://[^\x00-\x20\x7f]+", re.IGNORECASE)


def web_address(url: str | None) -> str | None:
    """The store holds no other kind, but a link that can run script must not rest on that."""
    return url if url and _WEB.fullmatch(url) else None


def segment(id_: str) -> str:
    """A browser takes `.` and `..` out of a path, however they are spelt. No id ends in a space."""
    return quote(f"{id_} " if id_ in (".", "..") else id_, safe="")


def _unturned(value: object) -> object:
    """These marks can make the words around them read backwards."""
    if isinstance(value, str) and not isinstance(value, Markup) and not value.isascii():
        return _TURNS.sub("", value)
    return value


TEMPLATES = Environment(
    loader=PackageLoader("newsweave.pages"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_unturned,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.globals.update(charts=charts)
TEMPLATES.filters.update(
    web_address=web_address,
    segment=segment,
    dispute_label=dispute_label,
    written_note=written_note,
    number="{:,}".format,
    counted=count,
    day=wording.day,
    hour=wording.hour,
    moment=wording.moment,
    stamp=wording.stamp,
    period=wording.period,
    lede=wording.lede,
    further=wording.further,
    why_in_event=why_in_event,
    why_in_story=why_in_story,
    outlet=wording.outlet,
)
