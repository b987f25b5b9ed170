"""What a producer hears back, of records that were taken or refused."""

from pydantic import BaseModel, Field

from newsweave.schemas.fields import Next


class Refusal(BaseModel):
    origin: dict[str, str | int]
    reason: str


class DeadLetter(Refusal):
    """A record that could not be used."""

    payload: str
    payload_base64: str | None = Field(None, description="The message, if `payload` is not exact.")
    truncated: bool = Field(False, description="Whether `payload` is only its start.")
    desk: str | None = None


class ListedReject(Refusal):
    id: str
    payload: str


class Rejects(BaseModel):
    results: list[ListedReject]
    next: Next


class SignalReceipt(BaseModel):
    accepted: int = Field(description="How many records are durable, repeats included.")
    rejected: int
    rejects: list[Refusal] = Field(description="The first hundred.")


class Receipt(SignalReceipt):
    ids: list[str] = Field(description="Those of the accepted records, in the order sent.")
