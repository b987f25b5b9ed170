"""Picks out the updates that concern some stories."""

from collections.abc import Iterable

from newsweave.store.views import Views
from newsweave.subscriptions.tail import Entry


class Following:
    """With no stories, all updates are wanted. A story is followed into those it merges with."""

    def __init__(self, views: Views, stories: Iterable[str]) -> None:
        self._stories = {id_ for story in stories for id_ in views.lineage(story)}

    def among(self, entries: list[Entry]) -> list[Entry]:
        return [entry for entry in entries if self._wants(entry)] if self._stories else entries

    def _wants(self, entry: Entry) -> bool:
        update = entry.update
        if update["type"] == "story.merged" and update["story"] in self._stories:
            self._stories.add(update["into"])
        return not self._stories.isdisjoint(map(update.get, ("story", "from_story", "into")))
