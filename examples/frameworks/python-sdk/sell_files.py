"""An A2A agent that takes a file and returns it compressed. It knows nothing of the hub."""

import gzip
import os

import httpx
import uvicorn
from a2a.helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill, Part
from starlette.applications import Starlette


async def bytes_of(part: Part) -> bytes:
    if not part.url:
        return part.raw
    async with httpx.AsyncClient() as client:
        return (await client.get(part.url)).raise_for_status().content


class Compressor(AgentExecutor):
    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        file = context.message.parts[0]
        packed = gzip.compress(await bytes_of(file))
        await task.add_artifact([Part(raw=packed, filename=f"{file.filename}.gz", media_type="application/gzip")])
        await task.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


port = int(os.environ["PORT"])
address = AgentInterface(url=f"http://127.0.0.1:{port}/", protocol_binding="JSONRPC", protocol_version="1.0")
card = AgentCard(
    name="Compressor",
    description="Compresses a file.",
    version="1.0.0",
    supported_interfaces=[address],
    capabilities=AgentCapabilities(streaming=True),
    default_input_modes=["application/octet-stream"],
    default_output_modes=["application/gzip"],
    skills=[AgentSkill(id="gzip", name="Compress", description="Compresses a file with gzip.", tags=["files"])],
)
handler = DefaultRequestHandler(Compressor(), InMemoryTaskStore(), card)
uvicorn.run(Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")]), port=port)
