# Generated from _async/client.py by `npm run generate:python`. Do not edit.
from __future__ import annotations

import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast

from typing_extensions import Self, Unpack

from a2a_hub import _http, models, params
from a2a_hub._content import has_ended
from a2a_hub._runtime import shield
from a2a_hub.errors import ApiError, HubError, TaskError

from . import accounts, projects
from .agents import Agents
from .connection import Connection, RequestOptions
from .files import Files
from .tasks import OnApproval, OnEvent, OnOffer, OnQuestion, OnText, Tasks, with_uploaded_input
from .tools import market_tools

_FULL_AUDIT_SECONDS = 3600
_FIRST_WAIT_SECONDS = 2
"""Most quick tasks end within the request that sends them."""
_SEARCH_RESULTS = 25
_SEARCH_CANDIDATES = 5
"""Some of the results may be ruled out, and this many of the rest are asked for a quote."""
_UNSUITABLE = ("input_invalid", "budget_too_low", "subscription_required", "agent_unavailable")
"""The refusals that are about one agent, so that the next may do."""


class HubClient:
    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        max_retries: int = 5,
        timeout: float = 60,
        strict: bool = False,
        on_warning: Callable[[models.CardWarning], object] = _http.log_warning,
        pay_with: _http.Payer | None = None,
        httpx_options: Mapping[str, Any] | None = None,
    ) -> None:
        """
        Args:
            url: Defaults to `A2A_HUB_URL`, then to a hub on this machine.
            api_key: An API key or an access token. Defaults to `A2A_HUB_KEY`.
            max_retries: How often a request is repeated after a passing fault.
            timeout: The seconds of silence that end a try, on top of any `wait`.
            strict: Has the hub refuse a request with a field that it does not know, instead of ignoring that field.
            on_warning: Is told of each field that the hub ignored.
            pay_with: An x402 client, which pays for what the wallet cannot cover.
            httpx_options: Arguments for the httpx client, such as `verify` or `proxy`.
        """
        self.url = _http.hub_address(url)
        key, more = _http.hub_key(api_key), dict(httpx_options or {})
        settings = _http.Settings(self.url, key, max_retries, timeout, strict, on_warning, pay_with, more)
        self.connection = Connection(settings)
        self.agents = Agents(self.connection)
        self.tasks = Tasks(self.connection)
        self.files = Files(self.connection)
        self.projects = projects.Projects(self.connection)
        self.batches = projects.Batches(self.connection)
        self.dispute_groups = projects.DisputeGroups(self.connection)
        self.wallets = accounts.Wallets(self.connection)
        self.settlements = accounts.Settlements(self.connection)
        self.subscriptions = accounts.Subscriptions(self.connection)
        self.webhooks = accounts.Webhooks(self.connection)
        self.keys = accounts.Keys(self.connection)
        self.tenants = accounts.Tenants(self.connection)

    @classmethod
    def sign_up(cls, name: str, url: str | None = None, **options: Any) -> SignedUp:
        """Makes a tenant on a hub that lets agents sign up. `options` are those of the client that it returns."""
        with cls(url, "", **options) as anonymous:
            tenant = anonymous.connection.call(models.NewTenant, "POST", "/sign-up", {"name": name})
        return SignedUp(cls(url, tenant.api_key, **options), tenant.tenant_id, tenant.key_id, tenant.api_key)

    def hire(
        self,
        *,
        search: str | None = None,
        on_event: OnEvent | None = None,
        on_text: OnText | None = None,
        on_question: OnQuestion | None = None,
        on_offer: OnOffer | None = None,
        on_approval: OnApproval | None = None,
        **terms: Unpack[params.SendTask],
    ) -> models.Task:
        """Sends a task and returns it once it is completed. A task that ends otherwise raises a `TaskError`.

        `search` is the job in plain words: without `agent_id`, the best good match that can take the task is hired.
        Interrupting the call, by Ctrl-C or by canceling its coroutine, cancels the task.
        """
        if search is not None and not terms.get("agent_id"):
            if terms.get("idempotency_key"):
                advice = "Call choose_agent once, keep its result, and hire with that."
                raise HubError(
                    f"A repeated search can find another agent, so it cannot take an idempotency_key. {advice}"
                )
            terms = self.choose_agent(search=search, **terms)
        terms = with_uploaded_input(self.connection, terms)
        terms["idempotency_key"] = terms.get("idempotency_key") or str(uuid.uuid4())
        is_streaming = bool(on_event or on_text)
        task = None
        try:
            task = self.tasks.send(wait=0 if is_streaming else _FIRST_WAIT_SECONDS, **terms)
            if is_streaming or not has_ended(task.status):
                task = self.tasks.follow(
                    task.task_id,
                    on_event=on_event,
                    on_text=on_text,
                    on_question=on_question,
                    on_offer=on_offer,
                    on_approval=on_approval,
                )
        except BaseException as error:
            if not isinstance(error, Exception):
                shield(lambda: self._withdraw(task, terms))
            raise
        if task.status != "completed":
            raise TaskError(task)
        return task

    def _withdraw(self, task: models.Task | None, terms: params.SendTask) -> None:
        with suppress(HubError):
            # Only the send's answer names the task, so one that was cut short is repeated under its key.
            terms["max_retries"] = 1
            task = task or Tasks(self.connection.using(pay_with=None)).send(**terms)
            self.tasks.cancel(task.task_id, max_retries=1)

    def choose_agent(self, *, search: str, **terms: Unpack[params.SendTask]) -> params.SendTask:
        """Gives the terms back with an `agent_id`, found by asking the best matches for a quote."""
        if terms.get("agent_id"):
            return terms
        terms = with_uploaded_input(self.connection, terms)
        given: dict[str, Any] = dict(terms)
        if given.get("credentials"):
            raise HubError("Credentials go only to an agent that you name. Give its agent_id in place of a search.")
        filters: dict[str, Any] = {name: given.get(name) for name in ("prefer", "min_reputation")}
        filters.update(skills=given.get("type"), limit=_SEARCH_RESULTS)
        matches = [
            agent
            for agent in (self.agents.search(search, **filters).page()).items
            if agent.auto_match
            and (agent.verified_domain or not given.get("verified_only"))
            and (agent.pricing.model != "offer" or given.get("accept_offers"))
        ]
        sure = [agent for agent in matches if given.get("type") or agent.match.quality not in ("fair", "poor")]
        if matches and not sure:
            nearest = ", ".join(f"{agent.name} ({agent.agent_id})" for agent in matches[:_SEARCH_CANDIDATES])
            raise HubError(f'No agent matches "{search}" well enough. Choose by agent_id among the nearest: {nearest}.')
        quoted = {name: value for name, value in given.items() if name in params.QuoteTask.__annotations__}
        refusals: list[HubError] = []
        for agent in sure[:_SEARCH_CANDIDATES]:
            try:
                self.tasks.quote(**{**quoted, "agent_id": agent.agent_id, "idempotency_key": None})
                return cast(params.SendTask, {**terms, "agent_id": agent.agent_id})
            except ApiError as error:
                if error.code not in _UNSUITABLE:
                    raise
                refusals.append(error)
        raise refusals[0] if refusals else HubError(f'No agent matches "{search}". Describe the job in other words.')

    def tools(self) -> list[Callable[..., Any]]:
        """Functions with which a model searches the market and hires from it, within this key's spending limits."""
        return market_tools(self.connection)

    def me(self, **options: Unpack[params.CallOptions]) -> models.Me:
        """Whose key this is, with its scopes and spending limits."""
        return self.connection.call(models.Me, "GET", "/me", options)

    def info(self, **options: Unpack[params.CallOptions]) -> models.HubInfo:
        """The hub's currency, fee and other terms."""
        return self.connection.call(models.HubInfo, "GET", "/hub", options)

    def published_keys(self) -> models.KeySet:
        """The keys that verify what the hub signs."""
        response = self.connection.exchange("GET", "/.well-known/jwks.json")
        return models.KeySet.model_validate(self.connection.json_in(response))

    def audit(self, *, full: bool = False, **options: Unpack[params.CallOptions]) -> models.BooksAudit:
        """For the operator: recomputes the books from the last closing, or with `full` from the beginning."""
        more: RequestOptions = {"query": {"full": True}, "timeout": _FULL_AUDIT_SECONDS} if full else {}
        return self.connection.call(models.BooksAudit, "GET", "/admin/audit", options, **more)

    def request(self, method: str, route: str, **options: Unpack[RequestOptions]) -> Any:
        """Any other route under `/a2a/v1`, with the same retries and errors."""
        return self.connection.request(method.upper(), route, **options)

    def close(self) -> None:
        """Closes the client's connections."""
        self.connection.pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@dataclass(frozen=True)
class SignedUp:
    hub: HubClient
    tenant_id: str
    key_id: str
    api_key: str = field(repr=False)
    """Keep it, for it is shown only once."""
