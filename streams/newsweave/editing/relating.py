"""Takes an editor's word on two items, and makes the least change that it calls for."""

from newsweave.editing.editor import editing
from newsweave.errors import InputError
from newsweave.store.database import Store
from newsweave_models.linking.scorer import LEVELS, Level


def relate(
    store: Store, desk: str, ids: tuple[str, str], share: Level | None
) -> list[dict[str, str]]:
    """`share` is the smallest group that they are both in. Returns where each then is."""
    said: dict[Level, bool] = {"event": share == "event", "story": share is not None}
    with editing(store, desk) as editor:

        def stored(*wanted: str) -> list[dict[str, str]]:
            found = editor.parts("event", wanted)
            return [found[id_] for id_ in wanted]

        # A reprint goes where its original does.
        one, other = (editor.original(id_) for id_ in ids)
        if one == other:
            raise InputError("those are one item, or reprints of one, and always stay together")
        for level in LEVELS:
            first, second = stored(one, other)
            if said[level] != (first[level] == second[level]):
                part = first["id" if level == "event" else "event"]
                editor.move(level, part, second[level] if said[level] else None, alone=True)
        for level in LEVELS:
            editor.pin(level, {one, other, *ids})
            editor.examples.note(level, one, other, said[level])
        editor.examples.keep([item["story"] for item in stored(one, other)])
        return [{name: item[name] for name in ("id", *LEVELS)} for item in stored(*ids)]
