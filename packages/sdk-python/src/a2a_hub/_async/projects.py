from __future__ import annotations

from collections.abc import AsyncGenerator, Callable
from typing import Literal

import httpx
from typing_extensions import Unpack

from a2a_hub import models, params
from a2a_hub._http import API_PREFIX, PATIENT_RETRIES, path
from a2a_hub._runtime import async_closing, async_resolve
from a2a_hub.errors import ConnectionError
from a2a_hub.models import Batch, GroupProgress, Project

from .connection import AsyncPages, AsyncResource

_INTAKE_SECONDS = 660
"""The hub reads and checks every row before it answers."""


class AsyncProjects(AsyncResource):
    async def create(self, **project: Unpack[params.CreateProject]) -> Project:
        return await self._call(Project, "POST", "/projects", project)

    def list(self, **query: Unpack[params.ListProjects]) -> AsyncPages[models.ProjectSummary]:
        return AsyncPages(self._connection, models.ProjectSummary, "/projects", query)

    async def get(self, project_id: str, **options: Unpack[params.CallOptions]) -> Project:
        return await self._call(Project, "GET", path("/projects/{}", project_id), options)

    async def update(self, project_id: str, **change: Unpack[params.UpdateProject]) -> Project:
        return await self._call(Project, "PATCH", path("/projects/{}", project_id), change)

    async def create_key(self, project_id: str, **key: Unpack[params.CreateProjectKey]) -> models.NewApiKey:
        """A key that only hires and reads within the project."""
        return await self._call(models.NewApiKey, "POST", path("/projects/{}/keys", project_id), key)

    async def accept(self, project_id: str, **options: Unpack[params.CallOptions]) -> Project:
        """Pays for every delivery that awaits acceptance."""
        return await self._call(Project, "POST", path("/projects/{}/accept", project_id), options)

    async def cancel(self, project_id: str, **options: Unpack[params.CallOptions]) -> Project:
        """Stops all that runs, and closes the project."""
        return await self._call(Project, "POST", path("/projects/{}/cancel", project_id), options)

    def approvals(self, **query: Unpack[params.ListApprovals]) -> AsyncPages[models.PendingApproval]:
        """What waits for approval, in any project or none."""
        return AsyncPages(self._connection, models.PendingApproval, "/approvals", query)


class AsyncBatches(AsyncResource):
    async def quote(self, **batch: Unpack[params.QuoteBatch]) -> models.BatchQuote:
        """Checks every row, and says the most that they can cost. Nothing is sent."""
        return await self._call(models.BatchQuote, "POST", "/batches/quote", batch, timeout=_INTAKE_SECONDS)

    async def create(self, project_id: str, **batch: Unpack[params.CreateBatch]) -> Batch:
        return await self._call(Batch, "POST", path("/projects/{}/tasks", project_id), batch, timeout=_INTAKE_SECONDS)

    def list(self, **query: Unpack[params.ListBatches]) -> AsyncPages[Batch]:
        return AsyncPages(self._connection, Batch, "/batches", query)

    async def get(self, batch_id: str, *, wait: float | None = None, **options: Unpack[params.CallOptions]) -> Batch:
        return await self._call(Batch, "GET", path("/batches/{}", batch_id), options, query={"wait": wait})

    async def follow(self, batch_id: str, *, on_progress: Callable[[Batch], object] | None = None) -> Batch:
        """Waits, however long, until the batch has ended. `on_progress` is told about once a second."""
        while True:
            batch = await self.get(batch_id, wait=1 if on_progress else 60, max_retries=PATIENT_RETRIES)
            if on_progress:
                await async_resolve(on_progress(batch))
            if batch.status == "ended":
                return batch

    async def download(
        self, batch_id: str, *, format: Literal["jsonl", "csv"] = "jsonl", **options: Unpack[params.CallOptions]
    ) -> AsyncGenerator[bytes, None]:
        """The bytes of the results file, as they arrive."""
        route = API_PREFIX + path("/batches/{}/results", batch_id)
        response = await self._connection.exchange("GET", route, stream=True, query={"format": format}, **options)
        try:
            async for piece in response.aiter_bytes():
                yield piece
        except httpx.RequestError as fault:
            raise ConnectionError("The results broke off. Read them again.") from fault
        finally:
            await response.aclose()

    async def results(
        self, batch_id: str, **options: Unpack[params.CallOptions]
    ) -> AsyncGenerator[models.BatchResult, None]:
        """A result for each input, in their order."""
        # httpx's own lines also end at characters that a JSON string can hold.
        line = bytearray()
        async with async_closing(self.download(batch_id, **options)) as pieces:
            async for piece in pieces:
                *ends, rest = piece.split(b"\n")
                for end in ends:
                    yield models.BatchResult.model_validate_json(line + end)
                    line.clear()
                line += rest

    async def retry(self, batch_id: str, **terms: Unpack[params.RetryBatch]) -> Batch:
        """Runs again the rows that did not complete."""
        return await self._call(Batch, "POST", path("/batches/{}/retry", batch_id), terms)

    async def cancel(self, batch_id: str, **options: Unpack[params.CallOptions]) -> Batch:
        return await self._call(Batch, "POST", path("/batches/{}/cancel", batch_id), options)

    async def approve(self, batch_id: str, **terms: Unpack[params.ApproveTask]) -> Batch:
        return await self._call(Batch, "POST", path("/batches/{}/approve", batch_id), terms)

    async def decline(self, batch_id: str, reason: str | None = None, **options: Unpack[params.CallOptions]) -> Batch:
        return await self._call(Batch, "POST", path("/batches/{}/decline", batch_id), {"reason": reason, **options})


class AsyncDisputeGroups(AsyncResource):
    """The open disputes of batches. A decision goes on until it has reached them all, and is safe to repeat."""

    def list(self, **query: Unpack[params.ListDisputeGroups]) -> AsyncPages[models.DisputeGroup]:
        return AsyncPages(self._connection, models.DisputeGroup, "/dispute-groups", query)

    async def add_statement(self, batch_id: str, **statement: Unpack[params.AddGroupStatement]) -> GroupProgress:
        return await self._decide(path("/dispute-groups/{}/statements", batch_id), statement)

    async def concede(self, batch_id: str, **terms: Unpack[params.ConcedeGroup]) -> GroupProgress:
        """For the agent's owner: refunds them all."""
        return await self._decide(path("/dispute-groups/{}/concede", batch_id), terms)

    async def resolve(self, batch_id: str, **ruling: Unpack[params.ResolveGroup]) -> GroupProgress:
        """For the operator."""
        return await self._decide(path("/dispute-groups/{}/resolve", batch_id), ruling)

    async def _decide(self, route: str, terms: params.CallOptions) -> GroupProgress:
        # Each turn is a request of its own, which an earlier turn's key would answer from memory.
        terms.pop("idempotency_key", None)
        changed = 0
        while True:
            turn = await self._call(GroupProgress, "POST", route, terms)
            changed += turn.changed
            if turn.remaining == 0:
                return GroupProgress(changed=changed, remaining=0)
