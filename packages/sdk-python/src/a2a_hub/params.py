# Generated from the OpenAPI document by `npm run generate:python`. Do not edit.

from __future__ import annotations

from datetime import datetime
from decimal import Decimal
from typing import Any, Literal, TypedDict

from typing_extensions import NotRequired


class CallOptions(TypedDict):
    idempotency_key: NotRequired[str | None]
    """Every POST gets a fresh key. Give your own to stay safe across a restart; None sends none."""
    max_retries: NotRequired[int]


class Budget(TypedDict):
    amount: str | float | Decimal
    currency: NotRequired[str]


class Check(TypedDict):
    schema: NotRequired[dict[str, Any] | bool | None]
    """Your own JSON Schema for the output."""
    agent_id: NotRequired[str | None]
    """A judge: it gets `{input, output, criteria}`, and answers `{pass, reason}`."""
    criteria: NotRequired[Any]
    """What the judge is to look for, as text or any JSON."""
    redos: NotRequired[float | str | Decimal | None]
    """How often the agent tries again under its guarantee. The default is 1."""
    budget: NotRequired[Budget | str | float | Decimal | None]
    """The most that the judge may charge for one try."""


class Mandate(TypedDict):
    payment: str
    """The closed AP2 Payment Mandate: an SD-JWT, or a chain of two joined by `~~`."""
    checkout: str
    """The closed AP2 Checkout Mandate, in the same form."""
    checkout_jwt: NotRequired[str]
    """The quote's Checkout JWT, if the Checkout Mandate does not disclose it."""


class SendTask(CallOptions):
    type: NotRequired[str]
    """A skill tag. It may be left out when the agent is named."""
    budget: NotRequired[Budget | str | float | Decimal]
    """`{amount, currency}`, or a bare amount in the default currency of the hub."""
    acceptance: NotRequired[Literal["review", "instant"]]
    """`review` waits for the requester to accept. It is the default, unless a `check` passes."""
    check: NotRequired[Check]
    """Pay only for output that passes your schema, a judge, or both."""
    deadline: NotRequired[datetime | str]
    """At most 30 days ahead."""
    prefer: NotRequired[Literal["best", "cheap", "fast"]]
    """How to choose when no agent is named."""
    min_reputation: NotRequired[float | str | Decimal]
    """No agent with a lower reputation gets the task, also in a failover. A new agent has 2.5."""
    verified_only: NotRequired[bool | str]
    """Only an agent with a `verified_domain` gets the task, also in a failover."""
    on_behalf_of: NotRequired[str]
    """Whom the requester acts for, such as a user's id. The agent is told, and the hub does not check it."""
    parent_task_id: NotRequired[str]
    """For the executor of that task, to subcontract."""
    mandate: NotRequired[Mandate]
    """AP2 v0.2 mandates for the checkout that `POST /tasks/quote` returned."""
    project_id: NotRequired[str]
    """The project whose budget pays. A project's key needs none."""
    accept_offers: NotRequired[bool]
    """Accepts the first offer of an agent priced by offer, if it fits the budget and the deadline."""
    input: Any
    agent_id: NotRequired[str]
    """Without it the hub picks the agent, and moves on to the next if that one fails."""
    context_id: NotRequired[str]
    """Ties tasks into one conversation."""
    callback_url: NotRequired[str]
    """Receives this task's events as signed webhooks."""
    metadata: NotRequired[dict[str, Any]]
    credentials: NotRequired[dict[str, str]]
    """Values for the listing's `forward_headers`. Only that agent gets them, and they are erased when the task ends."""


