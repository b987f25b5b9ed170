"""The routes by which an editor merges, splits, moves and names. Each answers after its commit."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Depends

from newsweave.api.context import Desk, Json, Serving
from newsweave.api.tokens import TokenFirst, needs
from newsweave.editing.editor import Editor, editing
from newsweave.schemas.editing import Corrected, EventSplit, Merge, Move, Naming, StorySplit
from newsweave.store.views import View

router = APIRouter(
    prefix="/v1", tags=["editing"], dependencies=[needs("edit")], route_class=TokenFirst
)

_Correct = Callable[[Callable[[Editor], View]], Json]


async def _correcting(service: Serving, desk: Desk) -> _Correct:
    def correct(act: Callable[[Editor], View]) -> Json:
        with editing(service.store, desk) as editor:
            place = act(editor)
        return Json(place)

    return correct


Correct = Annotated[_Correct, Depends(_correcting)]


@router.post("/stories/{id}/merge", response_model=Corrected)
def merge_story(correct: Correct, id: str, body: Merge) -> Json:
    """All of a story's events join another story, and its id then stands for that one."""
    return correct(lambda editor: editor.merge("story", id, body.into))


@router.post("/events/{id}/merge", response_model=Corrected)
def merge_event(correct: Correct, id: str, body: Merge) -> Json:
    """All of an event's items join another event, and its id then stands for that one."""
    return correct(lambda editor: editor.merge("event", id, body.into))


@router.post("/stories/{id}/split", response_model=Corrected)
def split_story(correct: Correct, id: str, body: StorySplit) -> Json:
    """Some of a story's events become a new story."""
    return correct(lambda editor: editor.split("story", id, body.events))


@router.post("/events/{id}/split", response_model=Corrected)
def split_event(correct: Correct, id: str, body: EventSplit) -> Json:
    """Some of an event's items become a new event of the same story."""
    return correct(lambda editor: editor.split("event", id, body.items))


@router.post("/events/{id}/move", response_model=Corrected)
def move_event(correct: Correct, id: str, body: Move) -> Json:
    """An event goes to another story, or to one of its own."""
    return correct(lambda editor: editor.move("story", id, body.into))


@router.post("/items/{id:path}/move", response_model=Corrected)
def move_item(correct: Correct, id: str, body: Move) -> Json:
    """An item and its reprints go to another event, or to one of their own."""
    return correct(lambda editor: editor.move("event", id.strip(), body.into))


@router.patch("/stories/{id}", response_model=Corrected)
def name_story(correct: Correct, id: str, body: Naming) -> Json:
    """Give a story a headline that nothing will rewrite, or take it away."""
    return correct(lambda editor: editor.name("story", id, body.headline))


@router.patch("/events/{id}", response_model=Corrected)
def name_event(correct: Correct, id: str, body: Naming) -> Json:
    """Give an event a headline that nothing will rewrite, or take it away."""
    return correct(lambda editor: editor.name("event", id, body.headline))
