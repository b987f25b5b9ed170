"""An editor's controls, in a browser."""

from playwright.sync_api import expect


def story_of(visitor, item):
    return visitor.api.read(f"/v1/items/{item}")["story"]


def test_a_story_is_renamed_merged_and_split_by_keyboard(visitor, harbour):
    visitor.api.publish(*harbour)
    whale, fire = story_of(visitor, "ca44eb86"), story_of(visitor, "9d33a01c")
    page = visitor.open(f"/stories/{whale}")
    dialog, keys = page.get_by_role("dialog"), page.keyboard

    page.get_by_role("button", name="Rename").press("Enter")
    dialog.get_by_label("Headline").fill(" ")
    keys.press("Enter")
    expect(dialog.get_by_role("alert")).to_have_text("A headline cannot be empty.")
    keys.type("<i>The whale")
    keys.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("<i>The whale")
    expect(page.get_by_role("button", name="Rename")).to_be_focused()

    page.get_by_role("button", name="Merge").press("Enter")
    keys.type("Selwick warehouse")
    expect(dialog.get_by_role("status")).to_contain_text("found")
    assert visitor.barriers() == []
    for key in "Tab", "Space", "Enter":
        keys.press(key)
    page.wait_for_url(f"**/stories/{fire}?*")
    expect(page.get_by_role("heading", level=1)).to_have_text("<i>The whale")

    page.get_by_role("button", name="Split").press("Enter")
    dialog.get_by_role("checkbox").first.press("Space")
    keys.press("Enter")
    expect(page.locator("#notice")).to_contain_text("Split off as")
    assert story_of(visitor, "9d33a01c") != fire


def test_an_item_is_moved_from_the_timeline_to_an_event_found_by_its_name(
    visitor, harbour, eventually
):
    visitor.api.publish(*harbour[:10])
    target = visitor.api.read("/v1/items/c8450070")["event"]
    visitor.api.patch(f"/v1/events/{target}", json={"headline": "Quayside row"})
    page = visitor.open(f"/stories/{story_of(visitor, '9d33a01c')}")
    page.locator("details.reports summary").first.click()
    page.locator("#item-9d33a01c").get_by_role("button", name="Move item").click()
    expect(page.get_by_label("A new event of its own")).to_be_visible()
    held = []
    page.route(lambda url: "q=quayside" in url, lambda route: held.append(route))
    page.get_by_label("Find the other event").fill("quayside")
    # Playwright runs a route's handler only during one of its own calls.
    eventually(lambda: page.title() and held)
    # It is chosen from the first list, before the answer to what was typed replaces that.
    page.get_by_label("Quayside row").check()
    held[0].continue_()
    expect(page.locator("#editor-status")).to_contain_text("found")
    expect(page.get_by_label("Quayside row")).to_be_focused()
    page.get_by_role("dialog").get_by_role("button", name="Move").click()
    expect(page.locator("#item-9d33a01c")).to_have_count(0)
    assert visitor.api.read("/v1/items/9d33a01c")["event"] == target


def test_only_an_editor_is_shown_the_controls(locked_site, harbour):
    editor, reader = (locked_site.client("shown", locked_site.tokens[r]) for r in ("edit", "read"))
    editor.publish(harbour[0])
    item = editor.read(f"/v1/items/{harbour[0]['id']}")
    for path in f"/stories/{item['story']}", f"/events/{item['event']}", f"/items/{item['id']}":
        assert "data-edit" in editor.get(path).text
        assert "data-edit" not in reader.get(path).raise_for_status().text