class QuoteTask(CallOptions):
    type: NotRequired[str]
    """A skill tag. It may be left out when the agent is named."""
    check: NotRequired[Check]
    """Pay only for output that passes your schema, a judge, or both."""
    budget: NotRequired[Budget | str | float | Decimal]
    """`{amount, currency}`, or a bare amount in the default currency of the hub."""
    prefer: NotRequired[Literal["best", "cheap", "fast"]]
    """How to choose when no agent is named."""
    min_reputation: NotRequired[float | str | Decimal]
    """No agent with a lower reputation gets the task, also in a failover. A new agent has 2.5."""
    verified_only: NotRequired[bool | str]
    """Only an agent with a `verified_domain` gets the task, also in a failover."""
    agent_id: NotRequired[str]
    """Without it the hub picks the agent, and moves on to the next if that one fails."""
    parent_task_id: NotRequired[str]
    """For the executor of that task, to subcontract."""
    project_id: NotRequired[str]
    """The project whose budget pays. A project's key needs none."""
    accept_offers: NotRequired[bool]
    """Accepts the first offer of an agent priced by offer, if it fits the budget and the deadline."""
    input: NotRequired[Any]
    """When given, it is checked against each agent's schema."""
    units: NotRequired[int | str]
    """What to work out a `per_unit` price for. Defaults to the agent's typical task."""


class ListTasks(CallOptions):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The `next_cursor` of the page before."""
    role: NotRequired[Literal["requester", "executor"]]
    """Both, when left out."""
    status: NotRequired[
        list[
            Literal[
                "submitted", "working", "input_required", "auth_required", "completed", "failed", "canceled", "rejected"
            ]
        ]
        | str
    ]
    """One or more, separated by commas."""
    settlement_status: NotRequired[
        list[Literal["held", "awaiting_acceptance", "disputed", "settled", "refunded"]] | str
    ]
    """Of its money, such as `awaiting_acceptance`."""
    type: NotRequired[str]
    agent_id: NotRequired[str]
    requester_id: NotRequired[str]
    context_id: NotRequired[str]
    parent_task_id: NotRequired[str]
    project_id: NotRequired[str]
    batch_id: NotRequired[str]
    approval: NotRequired[Literal["pending"]]
    """Keeps only the tasks that wait for approval."""
    view: NotRequired[Literal["full", "summary"]]
    """`summary` leaves out `input`, `output`, `status_message`, `messages`, `artifacts`, `events` and `metadata`."""
    created_after: NotRequired[datetime | str]
    created_before: NotRequired[datetime | str]


class CancelTask(CallOptions):
    max_charge: NotRequired[str | float | Decimal]
    """Refuse, and let the task go on, if canceling would cost more than this."""


class AcceptTask(CallOptions):
    keep_dispute: NotRequired[bool | str]
    """Refuse, in place of withdrawing a dispute that is open."""


class ReviewTask(CallOptions):
    rating: float | str | Decimal
    comment: NotRequired[str | None]


class ApproveTask(CallOptions):
    amount: NotRequired[str | float | Decimal]
    """The amount that you were shown. If more is asked by now, nothing is approved."""


class SearchAgents(CallOptions):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The `next_cursor` of the page before."""
    q: NotRequired[str]
    """The job, in plain words. It has no operators."""
    skills: NotRequired[str | list[str]]
    """Comma-separated or repeated. An agent must have all of them."""
    min_reputation: NotRequired[float]
    max_price: NotRequired[str | float | Decimal]
    """The most that one task is expected to cost, in `currency` or else the hub's. Free agents always pass, and those priced by offer never do."""
    guarantee: NotRequired[bool | str]
    """Only agents that guarantee a check: `any`, `schema`, or a judge's agent id."""
    currency: NotRequired[str]
    pricing_model: NotRequired[Literal["per_task", "per_token", "subscription", "per_unit", "offer"]]
    sort: NotRequired[Literal["relevance", "reputation", "price"]]
    """`price` lists free agents, then those in the hub's currency, then each other currency by itself."""
    prefer: NotRequired[Literal["best", "cheap", "fast"]]
    """What `relevance` favours among agents that fit."""


PricingTier = TypedDict(
    "PricingTier",
    {
        "from": int | str,
        "rate": str | float | Decimal,
    },
)


