"""Fields that several shapes have."""

from typing import Annotated

from pydantic import Field

Time = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
Day = Annotated[str, Field(json_schema_extra={"format": "date"})]
Next = Annotated[str | None, Field(description="The `cursor` for the next page, if there is one.")]
Seq = Annotated[int, Field(description="The last update that this reply reflects.")]
