import math

from servers.llm import Response
from site_fixtures import wait_for


def test_items_are_placed_while_the_model_hangs_and_corrected_once_it_answers(
    start, llm_server, fragmented, replay
):
    llm_server.script = lambda messages: Response(answer(messages), delay=math.inf)

    def answer(messages):
        return fragmented.knows(messages) if "yes or no" in messages[0]["content"] else ""

    server = start("--llm", llm_server.url, "--llm-model", "scripted")
    client = server.client()
    client.publish(*fragmented.records[:20])
    wait_for(lambda: llm_server.chats)
    client.publish(*fragmented.records[20:])
    placed = client.head_seq()
    assert client.read(f"/v1/items/{fragmented.records[-1]['id']}")["event"]

    llm_server.released.set()
    wait_for(lambda: any(u["type"] == "story.merged" for u in client.log()[placed:]))
    replay(client.log())
    assert client.metric("newsweave_verdicts_total", level="story", answer="yes")
    assert server.errors() == []
