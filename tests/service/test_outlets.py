from site_fixtures import wait_for

from newsweave.schemas.readers import RatingsReceipt

TABLE = "Outlet;Bias\nGull;Lean Left\nKite;left\nKite;right\nOwl;wise\n"


def test_ratings_reach_a_running_service(api):
    api.publish({"id": "a", "title": "Valdora ferry sinks off Cape Mirren", "source": "Gull"})
    receipt = RatingsReceipt(**api.post("/v1/outlets", content=TABLE).json())
    assert (receipt.accepted, receipt.rejected, receipt.disputed) == (3, 1, ["Kite"])
    assert api.read("/v1/outlets")["results"][0] == {"name": "Gull", "domain": None, "stance": -1}
    [story] = api.read("/v1/stories")["results"]
    assert story["coverage"]["left"]["headline"]["item"] == "a"

    assert api.post("/v1/outlets?replace=true", content="no table").status_code == 400
    assert api.read("/v1/items/a")["stance"] == -1
    assert api.delete("/v1/outlets").status_code == 204
    assert api.read("/v1/items/a")["stance"] is None


def test_only_the_edit_token_changes_ratings(locked):
    for right, status in ("read", 403), ("publish", 403), ("edit", 200):
        client = locked.client("rated", locked.tokens[right])
        assert client.post("/v1/outlets", content=TABLE).status_code == status


def test_the_command_imports_beside_a_running_service(start, newsweave):
    client = start().client()
    client.publish({"id": "a", "title": "Harbour bridge is closed", "source": "Gull"})
    assert "will rate the stored items" in newsweave("outlets", "import", "-", stdin=TABLE).stdout
    wait_for(lambda: client.read("/v1/items/a")["stance"] == -1)
