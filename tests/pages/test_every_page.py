"""What must hold on all pages, which are found by following their links."""

import html
import re
from urllib.parse import urljoin

from playwright.sync_api import expect

STARTS = "/", "/search?q=selwick", "/search?q=selwick&what=items", "/timeline?q=selwick"
MARKUP = "<svg/onload=alert(1)>\"'&?#%2F"
IDS = "..", ".", "a/../b", "x/move", "/lead", "%2e%2e", "עברית"


def crawl(client):
    """Each page's text by its address, which is resolved as a browser would."""
    pages, waiting = {}, list(STARTS)
    while waiting:
        if (address := waiting.pop()) not in pages:
            reply = client.get(address, headers={"Accept": "text/html"}).raise_for_status()
            pages[address] = reply.text
            links = re.findall(r'(?:href|data-later|data-src)="(/[^"#]*)', reply.text)
            waiting += [
                urljoin("/", link)
                for link in map(html.unescape, links)
                if "desk=desk" not in link and not re.match("/(static|docs|metrics)", link)
            ]
    return pages


def test_odd_names_lead_everywhere_as_text_and_forgotten_items_are_nowhere(open_site, report):
    client = open_site.client(f"../{MARKUP}")
    secret = {"text": f"Officials said that zorbulon leaked from a tank {MARKUP}.", "url": None}
    items = [
        report("fire", f"Zorbulon {MARKUP} {at}", id=id_, stance=at % 3 - 1, **secret)
        | {"category": MARKUP}
        for at, id_ in enumerate(IDS)
    ]
    name = MARKUP.replace("/", " ")
    client.post("/v1/watchlists", json={"name": name, "terms": ["selwick"]}).raise_for_status()
    client.publish(report("fire", "Stays"), *items)
    client.post("/v1/topics", json={"keywords": ["selwick"]}).raise_for_status()
    client.get("/for-you")
    client.post("/for-you/clicks", json={"clicked": IDS}).raise_for_status()

    pages = crawl(client)
    shown = {address: text for address, text in pages.items() if not address.startswith("/v1/")}
    assert len({address for address in shown if address.startswith("/items/")}) == len(IDS) + 1
    assert {"watchlists", "topics", "events"} < {address.split("/")[1] for address in shown}
    assert not [address for address, text in shown.items() if "<svg/" in text or "<svg on" in text]

    client.publish(*({"delete": {"status": {"id_str": id_}}} for id_ in IDS))
    assert not [address for address, text in crawl(client).items() if "zorbulon" in text.lower()]


def test_an_item_whose_id_is_dots_is_opened_and_moved(visitor, report):
    visitor.api.publish(report("fire", "A"), report("fire", "B", id="..", url=None))
    page = visitor.open(f"/stories/{visitor.api.read('/v1/stories')['results'][0]['id']}")
    page.locator(".reports summary").click()
    page.locator(".item-title a[href^='/items/']").click()
    page.wait_for_url("**/items/**")
    page.get_by_role("button", name="Move item").click()
    page.get_by_label("A new event of its own").check()
    page.get_by_role("dialog").get_by_role("button", name="Move", exact=True).click()
    expect(page.locator("#notice")).to_contain_text("Moved to")


def test_a_card_cites_what_it_quotes_wherever_it_is(reader, report):
    reader.post("/v1/watchlists", json={"name": "w", "terms": ["selwick"]}).raise_for_status()
    reader.publish(report("fire", "A"), report("fire", "B"))
    for path in "/search?q=selwick", "/watchlists/w":
        assert 'class="cites"' in reader.get(path).text, path