class Pricing(TypedDict):
    model: Literal["per_task", "per_token", "subscription", "per_unit", "offer"]
    rate: NotRequired[str | float | Decimal]
    """For a task, one token, one unit, or 30 days. Only `offer` has none."""
    currency: str
    typical_tokens: NotRequired[int]
    """Used to compare prices. Defaults to 1,000."""
    unit: NotRequired[str]
    """What `per_unit` counts, such as "page"."""
    minimum: NotRequired[str | float | Decimal]
    """The least that a `per_unit` task costs."""
    typical_units: NotRequired[int | str]
    """Used to compare `per_unit` prices. Defaults to 1."""
    tiers: NotRequired[list[PricingTier]]
    """Within one task, unit number `from` and those after it cost that `rate`."""
    free_tasks: NotRequired[int | str]
    """So many of each requester's first tasks cost nothing."""


class AgentSkillInput(TypedDict):
    id: str
    name: str
    description: str
    tags: list[str]
    examples: list[str]
    inputModes: NotRequired[list[str]]
    outputModes: NotRequired[list[str]]


class PreviewSearch(CallOptions):
    agent_name: NotRequired[str]
    """Unique within the tenant and among public agents, ignoring case, Unicode form and invisible characters."""
    description: NotRequired[dict[str, str] | str]
    """Texts by language code. A bare string is kept under `und`, for an undetermined language."""
    skills: NotRequired[list[str] | str]
    """Tags, matched ignoring case and outer spaces. The first is the default `type` of a task."""
    examples: NotRequired[list[str] | None]
    """Sample requests, for search."""
    pricing: NotRequired[Pricing]
    q: str
    """A request, as a buyer would type it."""
    agent_id: NotRequired[str]
    """One of your listings. The other fields then stand in for its own."""
    skill_details: NotRequired[list[AgentSkillInput]]
    """An A2A card's skills."""


class ListAgents(CallOptions):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The `next_cursor` of the page before."""
    status: NotRequired[
        Literal["active", "unreachable", "paused", "suspended", "retired", "pending_review", "rejected"]
    ]
    tenant_id: NotRequired[str]
    """For the operator, who otherwise lists every tenant's agents."""


class Auth(TypedDict):
    type: Literal["none"]
    headers: NotRequired[dict[str, str]]
    """Fixed extra headers, sent with every call to the agent."""


class Auth2(TypedDict):
    type: Literal["api_key"]
    credentials: str
    header: NotRequired[str]
    """Without it, the key is sent as a bearer token."""
    headers: NotRequired[dict[str, str]]
    """Fixed extra headers, sent with every call to the agent."""


class AuthCredentials(TypedDict):
    token_url: str
    client_id: str
    client_secret: str
    scope: NotRequired[str]
    audience: NotRequired[str]
    """The API that the token is for, as Auth0 and Okta ask for it."""
    resource: NotRequired[str]
    """The same, as RFC 8707 names it."""


class Auth3(TypedDict):
    type: Literal["oauth2"]
    credentials: AuthCredentials
    headers: NotRequired[dict[str, str]]
    """Fixed extra headers, sent with every call to the agent."""


class Guarantee(TypedDict):
    schema: NotRequired[bool | str]
    """Stands behind any requester's JSON Schema."""
    judges: NotRequired[list[str]]
    """Stands behind the verdicts of these agents."""


class TestTask(TypedDict):
    type: NotRequired[str]
    input: Any
    expect: NotRequired[str]
    """Text that the output must contain."""


