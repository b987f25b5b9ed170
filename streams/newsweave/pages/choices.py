"""What the editing dialog offers to merge with, or to move to."""

from typing import Annotated

from fastapi import Query

from newsweave.api.context import PRINTABLE, Desk, Json, Serving
from newsweave.api.tokens import needs
from newsweave.editing.choosing import choices
from newsweave.pages.page import page_router
from newsweave_models.linking.scorer import Level

router = page_router()

Text = Annotated[str, Query(max_length=500, pattern=PRINTABLE)]


# Unlike /v1/search, it does not count what is typed as a reader's query.
@router.get("/editing/choices", dependencies=[needs("edit")])
def editing_choices(
    service: Serving, desk: Desk, level: Level, q: Text = "", like: Text = "", own: Text = ""
) -> Json:
    found = choices(service.store, service.searcher, desk, level, q, like, own)
    fields = "id", "headline", "first", "size", "sources"
    return Json({"results": [{name: group[name] for name in fields} for group in found]})
