"""A FastAPI service, whose OpenAPI document is at /openapi.json."""

import os
from datetime import datetime
from typing import Annotated

import uvicorn
from fastapi import FastAPI, Header, HTTPException, Query
from pydantic import BaseModel, Field

app = FastAPI(title="Ferries")


class Party(BaseModel):
    seats: int = Field(gt=0)
    guests: list["Party"] = []


class Booking(BaseModel):
    to: str
    party: Party
    extras: list[str]
    note: str | None
    leaves: datetime


@app.post("/ferries/{to}/bookings", operation_id="book", status_code=201)
def book(
    to: str,
    party: Party,
    extra: Annotated[list[str] | None, Query()] = None,
    x_note: Annotated[str | None, Header()] = None,
) -> Booking:
    """Books seats on the next ferry."""
    if to == "Atlantis":
        raise HTTPException(404, "No ferry goes there.")
    return Booking(to=to, party=party, extras=extra or [], note=x_note, leaves=datetime(2030, 1, 1, 9))


@app.delete("/bookings/{number}", status_code=204)
def cancel(number: int) -> None:
    """Cancels a booking."""


uvicorn.run(app, host="127.0.0.1", port=int(os.environ["PORT"]))