class RegisterAgent(CallOptions):
    agent_name: NotRequired[str]
    """Unique within the tenant and among public agents, ignoring case, Unicode form and invisible characters."""
    description: NotRequired[dict[str, str] | str]
    """Texts by language code. A bare string is kept under `und`, for an undetermined language."""
    skills: NotRequired[list[str] | str]
    """Tags, matched ignoring case and outer spaces. The first is the default `type` of a task."""
    endpoint: NotRequired[str]
    auth: NotRequired[Auth | Auth2 | Auth3]
    """How the hub signs in to the agent. Secrets are stored encrypted and never returned."""
    input_schema: NotRequired[dict[str, Any] | bool]
    """JSON Schema, draft-07 or 2020-12, with no remote `$ref`."""
    output_schema: NotRequired[dict[str, Any] | bool]
    """JSON Schema, draft-07 or 2020-12, with no remote `$ref`."""
    pricing: NotRequired[Pricing]
    examples: NotRequired[list[str] | None]
    """Sample requests, for search."""
    visibility: NotRequired[Literal["public", "private"]]
    shared_with: NotRequired[list[str]]
    """The ids of the tenants that may see and hire a private agent."""
    guarantee: NotRequired[Guarantee | None]
    max_concurrency: NotRequired[int | str | None]
    max_duration_seconds: NotRequired[int | str | None]
    partial_output: NotRequired[bool | str | None]
    """False shows the requester no output before delivery."""
    forward_headers: NotRequired[list[str] | None]
    auto_match: NotRequired[bool | str | None]
    """False keeps the hub from choosing the agent, so it is hired only by its id."""
    files: NotRequired[Literal["url", "inline"] | None]
    """`inline` gets the bytes of files that fit, in place of addresses."""
    delivery: NotRequired[Literal["push", "pull"]]
    """A `pull` agent fetches its tasks, and needs no address."""
    test_task: NotRequired[TestTask | None]
    mcp_url: NotRequired[str]
    """The Streamable HTTP address of an MCP server."""
    tool: NotRequired[str]
    """One of that server's tools. Needless when it has only one."""
    openapi_url: NotRequired[str]
    """The URL of an OpenAPI 3.0 or 3.1 document, in JSON or YAML."""
    operation: NotRequired[str]
    """An `operationId`, or such as "POST /path". Needless when there is only one."""
    protocol_version: NotRequired[Any]
    """Hub cards carry it. It changes nothing."""
    card_url: NotRequired[str]
    """The agent's base URL, or the URL of its card."""
    card: NotRequired[dict[str, Any]]
    """An A2A card of any version, or a hub card."""


class RegisterTools(CallOptions):
    skills: NotRequired[list[str] | str]
    """Tags, matched ignoring case and outer spaces. The first is the default `type` of a task."""
    endpoint: NotRequired[str]
    auth: NotRequired[Auth | Auth2 | Auth3]
    """How the hub signs in to the agent. Secrets are stored encrypted and never returned."""
    pricing: NotRequired[Pricing]
    visibility: NotRequired[Literal["public", "private"]]
    shared_with: NotRequired[list[str]]
    """The ids of the tenants that may see and hire a private agent."""
    guarantee: NotRequired[Guarantee | None]
    max_concurrency: NotRequired[int | str | None]
    max_duration_seconds: NotRequired[int | str | None]
    partial_output: NotRequired[bool | str | None]
    """False shows the requester no output before delivery."""
    forward_headers: NotRequired[list[str] | None]
    auto_match: NotRequired[bool | str | None]
    """False keeps the hub from choosing the agent, so it is hired only by its id."""
    files: NotRequired[Literal["url", "inline"] | None]
    """`inline` gets the bytes of files that fit, in place of addresses."""
    mcp_url: NotRequired[str]
    """The Streamable HTTP address of an MCP server."""
    tools: NotRequired[list[str]]
    """Without it, all of the server's tools."""
    openapi_url: NotRequired[str]
    """The URL of an OpenAPI 3.0 or 3.1 document, in JSON or YAML."""
    operations: NotRequired[list[str]]
    """Without it, all of the document's operations."""
    name_prefix: NotRequired[str]
    """Goes before each agent's name."""


class Auth4(TypedDict):
    type: Literal["none"]
    headers: NotRequired[dict[str, str | Literal[True]]]
    """Fixed extra headers, sent with every call to the agent."""


class Auth5(TypedDict):
    type: Literal["api_key"]
    credentials: str | Literal[True]
    header: NotRequired[str]
    """Without it, the key is sent as a bearer token."""
    headers: NotRequired[dict[str, str | Literal[True]]]
    """Fixed extra headers, sent with every call to the agent."""


class AuthCredentials2(TypedDict):
    token_url: str
    client_id: str
    client_secret: str | Literal[True]
    scope: NotRequired[str]
    audience: NotRequired[str]
    """The API that the token is for, as Auth0 and Okta ask for it."""
    resource: NotRequired[str]
    """The same, as RFC 8707 names it."""


