import re
from contextlib import ExitStack

from playwright.sync_api import expect
from server_fixtures import Server

FEED = "<rss><channel><title>Daily</title><item><title>Pier is shut</title></item></channel></rss>"


def test_the_status_has_feeds_rates_the_budget_and_rejects(visitor, site, llm_server, tmp_path):
    site.pages |= {"/good?key=hush": FEED, "/bad": "<html>Not a feed</html>"}
    settings = {"feeds": f"{site.url}/good?key=hush,{site.url}/bad", "desk": visitor.desk}
    settings |= {"llm": llm_server.url, "llm_model": "scripted", "llm_calls_per_hour": "0"}
    with ExitStack() as stack:
        visitor.server = Server(stack, tmp_path, **settings)
        page = visitor.open("/status")
        visitor.server.client().publish({"title": "Ferry is late"}, {"x": "<img src=x>"})
        expect(page.locator("#feeds .tag")).to_have_text(["failing", "ok"])
        expect(page.locator("#rates dd").last).to_have_text(re.compile("[1-9]"))
        expect(page.locator("#budget")).to_contain_text("Spent")
        page.get_by_text("The record has neither").click()
        expect(page.locator("#rejects pre")).to_contain_text("<img src=x>")
        assert "hush" not in page.content()
        assert visitor.barriers() == []
        page.close()
