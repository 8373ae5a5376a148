# Generated from _async/projects.py by `npm run generate:python`. Do not edit.
from __future__ import annotations

from collections.abc import Callable, Generator
from typing import Literal

import httpx
from typing_extensions import Unpack

from a2a_hub import models, params
from a2a_hub._http import API_PREFIX, PATIENT_RETRIES, path
from a2a_hub._runtime import closing, resolve
from a2a_hub.errors import ConnectionError
from a2a_hub.models import Batch, GroupProgress, Project

from .connection import Pages, Resource

_INTAKE_SECONDS = 660
"""The hub reads and checks every row before it answers."""


class Projects(Resource):
    def create(self, **project: Unpack[params.CreateProject]) -> Project:
        return self._call(Project, "POST", "/projects", project)

    def list(self, **query: Unpack[params.ListProjects]) -> Pages[models.ProjectSummary]:
        return Pages(self._connection, models.ProjectSummary, "/projects", query)

    def get(self, project_id: str, **options: Unpack[params.CallOptions]) -> Project:
        return self._call(Project, "GET", path("/projects/{}", project_id), options)

    def update(self, project_id: str, **change: Unpack[params.UpdateProject]) -> Project:
        return self._call(Project, "PATCH", path("/projects/{}", project_id), change)

    def create_key(self, project_id: str, **key: Unpack[params.CreateProjectKey]) -> models.NewApiKey:
        """A key that only hires and reads within the project."""
        return self._call(models.NewApiKey, "POST", path("/projects/{}/keys", project_id), key)

    def accept(self, project_id: str, **options: Unpack[params.CallOptions]) -> Project:
        """Pays for every delivery that awaits acceptance."""
        return self._call(Project, "POST", path("/projects/{}/accept", project_id), options)

    def cancel(self, project_id: str, **options: Unpack[params.CallOptions]) -> Project:
        """Stops all that runs, and closes the project."""
        return self._call(Project, "POST", path("/projects/{}/cancel", project_id), options)

    def approvals(self, **query: Unpack[params.ListApprovals]) -> Pages[models.PendingApproval]:
        """What waits for approval, in any project or none."""
        return Pages(self._connection, models.PendingApproval, "/approvals", query)


class Batches(Resource):
    def quote(self, **batch: Unpack[params.QuoteBatch]) -> models.BatchQuote:
        """Checks every row, and says the most that they can cost. Nothing is sent."""
        return self._call(models.BatchQuote, "POST", "/batches/quote", batch, timeout=_INTAKE_SECONDS)

    def create(self, project_id: str, **batch: Unpack[params.CreateBatch]) -> Batch:
        return self._call(Batch, "POST", path("/projects/{}/tasks", project_id), batch, timeout=_INTAKE_SECONDS)

    def list(self, **query: Unpack[params.ListBatches]) -> Pages[Batch]:
        return Pages(self._connection, Batch, "/batches", query)

    def get(self, batch_id: str, *, wait: float | None = None, **options: Unpack[params.CallOptions]) -> Batch:
        return self._call(Batch, "GET", path("/batches/{}", batch_id), options, query={"wait": wait})

    def follow(self, batch_id: str, *, on_progress: Callable[[Batch], object] | None = None) -> Batch:
        """Waits, however long, until the batch has ended. `on_progress` is told about once a second."""
        while True:
            batch = self.get(batch_id, wait=1 if on_progress else 60, max_retries=PATIENT_RETRIES)
            if on_progress:
                resolve(on_progress(batch))
            if batch.status == "ended":
                return batch

    def download(
        self, batch_id: str, *, format: Literal["jsonl", "csv"] = "jsonl", **options: Unpack[params.CallOptions]
    ) -> Generator[bytes, None]:
        """The bytes of the results file, as they arrive."""
        route = API_PREFIX + path("/batches/{}/results", batch_id)
        response = self._connection.exchange("GET", route, stream=True, query={"format": format}, **options)
        try:
            for piece in response.iter_bytes():
                yield piece
        except httpx.RequestError as fault:
            raise ConnectionError("The results broke off. Read them again.") from fault
        finally:
            response.close()

    def results(self, batch_id: str, **options: Unpack[params.CallOptions]) -> Generator[models.BatchResult, None]:
        """A result for each input, in their order."""
        # httpx's own lines also end at characters that a JSON string can hold.
        line = bytearray()
        with closing(self.download(batch_id, **options)) as pieces:
            for piece in pieces:
                *ends, rest = piece.split(b"\n")
                for end in ends:
                    yield models.BatchResult.model_validate_json(line + end)
                    line.clear()
                line += rest

    def retry(self, batch_id: str, **terms: Unpack[params.RetryBatch]) -> Batch:
        """Runs again the rows that did not complete."""
        return self._call(Batch, "POST", path("/batches/{}/retry", batch_id), terms)

    def cancel(self, batch_id: str, **options: Unpack[params.CallOptions]) -> Batch:
        return self._call(Batch, "POST", path("/batches/{}/cancel", batch_id), options)

    def approve(self, batch_id: str, **terms: Unpack[params.ApproveTask]) -> Batch:
        return self._call(Batch, "POST", path("/batches/{}/approve", batch_id), terms)

    def decline(self, batch_id: str, reason: str | None = None, **options: Unpack[params.CallOptions]) -> Batch:
        return self._call(Batch, "POST", path("/batches/{}/decline", batch_id), {"reason": reason, **options})


class DisputeGroups(Resource):
    """The open disputes of batches. A decision goes on until it has reached them all, and is safe to repeat."""

    def list(self, **query: Unpack[params.ListDisputeGroups]) -> Pages[models.DisputeGroup]:
        return Pages(self._connection, models.DisputeGroup, "/dispute-groups", query)

    def add_statement(self, batch_id: str, **statement: Unpack[params.AddGroupStatement]) -> GroupProgress:
        return self._decide(path("/dispute-groups/{}/statements", batch_id), statement)

    def concede(self, batch_id: str, **terms: Unpack[params.ConcedeGroup]) -> GroupProgress:
        """For the agent's owner: refunds them all."""
        return self._decide(path("/dispute-groups/{}/concede", batch_id), terms)

    def resolve(self, batch_id: str, **ruling: Unpack[params.ResolveGroup]) -> GroupProgress:
        """For the operator."""
        return self._decide(path("/dispute-groups/{}/resolve", batch_id), ruling)

    def _decide(self, route: str, terms: params.CallOptions) -> GroupProgress:
        # Each turn is a request of its own, which an earlier turn's key would answer from memory.
        terms.pop("idempotency_key", None)
        changed = 0
        while True:
            turn = self._call(GroupProgress, "POST", route, terms)
            changed += turn.changed
            if turn.remaining == 0:
                return GroupProgress(changed=changed, remaining=0)