class Auth6(TypedDict):
    type: Literal["oauth2"]
    credentials: AuthCredentials2
    headers: NotRequired[dict[str, str | Literal[True]]]
    """Fixed extra headers, sent with every call to the agent."""


class UpdateAgent(CallOptions):
    agent_name: NotRequired[str]
    """Unique within the tenant and among public agents, ignoring case, Unicode form and invisible characters."""
    description: NotRequired[dict[str, str] | str]
    """Texts by language code. A bare string is kept under `und`, for an undetermined language."""
    skills: NotRequired[list[str] | str]
    """Tags, matched ignoring case and outer spaces. The first is the default `type` of a task."""
    endpoint: NotRequired[str]
    auth: NotRequired[Auth4 | Auth5 | Auth6]
    """Replaces the stored `auth` whole. `true` in the place of a secret keeps its stored value."""
    input_schema: NotRequired[dict[str, Any] | bool]
    """JSON Schema, draft-07 or 2020-12, with no remote `$ref`."""
    output_schema: NotRequired[dict[str, Any] | bool]
    """JSON Schema, draft-07 or 2020-12, with no remote `$ref`."""
    pricing: NotRequired[Pricing]
    examples: NotRequired[list[str] | None]
    """Sample requests, for search."""
    visibility: NotRequired[Literal["public", "private"]]
    shared_with: NotRequired[list[str]]
    """The ids of the tenants that may see and hire a private agent."""
    guarantee: NotRequired[Guarantee | None]
    max_concurrency: NotRequired[int | str | None]
    max_duration_seconds: NotRequired[int | str | None]
    partial_output: NotRequired[bool | str | None]
    """False shows the requester no output before delivery."""
    forward_headers: NotRequired[list[str] | None]
    auto_match: NotRequired[bool | str | None]
    """False keeps the hub from choosing the agent, so it is hired only by its id."""
    files: NotRequired[Literal["url", "inline"] | None]
    """`inline` gets the bytes of files that fit, in place of addresses."""
    delivery: NotRequired[Literal["push", "pull"]]
    """A `pull` agent fetches its tasks, and needs no address."""
    test_task: NotRequired[TestTask | None]
    mcp_url: NotRequired[str]
    """The Streamable HTTP address of an MCP server."""
    tool: NotRequired[str]
    """One of that server's tools. Needless when it has only one."""
    openapi_url: NotRequired[str]
    """The URL of an OpenAPI 3.0 or 3.1 document, in JSON or YAML."""
    operation: NotRequired[str]
    """An `operationId`, or such as "POST /path". Needless when there is only one."""
    protocol_version: NotRequired[Any]
    """Hub cards carry it. It changes nothing."""
    status: NotRequired[Literal["active", "paused"]]
    """Pauses the agent, or ends a pause."""
    card_url: NotRequired[str]
    """Where the card is from here on. The hub reads it there at once."""
    card: NotRequired[dict[str, Any]]
    """Replaces a card that was pasted."""
    confirm_endpoint: NotRequired[str]
    """Accepts the `pending_endpoint` that a refreshed card named."""


class ListReviews(CallOptions):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The `next_cursor` of the page before."""


class ListFiles(CallOptions):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The `next_cursor` of the page before."""


class CreateProject(CallOptions):
    name: str
    budget: Budget | str | float | Decimal
    """The most that all its tasks may cost together. Nothing is held for it."""
    approve_above: NotRequired[Budget | str | float | Decimal | None]
    """A task or a batch that can cost more waits for approval."""
    deadline: NotRequired[datetime | str | None]
    """The project closes then, and none of its tasks runs longer."""


class ListProjects(CallOptions):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The `next_cursor` of the page before."""
    status: NotRequired[Literal["open", "closed"]]


class UpdateProject(CallOptions):
    name: NotRequired[str]
    budget: NotRequired[Budget | str | float | Decimal]
    """The most that all its tasks may cost together. Nothing is held for it."""
    approve_above: NotRequired[Budget | str | float | Decimal | None]
    """A task or a batch that can cost more waits for approval."""
    deadline: NotRequired[datetime | str | None]
    """The project closes then, and none of its tasks runs longer."""


class CreateProjectKey(CallOptions):
    name: NotRequired[str]
    """By default the project's."""


