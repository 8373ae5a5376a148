"""A FastMCP server. It serves HTTP on the port in PORT, and else speaks on standard input and output."""

import os

from fastmcp import Context, FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.utilities.types import Image
from mcp.types import ElicitRequest, ElicitRequestFormParams, InputRequiredResult
from pydantic import BaseModel

mcp = FastMCP("Ferries")


class Departure(BaseModel):
    to: str
    leaves: str


@mcp.tool(annotations={"readOnlyHint": True})
async def next_ferry(to: str, ctx: Context) -> Departure:
    """Says when the next ferry leaves."""
    await ctx.report_progress(1, 2, "Reading the timetable")
    if to != "Hydra":
        raise ToolError(f"No ferry goes to {to}.")
    return Departure(to=to, leaves="09:00")


@mcp.tool
def route_map() -> Image:
    """Draws the routes."""
    return Image(data=b"a map", format="png")


@mcp.tool
async def book(ctx: Context) -> str:
    """Books seats, and asks how many while its call stays open."""
    answer = await ctx.elicit("How many seats?", response_type=int)
    if answer.action != "accept":
        raise ToolError("Nothing was booked.")
    return f"Booked {answer.data}."


@mcp.tool
def reserve(ctx: Context) -> str | InputRequiredResult:
    """Reserves seats, and ends its first call with the question."""
    if ctx.input_responses:
        return f"Booked {ctx.input_responses['seats'].content['value']}."
    form = {"type": "object", "properties": {"value": {"type": "integer"}}, "required": ["value"]}
    question = ElicitRequestFormParams(message="How many seats?", requested_schema=form)
    return InputRequiredResult(input_requests={"seats": ElicitRequest(params=question)}, request_state="asked")


if "PORT" in os.environ:
    mcp.run("http", host="127.0.0.1", port=int(os.environ["PORT"]), show_banner=False)
else:
    mcp.run(show_banner=False)
