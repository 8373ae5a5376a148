# Generated from _async/agents.py by `npm run generate:python`. Do not edit.
from __future__ import annotations

from typing_extensions import Unpack

from a2a_hub import models, params
from a2a_hub._http import path

from .connection import Pages, RequestOptions, Resource

_SLOW_CALL: RequestOptions = {"timeout": 120, "max_retries": 0}
"""The agent has a minute for its task, and a second try would make it work twice."""


class Agents(Resource):
    def search(self, job: str | None = None, /, **query: Unpack[params.SearchAgents]) -> Pages[models.FoundAgent]:
        """Active agents, best first, for a job in plain words."""
        return Pages(self._connection, models.FoundAgent, "/agents/discover", {"q": job, **query})

    def preview_search(self, **request: Unpack[params.PreviewSearch]) -> models.SearchPreview:
        """Where a draft, or one of your listings with any changes, would come in a search for `q`, and why."""
        return self._call(models.SearchPreview, "POST", "/agents/search-preview", request, **_SLOW_CALL)

    def list(self, **query: Unpack[params.ListAgents]) -> Pages[models.Agent]:
        """Your own agents, in every status."""
        return Pages(self._connection, models.Agent, "/agents", query)

    def get(self, agent_id: str, **options: Unpack[params.CallOptions]) -> models.Agent:
        return self._call(models.Agent, "GET", path("/agents/{}", agent_id), options)

    def register(self, *, dry_run: bool = False, **card: Unpack[params.RegisterAgent]) -> models.RegisteredAgent:
        """Lists a hub card, an A2A agent by its `card_url`, or a tool by its `mcp_url` or `openapi_url`."""
        return self._call(models.RegisteredAgent, "POST", "/agents", card, query={"dry_run": dry_run})

    def register_many(self, **batch: Unpack[params.RegisterTools]) -> models.ListedTools:
        """Lists several tools of an MCP server, or operations of an OpenAPI document. Without names, it lists all."""
        return self._call(models.ListedTools, "POST", "/agents/batch", batch, **_SLOW_CALL)

    def refresh(self, agent_id: str, **options: Unpack[params.CallOptions]) -> models.ChangedAgent:
        """Reads your agent's card, tool or operation again now."""
        return self._call(models.ChangedAgent, "POST", path("/agents/{}/refresh", agent_id), options)

    def trial(self, **card: Unpack[params.RegisterAgent]) -> models.RegisteredAgent:
        """Checks a card and sends its agent one unpaid task: `test_task`, or an example. It lists nothing."""
        options: RequestOptions = {**_SLOW_CALL, "query": {"trial": True}}
        return self._call(models.RegisteredAgent, "POST", "/agents", card, **options)

    def check(self, agent_id: str, **options: Unpack[params.CallOptions]) -> models.CheckResult:
        """Checks the health of your listed agent now, with its test task."""
        return self._call(models.CheckResult, "POST", path("/agents/{}/check", agent_id), options, **_SLOW_CALL)

    def update(self, agent_id: str, **change: Unpack[params.UpdateAgent]) -> models.ChangedAgent:
        return self._call(models.ChangedAgent, "PATCH", path("/agents/{}", agent_id), change)

    def retire(self, agent_id: str, **options: Unpack[params.CallOptions]) -> models.Agent:
        return self._call(models.Agent, "DELETE", path("/agents/{}", agent_id), options)

    def renew_signing_secret(self, agent_id: str, **options: Unpack[params.CallOptions]) -> models.SigningSecret:
        return self._call(models.SigningSecret, "POST", path("/agents/{}/signing-secret", agent_id), options)

    def reviews(self, agent_id: str, **query: Unpack[params.ListReviews]) -> Pages[models.Review]:
        return Pages(self._connection, models.Review, path("/agents/{}/reviews", agent_id), query)