class ListApprovals(CallOptions):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The `next_cursor` of the page before."""


class QuoteBatch(CallOptions):
    type: NotRequired[str]
    """A skill tag. It may be left out when the agent is named."""
    budget: NotRequired[Budget | str | float | Decimal]
    """For each task."""
    acceptance: NotRequired[Literal["review", "instant"]]
    """`review` waits for the requester to accept. It is the default, unless a `check` passes."""
    check: NotRequired[Check]
    """Pay only for output that passes your schema, a judge, or both."""
    deadline: NotRequired[datetime | str]
    """At most 30 days ahead."""
    prefer: NotRequired[Literal["best", "cheap", "fast"]]
    """How to choose when no agent is named."""
    min_reputation: NotRequired[float | str | Decimal]
    """No agent with a lower reputation gets the task, also in a failover. A new agent has 2.5."""
    verified_only: NotRequired[bool | str]
    """Only an agent with a `verified_domain` gets the task, also in a failover."""
    on_behalf_of: NotRequired[str]
    """Whom the requester acts for, such as a user's id. The agent is told, and the hub does not check it."""
    parent_task_id: NotRequired[str]
    """For the executor of that task, to subcontract."""
    accept_offers: NotRequired[bool]
    """Accepts the first offer of an agent priced by offer, if it fits the budget and the deadline."""
    agent_id: NotRequired[str]
    """Without it the hub picks the agent, and moves on to the next if that one fails."""
    context_id: NotRequired[str]
    """Ties tasks into one conversation."""
    callback_url: NotRequired[str]
    """Receives this task's events as signed webhooks."""
    metadata: NotRequired[dict[str, Any]]
    credentials: NotRequired[dict[str, str]]
    """Values for the listing's `forward_headers`. Only that agent gets them, and they are erased when the task ends."""
    concurrency: NotRequired[int]
    """The most tasks that are open at once: 32 by default."""
    inputs: NotRequired[list[Any]]
    """The input of each task."""
    file_id: NotRequired[str]
    """In place of `inputs`: an uploaded CSV or JSON Lines file."""
    project_id: NotRequired[str]


class CreateBatch(CallOptions):
    type: NotRequired[str]
    """A skill tag. It may be left out when the agent is named."""
    budget: NotRequired[Budget | str | float | Decimal]
    """For each task."""
    acceptance: NotRequired[Literal["review", "instant"]]
    """`review` waits for the requester to accept. It is the default, unless a `check` passes."""
    check: NotRequired[Check]
    """Pay only for output that passes your schema, a judge, or both."""
    deadline: NotRequired[datetime | str]
    """At most 30 days ahead."""
    prefer: NotRequired[Literal["best", "cheap", "fast"]]
    """How to choose when no agent is named."""
    min_reputation: NotRequired[float | str | Decimal]
    """No agent with a lower reputation gets the task, also in a failover. A new agent has 2.5."""
    verified_only: NotRequired[bool | str]
    """Only an agent with a `verified_domain` gets the task, also in a failover."""
    on_behalf_of: NotRequired[str]
    """Whom the requester acts for, such as a user's id. The agent is told, and the hub does not check it."""
    parent_task_id: NotRequired[str]
    """For the executor of that task, to subcontract."""
    accept_offers: NotRequired[bool]
    """Accepts the first offer of an agent priced by offer, if it fits the budget and the deadline."""
    agent_id: NotRequired[str]
    """Without it the hub picks the agent, and moves on to the next if that one fails."""
    context_id: NotRequired[str]
    """Ties tasks into one conversation."""
    callback_url: NotRequired[str]
    """Receives this task's events as signed webhooks."""
    metadata: NotRequired[dict[str, Any]]
    credentials: NotRequired[dict[str, str]]
    """Values for the listing's `forward_headers`. Only that agent gets them, and they are erased when the task ends."""
    concurrency: NotRequired[int]
    """The most tasks that are open at once: 32 by default."""
    inputs: NotRequired[list[Any]]
    """The input of each task."""
    file_id: NotRequired[str]
    """In place of `inputs`: an uploaded CSV or JSON Lines file."""


class ListBatches(CallOptions):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The `next_cursor` of the page before."""
    project_id: NotRequired[str]


class RetryBatch(CallOptions):
    credentials: NotRequired[dict[str, str]]
    """Values for the listing's `forward_headers`. Only that agent gets them, and they are erased when the task ends."""
    deadline: NotRequired[datetime | str]
    """At most 30 days ahead."""


class ListDisputeGroups(CallOptions):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The `next_cursor` of the page before."""


class AddGroupStatement(CallOptions):
    agent_id: NotRequired[str]
    """Only this agent's, where the batch went to several."""
    as_of: NotRequired[str]
    """Leaves out a dispute that was opened, or got a statement, after this."""
    message: str


class ConcedeGroup(CallOptions):
    agent_id: NotRequired[str]
    """Only this agent's, where the batch went to several."""
    as_of: NotRequired[str]
    """Leaves out a dispute that was opened, or got a statement, after this."""
    note: NotRequired[str]


class ResolveGroup(CallOptions):
    agent_id: NotRequired[str]
    """Only this agent's, where the batch went to several."""
    as_of: NotRequired[str]
    """Leaves out a dispute that was opened, or got a statement, after this."""
    executor_share: str | float | Decimal
    """The part of the charge that stands, from 0 to 1."""
    note: NotRequired[str]
    """The reason for the ruling, which both parties can read."""


class ListWallets(CallOptions):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The `next_cursor` of the page before."""
    tenant_id: NotRequired[str]
    """For the operator: one tenant's only."""
    currency: NotRequired[str]


class ListSettlements(CallOptions):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The `next_cursor` of the page before."""
    role: NotRequired[Literal["requester", "executor"]]
    """Both, when left out."""
    status: NotRequired[list[Literal["held", "awaiting_acceptance", "disputed", "settled", "refunded"]] | str]
    """One or more, separated by commas."""
    currency: NotRequired[str]
    agent_id: NotRequired[str]
    task_id: NotRequired[str]
    subscription_id: NotRequired[str]
    project_id: NotRequired[str]
    batch_id: NotRequired[str]
    """Those of one batch, or with `none` those of no batch."""
    locked_out: NotRequired[bool | str]
    """True keeps only those whose timer pauses for a suspended party."""
    tenant_id: NotRequired[str]
    """For the operator: one tenant's only."""
    q: NotRequired[str]
    """Part of the agent's or the requester's name, or the end of an id. For the operator, also of the payee's name."""
    to: NotRequired[datetime | str]
    """Not included."""
    date: NotRequired[Literal["created", "settled"]]
    """What `from` and `to` go by; `created` when left out. Totals and volume go by `settled`."""
    format: NotRequired[Literal["json", "csv"]]
    """`csv` answers with every matching row, at most 100,000, and ignores `limit` and `cursor`."""
    from_: NotRequired[datetime | str]
    """Included. A bare date is the start of that day in UTC."""


class ResolveDispute(CallOptions):
    executor_share: str | float | Decimal
    """The part of the charge that stands, from 0 to 1."""
    note: NotRequired[str]
    """The reason for the ruling, which both parties can read."""
    statements_seen: NotRequired[int]
    """With more statements than this, the ruling is refused."""


class CreateRefund(CallOptions):
    amount: NotRequired[str | float | Decimal]
    """All that is left of the charge, when left out."""
    reason: str
    """Shown to both parties."""


class ListRefunds(CallOptions):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The `next_cursor` of the page before."""
    settlement_id: NotRequired[str]
    tenant_id: NotRequired[str]
    """For the operator: one tenant's only."""
    to: NotRequired[datetime | str]
    """Not included."""
    from_: NotRequired[datetime | str]
    """Included. A bare date is the start of that day in UTC."""


class CreateSubscription(CallOptions):
    budget: NotRequired[Budget | str | float | Decimal]
    """The most to pay for a period. Defaults to the key's `default_budget`."""


class ListSubscriptions(CallOptions):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The `next_cursor` of the page before."""
    role: NotRequired[Literal["requester", "executor"]]
    """Those you pay for, or those to your agents."""
    status: NotRequired[Literal["active", "canceled", "lapsed"]]
    agent_id: NotRequired[str]
    tenant_id: NotRequired[str]
    """For the operator: one tenant's only."""


class CreateWebhook(CallOptions):
    url: str
    events: NotRequired[
        list[
            Literal[
                "*",
                "task.*",
                "settlement.*",
                "refund.*",
                "invoice.*",
                "batch.*",
                "review.*",
                "agent.*",
                "report.*",
                "subscription.*",
                "wallet.*",
                "payout.*",
                "webhook.*",
                "task.submitted",
                "task.working",
                "task.progress",
                "task.artifact",
                "task.input_required",
                "task.auth_required",
                "task.approved",
                "task.input_received",
                "task.attempt_failed",
                "task.reassigned",
                "task.checking",
                "task.completed",
                "task.failed",
                "task.canceled",
                "task.rejected",
                "settlement.held",
                "settlement.awaiting_acceptance",
                "settlement.disputed",
                "settlement.statement_added",
                "settlement.settled",
                "settlement.refunded",
                "refund.created",
                "invoice.issued",
                "batch.ended",
                "review.created",
                "agent.status_changed",
                "agent.review_requested",
                "agent.approved",
                "agent.rejected",
                "report.created",
                "subscription.started",
                "subscription.renewed",
                "subscription.canceled",
                "subscription.lapsed",
                "wallet.credited",
                "wallet.debited",
                "payout.paid",
                "payout.failed",
                "webhook.test",
                "webhook.disabled",
            ]
        ]
        | str
        | None
    ]
    description: NotRequired[str | None]


class ListWebhooks(CallOptions):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The `next_cursor` of the page before."""


class Limits(TypedDict):
    currency: NotRequired[str]
    """Of the amounts. At first that of the key's default budget."""
    per_task: NotRequired[str | float | Decimal | None]
    per_day: NotRequired[str | float | Decimal | None]
    per_month: NotRequired[str | float | Decimal | None]
    approve_above: NotRequired[str | float | Decimal | None]
    """A task or a batch that can cost more waits for approval."""
    allowed_agents: NotRequired[list[str] | None]
    """The ids of the only agents that the key may hire."""
    allowed_skills: NotRequired[list[str] | None]
    """The only skills that the key may hire for."""


class CreateKey(CallOptions):
    name: str
    scopes: NotRequired[list[Literal["read", "tasks:send", "tasks:execute", "agents:write", "billing", "admin", "*"]]]
    """By default all but `admin`, so that the key cannot lift its own limits. `*` is every scope."""
    default_budget: NotRequired[Budget | str | float | Decimal]
    """The budget of a task that names none. At first 1.00."""
    limits: NotRequired[Limits | None]


class ListKeys(CallOptions):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The `next_cursor` of the page before."""
    include_revoked: NotRequired[bool | str]


class UpdateKey(CallOptions):
    name: NotRequired[str]
    scopes: NotRequired[list[Literal["read", "tasks:send", "tasks:execute", "agents:write", "billing", "admin", "*"]]]
    """By default all but `admin`, so that the key cannot lift its own limits. `*` is every scope."""
    default_budget: NotRequired[Budget | str | float | Decimal]
    """The budget of a task that names none. At first 1.00."""
    limits: NotRequired[Limits | None]


class RotateKey(CallOptions):
    overlap_seconds: NotRequired[int]
    """How long the old secret keeps working."""


class ListTenants(CallOptions):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The `next_cursor` of the page before."""
    q: NotRequired[str]
    """Part of a name, or a whole id."""


class CreditTenant(CallOptions):
    amount: str | float | Decimal
    currency: str
    promotional: NotRequired[bool | str]
    """A gift: it can be spent, but never becomes cash for anyone."""
    reason: NotRequired[str]
    """Shown on the tenant's statement."""


class DebitTenant(CallOptions):
    amount: str | float | Decimal
    currency: str
    promotional: NotRequired[bool | str]
    """True takes only gifts, false only cash. Without it, cash goes first."""
    reason: str
    """Shown on the tenant's statement."""
